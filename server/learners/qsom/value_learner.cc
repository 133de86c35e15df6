#include "learners/qsom/value_learner.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "learners/choice.h"
#include "learners/common_options.h"
#include "learners/greedy_policy.h"
#include "learners/qsom/recent_steps.h"

namespace quarry::value_learner {
namespace {

constexpr int kReplayStretch = 10;
// Rates never fall to nothing, since partners can change at any time.
constexpr double kSlowestPace = 0.2;

float BestValue(std::span<const float> values, std::span<const uint8_t> mask) {
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  float best = kLowest;
  for (int action = 0; action < std::ssize(values); ++action) {
    best = std::max(best, Allows(mask, action) ? values[action] : kLowest);
  }
  // A client's last observation may allow no action at all.
  return best > kLowest ? best : 0;
}

class FrozenFunction final : public GreedyPolicy {
 public:
  FrozenFunction(std::unique_ptr<const ValueFunction> function, ActionMenu menu)
      : GreedyPolicy(std::move(menu)), function_(std::move(function)) {}

  void Values(std::span<const float> observation, std::span<float> values) const override {
    thread_local Reading reading;
    function_->Read(observation, reading);
    function_->Values(reading, values);
  }

  std::vector<Unit> Units() const override { return function_->Units(); }
  std::optional<MapModel> Model() const override { return function_->Model(); }

 private:
  std::unique_ptr<const ValueFunction> function_;
};

class ValueLearner final : public Learner {
 public:
  ValueLearner(const RangedSetup& setup, std::unique_ptr<ValueFunction> function, Random random)
      : function_(std::move(function)),
        menu_(setup.menu),
        gamma_(static_cast<float>(setup.options.Real("gamma"))),
        lambda_(static_cast<float>(setup.options.Real("lambda"))),
        replay_(setup.options.Real("replay")),
        replay_steps_(setup.options.Real("replay_steps")),
        settling_steps_(setup.options.Real("settling_steps")),
        exploration_(setup.options),
        recent_(setup.seat, static_cast<int>(setup.options.Integer("replay_window"))),
        random_(random),
        seen_(setup.seat.observation.size()),
        values_(menu_.size()) {}

  void SetCopies(int copies) override { recent_.SetCopies(copies); }
  void Abandon(int copy) override { recent_.Abandon(copy); }

  void Act(int copy, const Situation& situation, Random& random, std::span<float> action) override {
    Consider(situation.observation);
    menu_.Write(exploration_.Choose(values_, situation.mask, random), action);
  }

  void Observe(int copy, const Transition& transition) override {
    const int action = menu_.Nearest(transition.action);
    Consider(transition.before.observation);
    const float value = values_[action];
    const float pace = Pace();
    std::swap(reading_, other_reading_);
    function_->Experience(other_reading_, action, pace, random_);
    known_ = Known::kNothing;
    Consider(transition.after.observation);
    const float future = transition.terminated ? 0 : BestValue(values_, transition.after.mask);
    function_->Correct(other_reading_, action, transition.reward + gamma_ * future - value, pace);
    known_ = Known::kReading;

    const double age = static_cast<double>(recent_.added()) / replay_steps_;
    replays_due_ += replay_ / (1 + age * age);
    recent_.Add(copy, transition, action);
    // Counted here, so that an action that is never played leaves no trace.
    exploration_.CountStep();
  }

  void Plan() override {
    while (replays_due_ >= kReplayStretch && recent_.size() > 0) {
      replays_due_ -= ReplayBackFrom(recent_.added() - 1 - random_.Below(recent_.size()));
      known_ = std::min(known_, Known::kReading);
    }
  }

  std::shared_ptr<const Policy> Freeze() const override {
    return std::make_shared<FrozenFunction>(function_->Clone(), menu_);
  }

  void Archive(StateArchive archive) override {
    function_->Archive(archive);
    exploration_.Archive(archive.Part("exploration"));
    recent_.Archive(archive.Part("recent"), menu_.size());
    archive.Value("random", random_);
    archive.Value("replays_due", replays_due_);
    archive.Require(replays_due_ >= 0 && replays_due_ <= 1e9, "replays_due");
    known_ = Known::kNothing;
  }

 private:
  // How much of what Consider worked out for `seen_` still holds.
  enum class Known : uint8_t { kNothing, kReading, kValues };

  // Fills `reading_` and `values_`. With one copy each observation comes three times in a row, and
  // is read only once.
  void Consider(std::span<const float> observation) {
    if (known_ == Known::kNothing ||
        std::memcmp(observation.data(), seen_.data(), observation.size_bytes()) != 0) {
      std::ranges::copy(observation, seen_.begin());
      function_->Read(observation, reading_);
      known_ = Known::kReading;
    }
    if (known_ == Known::kReading) function_->Values(reading_, values_);
    known_ = Known::kValues;
  }

  float Pace() const {
    const auto steps = static_cast<double>(recent_.added());
    return static_cast<float>(std::max(kSlowestPace, settling_steps_ / (settling_steps_ + steps)));
  }

  // Fills `other_reading_` and `values_`.
  float Recall(const Situation& situation) {
    function_->Read(situation.observation, other_reading_);
    function_->Values(other_reading_, values_);
    return BestValue(values_, situation.mask);
  }

  // Each error also carries a share of the one after it in its episode. A stretch runs on into the
  // episode before, or last steps would seldom be replayed. Gives the number of steps replayed.
  int ReplayBackFrom(int64_t number) {
    const float pace = Pace();
    float future = 0;
    float error = 0;
    int replayed = 0;
    for (; replayed < kReplayStretch && number != RecentSteps::kNone; ++replayed) {
      const RecentSteps::Step step = recent_[number];
      if (replayed == 0 || step.ended) {
        future = step.terminated ? 0 : Recall(step.after);
        error = 0;
      }
      const float best = Recall(step.before);
      error = step.reward + gamma_ * (future + lambda_ * error) - values_[step.action];
      function_->Correct(other_reading_, step.action, error, pace);
      future = best;
      number = step.previous;
    }
    return replayed;
  }

  std::unique_ptr<ValueFunction> function_;
  ActionMenu menu_;
  float gamma_, lambda_;
  double replay_, replay_steps_, settling_steps_;
  Exploration exploration_;
  RecentSteps recent_;
  Random random_;
  double replays_due_ = 0;

  Known known_ = Known::kNothing;
  std::vector<float> seen_;
  Reading reading_, other_reading_;
  std::vector<float> values_;
};

}  // namespace
}  // namespace quarry::value_learner

namespace quarry {

std::vector<OptionSpec> ValueLearnerOptions(const ValueLearnerDefaults& defaults) {
  constexpr int64_t kMostSteps = 1'000'000'000'000;
  return JoinOptions({
      {GammaOption(defaults.gamma), LambdaOption(defaults.lambda),
       RealOption("replay", defaults.replay, 0, 100,
                  "Recent steps that are learned again for each new one, at the start"),
       IntegerOption("replay_steps", 5000, 1, kMostSteps,
                     "Steps after which replay has halved; it then fades with their square"),
       IntegerOption("replay_window", defaults.replay_window, 1, 10'000'000,
                     "How many of the latest steps are kept for replay"),
       IntegerOption("settling_steps", defaults.settling_steps, 1, kMostSteps,
                     "Steps after which every rate has halved; rates end at a fifth")},
      Exploration::Declare(defaults.exploration),
      RangedOptions(),
  });
}

size_t ValueLearnerMemory(const LearnerSetup& setup) {
  return WarmUpMemory(setup) + setup.copies * sizeof(int64_t) +
         setup.options.Integer("replay_window") * RecentSteps::BytesPerStep(setup.seat);
}

absl::StatusOr<std::unique_ptr<Learner>> CreateValueLearner(
    const LearnerSetup& setup,
    const std::function<std::unique_ptr<ValueFunction>(const RangedSetup&, Random&)>& make) {
  return CreateRanged(setup, [make](const RangedSetup& ranged) {
    Random random = ranged.random;
    std::unique_ptr<ValueFunction> function = make(ranged, random);
    return std::make_unique<value_learner::ValueLearner>(ranged, std::move(function), random);
  });
}

OptionSpec StartingValueOption(double default_value) {
  OptionSpec option = InitialValueOption();
  option.default_value = absl::StrCat(default_value);
  return option;
}

OptionSpec SpillOption(double default_value) {
  return RealOption("spill", default_value, 0, 1,
                    "The share of each correction that the actions not taken also get");
}

}  // namespace quarry
