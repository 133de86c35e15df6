#include "fuzzy/goal_stage.h"

#include <cmath>
#include <optional>

#include "fuzzy/batch_goal.h"
#include "fuzzy/label_overlap.h"

namespace quarry {
namespace {

enum class RewardMode : uint8_t { kHold, kGuide, kFinal, kPaper, kNative };

std::vector<std::string> RewardModeNames() { return {"hold", "guide", "final", "paper", "native"}; }

RewardMode RewardModeOf(const Options& options) {
  const std::vector<std::string> names = RewardModeNames();
  return static_cast<RewardMode>(std::ranges::find(names, options.Text("mode")) - names.begin());
}

Verdict UnlabelledVerdict(const Options& options) {
  if (options.Text("termination") == "ask") return Verdict::kUnknown;
  return options.Text("termination") == "success" ? Verdict::kSuccess : Verdict::kFailure;
}

class GoalStage final : public RewardStage {
 public:
  GoalStage(fuzzy::Goal goal, const Options& options, const GoalSetup& setup)
      : goal_(std::move(goal)),
        batch_(goal_),
        mode_(RewardModeOf(options)),
        unlabelled_(UnlabelledVerdict(options)),
        gamma_(setup.gamma),
        strength_(options.Real("strength")),
        exponent_(options.Real("exponent")),
        degree_before_(mode_ == RewardMode::kGuide ? setup.copies : 0) {
    if (mode_ == RewardMode::kPaper) overlap_.emplace(goal_);
  }

  absl::Status Apply(int seat, StepRecord& step) override {
    SeatStep& own = step.seats[seat];
    QUARRY_RETURN_IF_ERROR(Measure(step.after, seat, step.live, own.degree));
    switch (mode_) {
      case RewardMode::kHold:
        return Hold(step, own);
      case RewardMode::kGuide:
        return Guide(seat, step);
      case RewardMode::kFinal:
        Write(step, own, [&](int copy) { return step.terminated[copy] ? own.degree[copy] : 0; });
        break;
      case RewardMode::kPaper:
        Write(step, own, [&](int copy) {
          const auto observation = step.after.seats[seat].observation[copy];
          return std::pow(overlap_->Degree(observation, step.after.info[copy]), exponent_);
        });
        break;
      case RewardMode::kNative:
        Write(step, own, [&](int copy) { return own.native_reward[copy]; });
        break;
    }
    return absl::OkStatus();
  }

  bool judges_outcome_only() const override { return mode_ == RewardMode::kFinal; }

 private:
  template <typename Reward>
  static void Write(const StepRecord& step, SeatStep& own, const Reward& reward_of) {
    const uint8_t* live = step.live.data();
    float* reward = own.reward.data();
    for (int copy = 0, copies = step.copies(); copy < copies; ++copy) {
      reward[copy] = live[copy] ? reward_of(copy) : 0;
    }
  }

  absl::Status Measure(const Frame& frame, int seat, const Column<uint8_t>& live,
                       Column<float>& degree) {
    const Table<float>& observation = frame.seats[seat].observation;
    if (batch_.Evaluate(observation, frame.info, degree)) return absl::OkStatus();
    for (int copy = 0; copy < degree.copies(); ++copy) {
      if (!std::isnan(degree[copy])) continue;
      degree[copy] = 0;
      if (!live[copy]) continue;
      for (const fuzzy::Variable& variable : goal_.variables()) {
        const Table<float>& table =
            variable.source == fuzzy::Source::kInfo ? frame.info : observation;
        if (std::isfinite(table[copy][variable.index])) continue;
        return InvalidArgument("the goal's ", Quoted(variable.name),
                               " is missing or not finite in copy ", copy);
      }
    }
    return absl::OkStatus();
  }

  // A terminal state counts as lasting for ever, and a failure as worse than any state. So neither
  // loitering nor ending the episode early can pay.
  absl::Status Hold(const StepRecord& step, SeatStep& own) const {
    for (int first = 0; first < step.copies(); first += kCopyPadding) {
      if (HoldBlock(&own.degree[first], &step.live[first], &step.terminated[first],
                    &own.reward[first])) {
        QUARRY_RETURN_IF_ERROR(HoldEndings(step, first, own));
      }
    }
    return absl::OkStatus();
  }

  // A fixed count, which the compiler vectorises. Returns whether any of the copies terminated.
  static bool HoldBlock(const float* __restrict degree, const uint8_t* __restrict live,
                        const uint8_t* __restrict terminated, float* __restrict reward) {
    uint8_t any = 0;
    for (int i = 0; i < kCopyPadding; ++i) {
      reward[i] = (degree[i] - 1) * static_cast<float>(live[i] != 0);
      any |= terminated[i];
    }
    return any != 0;
  }

  absl::Status HoldEndings(const StepRecord& step, int first, SeatStep& own) const {
    for (int copy = first; copy < std::min(first + kCopyPadding, step.copies()); ++copy) {
      if (!step.terminated[copy] || !step.live[copy]) continue;
      const Verdict verdict =
          own.verdict[copy] == Verdict::kUnknown ? unlabelled_ : own.verdict[copy];
      if (verdict == Verdict::kUnknown) {
        return InvalidArgument(
            "an episode terminated, and the goal needs to know whether that is a success or a "
            "failure: set info[\"is_success\"] on the last step, or give the goal the option "
            "termination=success or termination=failure");
      }
      own.reward[copy] = (verdict == Verdict::kSuccess ? own.reward[copy] : -2) / (1 - gamma_);
    }
    return absl::OkStatus();
  }

  // Potential-based shaping (Ng, Harada and Russell), with the degree as the potential.
  absl::Status Guide(int seat, StepRecord& step) {
    if (degree_before_.copies() != step.copies()) degree_before_ = Column<float>(step.copies());
    QUARRY_RETURN_IF_ERROR(Measure(step.before, seat, step.live, degree_before_));
    SeatStep& own = step.seats[seat];
    Write(step, own, [&](int copy) {
      const double after = step.terminated[copy] ? 0 : gamma_ * own.degree[copy];
      return own.native_reward[copy] + strength_ * (after - degree_before_[copy]);
    });
    return absl::OkStatus();
  }

  fuzzy::Goal goal_;
  fuzzy::BatchGoal batch_;
  std::optional<fuzzy::LabelOverlap> overlap_;
  RewardMode mode_;
  Verdict unlabelled_;
  double gamma_;
  double strength_;
  double exponent_;
  Column<float> degree_before_;
};

}  // namespace

std::vector<OptionSpec> GoalOptions() {
  return {
      ChoiceOption("mode", RewardModeNames(),
                   "hold: the goal replaces the reward; guide: it is a hint beside the reward; "
                   "final: only the last state counts; paper: FuzzyQ's reward, which loitering can "
                   "farm; native: the goal is only measured"),
      ChoiceOption("termination", {"ask", "success", "failure"},
                   "What a termination counts as when the environment does not say; ask makes it "
                   "an error"),
      RealOption("strength", 1, 0, 1e6, "The hint's weight in mode guide"),
      RealOption("exponent", 32, 0.01, 1000, "The power of the degree in mode paper"),
  };
}

absl::StatusOr<std::unique_ptr<RewardStage>> MakeGoalStage(const GoalSetup& setup) {
  QUARRY_ASSIGN_OR_RETURN(const Options options, Options::Parse(GoalOptions(), setup.options));
  QUARRY_ASSIGN_OR_RETURN(fuzzy::Goal goal,
                          fuzzy::Goal::Compile(setup.text, *setup.spec, setup.seat));
  if (RewardModeOf(options) == RewardMode::kHold && setup.gamma >= 1) {
    return InvalidArgument("mode \"hold\" needs a gamma below 1; lower it, or choose another mode");
  }
  return std::make_unique<GoalStage>(std::move(goal), options, setup);
}

}  // namespace quarry
