// Q-learning on locally weighted regression, after HEDGER in Smart and Kaelbling, "Practical
// Reinforcement Learning in Continuous Spaces".
#include <array>
#include <numeric>

#include "learners/common_options.h"
#include "learners/exploration.h"
#include "learners/greedy_policy.h"
#include "learners/local_regression.h"
#include "learners/ranges.h"
#include "learners/transition_list.h"
#include "learners/warm_up.h"

namespace quarry::lwr {
namespace {

using Coordinates = std::array<float, LocalRegression::kMaxDimensions>;

// One regression for each action.
struct Examples {
  explicit Examples(const RangedSetup& setup)
      : cube(setup.seat.observation),
        initial_value(static_cast<float>(setup.options.Real("initial_value"))) {
    for (const Dimension& dimension : setup.seat.observation) {
      stretch.push_back(dimension.whole ? 2 * (dimension.high - dimension.low) : 1);
    }
    const auto bandwidth = static_cast<float>(setup.options.Real("bandwidth"));
    by_action.assign(setup.menu.size(),
                     LocalRegression(cube.dimensions(), bandwidth,
                                     static_cast<int>(setup.options.Integer("examples"))));
  }

  Coordinates Locate(std::span<const float> observation) const {
    Coordinates point;
    for (int i = 0; i < cube.dimensions(); ++i)
      point[i] = stretch[i] * cube.Scale(i, observation[i]);
    return point;
  }

  float Value(const Coordinates& point, int action, std::vector<Neighbour>& near) const {
    return by_action[action].Predict(point, near).value_or(initial_value);
  }

  void Values(std::span<const float> observation, std::span<float> values,
              std::vector<Neighbour>& near) const {
    const Coordinates point = Locate(observation);
    for (int action = 0; action < std::ssize(by_action); ++action) {
      values[action] = Value(point, action, near);
    }
  }

  UnitCube cube;
  float initial_value;
  // Puts the values of a whole dimension out of each other's reach.
  std::vector<float> stretch;
  std::vector<LocalRegression> by_action;
};

class RegressionPolicy final : public GreedyPolicy {
 public:
  RegressionPolicy(Examples examples, ActionMenu menu)
      : GreedyPolicy(std::move(menu)), examples_(std::move(examples)) {}

  void Values(std::span<const float> observation, std::span<float> values) const override {
    thread_local std::vector<Neighbour> near;
    examples_.Values(observation, values, near);
  }

 private:
  Examples examples_;
};

class Hedger final : public Learner {
 public:
  explicit Hedger(const RangedSetup& setup)
      : menu_(setup.menu),
        gamma_(static_cast<float>(setup.options.Real("gamma"))),
        alpha_(static_cast<float>(setup.options.Real("alpha"))),
        replay_(static_cast<int>(setup.options.Integer("replay"))),
        pulls_(setup.options.Text("update") == "hedger"),
        exploration_(setup.options),
        examples_(setup),
        empty_log_(setup.seat),
        values_(menu_.size()) {}

  void SetCopies(int copies) override { recent_.assign(copies, empty_log_); }

  // Newest first, which carries a reward back along the whole run at once.
  void Abandon(int copy) override {
    TransitionList& run = recent_[copy];
    for (int step = run.size(); step-- > 0;) Learn(run[step]);
    run.Clear();
  }

  void Act(int copy, const Situation& situation, Random& random, std::span<float> action) override {
    examples_.Values(situation.observation, values_, near_);
    menu_.Write(exploration_.Choose(values_, situation.mask, random), action);
    exploration_.CountStep();
  }

  void Observe(int copy, const Transition& transition) override {
    recent_[copy].Add(transition);
    if (transition.ended() || recent_[copy].size() >= replay_) Abandon(copy);
  }

  std::shared_ptr<const Policy> Freeze() const override {
    return std::make_shared<RegressionPolicy>(examples_, menu_);
  }

  void Archive(StateArchive archive) override {
    exploration_.Archive(archive.Part("exploration"));
    for (int action = 0; action < menu_.size(); ++action) {
      examples_.by_action[action].Archive(archive.Part(absl::StrCat("action_", action)));
    }
    ArchiveRecent(archive.Part("recent"));
  }

 private:
  void Learn(const Transition& transition) {
    float target = transition.reward;
    if (!transition.terminated) {
      examples_.Values(transition.after.observation, values_, near_);
      target += gamma_ * values_[BestAction(values_, transition.after.mask)];
    }
    const Coordinates point = examples_.Locate(transition.before.observation);
    const int action = menu_.Nearest(transition.action);
    const float value = examples_.Value(point, action, near_);
    const float change = alpha_ * (target - value);
    LocalRegression& regression = examples_.by_action[action];
    // Pulling also flattens the values at every step, which blurs small gaps between actions.
    if (pulls_) {
      regression.Pull(near_, value + change);
    } else {
      regression.Shift(near_, change);
    }
    regression.Offer(point, value + change, near_);
  }

  void ArchiveRecent(StateArchive archive) {
    TransitionList all = empty_log_;
    std::vector<uint32_t> lengths;
    for (const TransitionList& run : recent_) {
      all.Append(run);
      lengths.push_back(run.size());
    }
    all.Archive(archive, recent_.size() * replay_);
    archive.Fixed("lengths", lengths);
    const int64_t total = std::accumulate(lengths.begin(), lengths.end(), int64_t{0});
    if (!archive.loading() || !archive.Require(total == all.size(), "lengths")) return;
    for (int copy = 0, at = 0; TransitionList & run : recent_) {
      run.Clear();
      for (uint32_t left = lengths[copy++]; left > 0; --left) run.Add(all[at++]);
    }
  }

  ActionMenu menu_;
  float gamma_;
  float alpha_;
  int replay_;
  bool pulls_;
  Exploration exploration_;
  Examples examples_;
  TransitionList empty_log_;
  // Each copy's steps that have yet to be learned from.
  std::vector<TransitionList> recent_;

  std::vector<float> values_;
  std::vector<Neighbour> near_;
};

size_t EstimateMemory(const LearnerSetup& setup) {
  const size_t example = (setup.seat.observation.size() + 1) * sizeof(float);
  const size_t run =
      setup.options.Integer("replay") * TransitionList::BytesPerTransition(setup.seat);
  return 2 * MenuSize(setup) * (setup.options.Integer("examples") + UnitTable::kBlock) * example +
         setup.copies * (2 * run + sizeof(TransitionList)) + WarmUpMemory(setup);
}

absl::StatusOr<std::unique_ptr<Learner>> Create(const LearnerSetup& setup) {
  QUARRY_RETURN_IF_ERROR(CheckDimensions(setup.seat.observation, LocalRegression::kMaxDimensions));
  return CreateRanged(setup,
                      [](const RangedSetup& ranged) { return std::make_unique<Hedger>(ranged); });
}

const bool kRegistered = Learners::Add({
    .name = "lwr",
    .help = "Q-learning on locally weighted regression over stored examples, as in HEDGER",
    .options = JoinOptions(
        {{RealOption("bandwidth", 0.1, 1e-4, 1, "The kernel's width, as a share of each range"),
          ChoiceOption(
              "update", {"shift", "hedger"},
              "Near examples move by the change in value, or as in HEDGER toward the new value"),
          IntegerOption("examples", 4096, 1, 1'000'000,
                        "The most examples to store for each action"),
          IntegerOption("replay", 200, 1, 100'000,
                        "The most steps to gather before learning from them, newest first"),
          AlphaOption(0.5), GammaOption(0.99), InitialValueOption()},
         Exploration::Declare({.epsilon = 0.05}),
         RangedOptions()}),
    .estimate_memory = EstimateMemory,
    .create = Create,
});

}  // namespace
}  // namespace quarry::lwr
