#include "learners/fuzzy_qmap/fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learners/choice.h"
#include "learners/fuzzy_qmap/idling.h"
#include "learners/fuzzy_qmap/plateau.h"

namespace quarry::fuzzy_qmap {
namespace {

constexpr float kLambda = 0.95f;
// How much of the later steps' surprise counts towards an action's advantage.
constexpr float kAdvantageLambda = 0.8f;
constexpr float kAdvantageRidge = 4;
constexpr float kEarlyValueRidge = 0.005f;
constexpr float kLateValueRidge = 0.003f;
// In mean gaps: a step that falls this far short of the best action counts for half.
constexpr float kGapScale = 1;
// Stands in for the spread of returns while they are all the same.
constexpr float kSpreadOfNothing = 0.001f;
// And while idling is best, the cost of this many steps of effort does.
constexpr float kStepsOfEffort = 300;
constexpr int kTileRows = 32;

struct Range {
  float low = 0;
  float high = 0;

  void Include(float value) { low = std::min(low, value), high = std::max(high, value); }
  float Clamp(float value) const { return std::min(std::max(value, low), high); }
};

// What is the same for every sweep of every head.
struct Problem {
  Problem(const Store& store, const Regression& regression, const FitSettings& settings)
      : store(store),
        regression(regression),
        gamma(settings.gamma),
        usual_reward(settings.usual_reward),
        baseline(usual_reward / (1 - gamma)),
        value_ridge(std::clamp<float>(40 / settings.steps, kLateValueRidge, kEarlyValueRidge)),
        tilt(PlateauTilt(store, regression.rows(), regression.basis().metric())) {
    const std::span<const float> novelty = regression.novelty();
    mean_novelty = std::accumulate(novelty.begin(), novelty.end(), 0.0) / novelty.size();
    for (int row = 0; row < regression.rows(); ++row) {
      extra_novelty.Include(novelty[row] - mean_novelty);
      if (store.previous(row) == kNoRow) continue;
      returns.Include(store.terminal(row) ? Reward(row) : Reward(row) / (1 - gamma));
    }
  }

  // Of the step that led to the row. An ending also forgoes the baseline.
  float Reward(int row) const {
    const float reward = store.reward(row) - usual_reward;
    if (store.terminal(row)) return reward - gamma * baseline;
    return tilt.empty() ? reward : reward + tilt[row];
  }

  const Store& store;
  const Regression& regression;
  float gamma;
  float usual_reward;
  float baseline;
  float value_ridge;
  std::vector<float> tilt;
  float mean_novelty;
  Range extra_novelty;
  // All that the rewards seen could add up to.
  Range returns;
};

// One head's pass over the rows, from the newest back.
class Sweep {
 public:
  Sweep(const Problem& problem, int actions)
      : problem_(problem),
        actions_(actions),
        width_(problem.regression.basis().width()),
        values_(problem.regression.rows()),
        surprises_(problem.regression.rows()),
        targets_(actions) {}

  void Begin(float mean_gap, float bonus) {
    gap_scale_ = kGapScale * mean_gap + 1e-30f;
    bonus_ = bonus;
    const float horizon = 1 / (1 - problem_.gamma);
    possible_ = {problem_.returns.low + bonus * problem_.extra_novelty.low * horizon,
                 problem_.returns.high + bonus * problem_.extra_novelty.high * horizon};
    sums_.assign((1 + actions_) * width_, 0);
    steps_ = gaps_ = returns_ = squared_returns_ = 0;
  }

  // Takes in the rows from `first`, given their features and the head's present estimates there.
  void Add(int first, int count, const float* features, const float* estimates) {
    for (int i = count - 1; i >= 0; --i) {
      AddRow(first + i, features + i * width_, estimates + i * (1 + actions_));
    }
    for (int action = 0; action < actions_; ++action) {
      if (targets_[action].empty()) continue;
      AddWeightedRows(targets_[action], width_, sums_.data(), &sums_[(1 + action) * width_]);
      targets_[action].clear();
    }
  }

  // Each action's advantage is drawn towards what all actions share, so an action that was never
  // tried somewhere is neither favoured nor shunned there.
  void End(Head& head) {
    const Regression& regression = problem_.regression;
    const float prior = problem_.value_ridge * Mean(returns_);
    for (int i = 0; i < regression.basis().count(); ++i) sums_[i] += prior;
    regression.Solve(sums_.data());

    Floats shared(width_);
    for (int action = 0; action < actions_; ++action) {
      for (int i = 0; i < width_; ++i) shared[i] += sums_[(1 + action) * width_ + i];
    }
    regression.Solve(shared.data());
    for (int action = 0; action < actions_; ++action) {
      float* sums = &sums_[(1 + action) * width_];
      for (int i = 0; i < width_; ++i) sums[i] += kAdvantageRidge * shared[i];
      regression.Solve(action, sums);
    }
    head.weights = sums_;
    head.mean_gap = Mean(gaps_);
  }

  float spread() const {
    return std::sqrt(std::max(0.0, Mean(squared_returns_) - Mean(returns_) * Mean(returns_)));
  }

 private:
  double Mean(double sum) const { return sum / std::max(steps_, 1.0); }

  void AddRow(int row, const float* features, const float* estimates) {
    const Store& store = problem_.store;
    const float value = values_[row] = possible_.Clamp(estimates[0]);
    surprises_[row] = 0;
    const int next = problem_.regression.next(row);
    if (next == kNoRow) return;

    const int action = store.action(next);
    const float* advantages = estimates + 1;
    float best = advantages[action];
    for (int other = 0; other < actions_; ++other) {
      if (Allows(store.mask(next), other)) best = std::max(best, advantages[other]);
    }
    const float gap = best - advantages[action];
    // A step that the head would not take hardly changes its value. No untried action's estimate
    // enters a target, so errors in the maximum cannot build up.
    const float weight = gap_scale_ / (gap_scale_ + gap);

    const float discount = store.terminal(next) ? 0 : problem_.gamma;
    const float bonus = bonus_ * (problem_.regression.novelty()[row] - problem_.mean_novelty);
    const float error = problem_.Reward(next) + bonus + discount * values_[next] - value;
    const float later = discount * surprises_[next];
    const float target = possible_.Clamp(value + weight * (error + kLambda * later));
    surprises_[row] = target - value;
    targets_[action].push_back({features, target, error + kAdvantageLambda * later});

    ++steps_;
    gaps_ += gap;
    returns_ += target;
    squared_returns_ += double{target} * target;
  }

  const Problem& problem_;
  int actions_;
  int width_;
  float gap_scale_ = 0;
  float bonus_ = 0;
  Range possible_;
  // By row: the value, and by how much the return exceeds it.
  std::vector<float> values_;
  std::vector<float> surprises_;
  // By action, for the rows being added: the targets of the value and of the advantage.
  std::vector<std::vector<WeightedRow>> targets_;
  // Features times targets, laid out as a head's weights.
  Floats sums_;
  double steps_ = 0, gaps_ = 0, returns_ = 0, squared_returns_ = 0;
};

}  // namespace

Job Fit(const Store& store, Regression& regression, const Map& before, bool same_basis,
        FitSettings settings, Map& after) {
  const Problem problem(store, regression, settings);
  co_yield 200 * regression.rows();
  for (Job job = regression.Factor(problem.value_ridge, kAdvantageRidge); job.running();) {
    co_yield job.Advance();
  }

  const int actions = before.actions.size();
  const int width = regression.basis().width();
  const float effort = CostOfEffort(store, regression.rows(), actions, settings.gamma);
  const float stand_in = effort > 0 ? kStepsOfEffort * effort : kSpreadOfNothing;
  const int heads = settings.bonus > 0 && problem.tilt.empty() ? 2 : 1;
  after.basis = regression.basis();
  after.baseline = problem.baseline;
  after.spread = effort > 0 ? 0 : before.spread;
  after.heads = {before.greedy()};
  if (heads > 1) after.heads.push_back(before.exploring());

  std::vector<Sweep> sweeps(heads, Sweep(problem, actions));
  Floats features(kTileRows * width);
  Floats old_features(same_basis ? 0 : kTileRows * before.basis.width());
  std::vector<float> estimates(kTileRows * (1 + actions));
  for (int pass = 0; pass < settings.sweeps; ++pass) {
    // Until they are first fitted, the heads are weights on the old basis.
    const bool on_old_basis = pass == 0 && !same_basis;
    const int known_width = on_old_basis ? before.basis.width() : width;
    const float* known_features = on_old_basis ? old_features.data() : features.data();
    const float bonus = settings.bonus * (after.spread > 0 ? after.spread : stand_in);
    for (int h = 0; h < heads; ++h) sweeps[h].Begin(after.heads[h].mean_gap, h == 0 ? 0 : bonus);

    for (int end = regression.rows(); end > 0; end -= kTileRows) {
      const int first = std::max(0, end - kTileRows);
      for (int i = 0; i < end - first; ++i) {
        regression.Features(first + i, &features[i * width]);
        if (!on_old_basis) continue;
        before.basis.Features(store.observation(first + i), &old_features[i * known_width]);
      }
      for (int h = 0; h < heads; ++h) {
        Dots(known_features, end - first, after.heads[h].weights.data(), 1 + actions, known_width,
             estimates.data());
        sweeps[h].Add(first, end - first, features.data(), estimates.data());
      }
      co_yield kTileRows*(width + 100) * (heads * (actions + 4) + (on_old_basis ? 20 : 4));
    }

    for (int h = 0; h < heads; ++h) {
      sweeps[h].End(after.heads[h]);
      co_yield int64_t{8} * (actions + 2) * width* width;
    }
    if (effort == 0) after.spread = sweeps.front().spread();
  }
}

}  // namespace quarry::fuzzy_qmap
