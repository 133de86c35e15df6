#include "learners/tile_learner.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "learners/choice.h"
#include "learners/common_options.h"
#include "learners/crowding.h"
#include "learners/tile_values.h"
#include "learners/traces.h"
#include "learners/warm_up.h"

namespace quarry {
namespace {

// SARSA needs the next action as it was really applied, so each of its updates waits for the next
// transition. That is still before the action after it is chosen, as in the textbook's loop.
class TileLearner final : public Learner {
 public:
  TileLearner(const RangedSetup& setup, const TileSettings& settings)
      : settings_(settings),
        menu_(setup.menu),
        gamma_(static_cast<float>(setup.options.Real("gamma"))),
        step_size_(static_cast<float>(setup.options.Real("alpha") / settings.tilings)),
        exploration_(setup.options),
        q_{Tilings(setup.seat.observation, settings.tilings, settings.tiles),
           CellTable(setup.options, menu_.size(), settings.tilings),
           static_cast<float>(setup.options.Real("initial_value"))},
        traces_(TraceDecay(setup.options), settings.tilings),
        cells_(settings.tilings),
        values_(menu_.size()) {
    GrowVisits();
  }

  void SetCopies(int copies) override {
    traces_.SetCopies(copies);
    // A table without traces corrects each value from its own error, however often.
    crowding_.SetCopies(settings_.tilings > 1 || traces_.used() ? copies : 1);
    active_ = Table<int32_t>(copies, settings_.tilings);
    waiting_.assign(copies, 0);
    rewards_.assign(copies, 0);
    greedy_values_.assign(copies, 0);
    drifts_.assign(copies, 0);
    located_ = Table<float>(copies, q_.tilings.cube().dimensions());
    rows_ = Table<int32_t>(copies, settings_.tilings);
    ForgetLocations();
  }

  void Abandon(int copy) override {
    if (waiting_[copy] != 0) Update(copy, greedy_values_[copy], 1);
    traces_.Clear(copy);
  }

  void Act(int copy, const Situation& situation, Random& random, std::span<float> action) override {
    q_.Sum(Locate(copy, situation.observation), values_);
    menu_.Write(exploration_.Choose(values_, situation.mask, random), action);
    exploration_.CountStep();
  }

  void Observe(int copy, const Transition& transition) override {
    const int action = menu_.Nearest(transition.action);
    const std::span<const int32_t> rows = Locate(copy, transition.before.observation);
    const bool off_policy = settings_.update == TileUpdate::kWatkins;
    if (off_policy && !traces_.empty(copy)) {
      if (BestValue(rows, transition.before.mask) > values_[action]) traces_.Clear(copy);
    } else if (waiting_[copy] != 0) {
      const float value = q_.Sum(rows, action);
      Update(copy, value, CrowdedShare(copy));
      if (settings_.update == TileUpdate::kTrueOnline) drifts_[copy] = q_.Sum(rows, action) - value;
    }

    std::ranges::transform(rows, active_[copy].begin(),
                           [&](int32_t row) { return row * menu_.size() + action; });
    rewards_[copy] = transition.reward;
    greedy_values_[copy] =
        transition.terminated
            ? 0
            : BestValue(Locate(copy, transition.after.observation), transition.after.mask);
    waiting_[copy] = 1;
    if (off_policy || transition.ended()) {
      Update(copy, greedy_values_[copy], CrowdedShare(copy));
    }
    if (transition.ended()) traces_.Clear(copy);
  }

  void Plan() override { crowding_.EndStep(); }

  std::shared_ptr<const Policy> Freeze() const override { return MakeTilePolicy(q_, menu_); }

  void Archive(StateArchive archive) override {
    exploration_.Archive(archive.Part("exploration"));
    q_.table.Archive(archive);
    GrowVisits();
    archive.Fixed("visits", q_.visits);
    const int64_t weights = std::ssize(q_.table.weights());
    traces_.Archive(archive.Part("traces"), weights);
    archive.Fixed("active", active_.all());
    const auto exists = [weights](int32_t weight) { return weight >= 0 && weight < weights; };
    archive.Require(std::ranges::all_of(active_.all(), exists), "active");
    archive.Fixed("waiting", waiting_);
    archive.Fixed("rewards", rewards_);
    archive.Fixed("greedy_values", greedy_values_);
    archive.Fixed("drifts", drifts_);
    if (archive.loading()) ForgetLocations();
  }

 private:
  float CrowdedShare(int copy) { return crowding_.Share(active_[copy][0] / menu_.size()); }

  // Learns from the copy's waiting step, given the value of what followed it.
  void Update(int copy, float next_value, float share_of_step) {
    const std::span<const int32_t> active = active_[copy];
    const std::span<float> weights = q_.table.weights();
    float sum = 0;
    for (const int32_t weight : active) sum += weights[weight];
    const float value = q_.initial_value + sum;
    const float error = rewards_[copy] + gamma_ * next_value - value;
    const float step = share_of_step * CountVisit(active[0]);
    waiting_[copy] = 0;

    if (settings_.update != TileUpdate::kTrueOnline) {
      traces_.Sweep(copy, active, error, step, weights);
      for (const int32_t weight : active) traces_.Renew(copy, weight, step, error, weights);
      return;
    }
    const float drift = traces_.empty(copy) ? 0 : drifts_[copy];
    const std::span<const float> old = traces_.Sweep(copy, active, error + drift, step, weights);
    const float boost = step * (1 - std::accumulate(old.begin(), old.end(), 0.0F));
    for (size_t i = 0; i < active.size(); ++i) {
      traces_.Renew(copy, active[i], old[i] + boost, error + drift, weights);
      weights[active[i]] -= step * drift;
    }
  }

  // Returns the step size for this visit.
  float CountVisit(int32_t weight) {
    if (settings_.tilings > 1) return step_size_;
    const float earlier = q_.visits[weight]++, half_life = settings_.alpha_half_life;
    return half_life > 0 ? step_size_ * half_life / (half_life + earlier) : step_size_;
  }

  // Leaves every action's value in values_.
  float BestValue(std::span<const int32_t> rows, std::span<const uint8_t> mask) {
    q_.Sum(rows, values_);
    return values_[BestAction(values_, mask)];
  }

  // The observation's row in each tiling. Each is asked for three times running.
  std::span<const int32_t> Locate(int copy, std::span<const float> observation) {
    const std::span<int32_t> rows = rows_[copy];
    if (std::ranges::equal(observation, located_[copy])) return rows;
    for (size_t i = 0; i < observation.size(); ++i) located_[copy][i] = observation[i];
    q_.tilings.Locate(observation, cells_);
    for (int i = 0; i < settings_.tilings; ++i) rows[i] = q_.table.FindOrAdd(cells_[i], i);
    GrowVisits();
    return rows;
  }

  void ForgetLocations() {
    std::ranges::fill(located_.all(), std::numeric_limits<float>::quiet_NaN());
  }

  void GrowVisits() {
    if (settings_.tilings == 1) q_.visits.resize(q_.table.weights().size());
  }

  TileSettings settings_;
  ActionMenu menu_;
  float gamma_;
  float step_size_;
  Exploration exploration_;
  TileValues q_;
  Traces traces_;
  Crowding crowding_;

  // Each copy's latest step: its weights, whether it has yet to be learned from, its reward, and
  // the greedy value of where it led, which stands in when no action follows.
  Table<int32_t> active_;
  std::vector<uint8_t> waiting_;
  std::vector<float> rewards_;
  std::vector<float> greedy_values_;
  // How far the copy's own last update moved that step's value. Were other copies' updates counted,
  // each copy would pass the same change back along its trace, and the weights would diverge.
  std::vector<float> drifts_;

  Table<float> located_;
  Table<int32_t> rows_;
  std::vector<uint64_t> cells_;
  std::vector<float> values_;
};

absl::StatusOr<double> CountTileCells(const LearnerSetup& setup, const TileSettings& settings) {
  QUARRY_ASSIGN_OR_RETURN(const Space space,
                          WithGivenRanges(setup.seat.observation, setup.options));
  return Tilings::CountCells(space, settings.tilings, settings.tiles);
}

}  // namespace

std::vector<OptionSpec> TileOptions(double alpha, double lambda,
                                    const ExplorationDefaults& exploration) {
  return JoinOptions(
      {{AlphaOption(alpha), GammaOption(0.99), LambdaOption(lambda), InitialValueOption()},
       Exploration::Declare(exploration),
       RangedOptions(),
       {CellTable::LimitOption()}});
}

size_t EstimateTileLearner(const LearnerSetup& setup, const TileSettings& settings) {
  const size_t tilings = settings.tilings, dimensions = setup.seat.observation.size();
  const size_t per_weight = (tilings == 1 ? 2 : 1) * sizeof(float) + Traces::kBytesPerWeight;
  const size_t per_copy = Traces::BytesPerCopy(TraceDecay(setup.options), tilings) +
                          sizeof(float) * (2 * tilings + dimensions + 4);
  return CellTable::EstimateMemory(setup.options, CountTileCells(setup, settings).value_or(0),
                                   MenuSize(setup), per_weight) +
         PaddedCopies(setup.copies) * per_copy + WarmUpMemory(setup);
}

absl::StatusOr<std::unique_ptr<Learner>> CreateTileLearner(const LearnerSetup& setup,
                                                           const TileSettings& settings) {
  QUARRY_ASSIGN_OR_RETURN(const double cells, CountTileCells(setup, settings));
  QUARRY_RETURN_IF_ERROR(Tilings::CheckCells(cells, setup.seat.observation, settings.tiles_option));
  return CreateRanged(setup, [settings](const RangedSetup& ranged) {
    return std::make_unique<TileLearner>(ranged, settings);
  });
}

}  // namespace quarry
