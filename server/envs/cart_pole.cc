// Barto, Sutton and Anderson's pole on a cart, as in Gymnasium.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "envs/cart_pole.cc"
#include <hwy/foreach_target.h>

#include <cmath>

#include "envs/drawing.h"
#include "envs/physics-inl.h"
#include "envs/step_limit.h"

HWY_BEFORE_NAMESPACE();
namespace quarry::HWY_NAMESPACE {
namespace {

constexpr double kGravity = 9.8, kPoleMass = 0.1, kTotalMass = 1.1, kHalfLength = 0.5;
constexpr double kForce = 10, kSeconds = 0.02;
constexpr double kPositionLimit = 2.4, kAngleLimit = 24 * kPi / 360;

void StepCartPoles(ControlBuffers buffers, CopyRange copies, double step_reward,
                   double failure_reward) {
  constexpr double kLever = kPoleMass * kHalfLength / kTotalMass;
  for (int copy = copies.begin; copy < copies.end; copy += kLanes) {
    const CopyLanes lanes(buffers, copy);
    Reals position = lanes.State(0), velocity = lanes.State(1);
    Reals angle = lanes.State(2), spin = lanes.State(3);

    // The two give the same bits where both apply, so a copy's neighbours change nothing.
    const bool upright = hn::AllTrue(Doubles(), hn::Abs(angle) < All(0.75));
    const auto [sin, cos] = upright ? SinCosWithinAnEighthTurn(angle) : SinCosOf(angle);
    const Reals push =
        2 * kForce / kTotalMass * (lanes.Action() - 0.5) + kLever * spin * spin * sin;
    const Reals spin_rate =
        (kGravity * sin - cos * push) / (kHalfLength * 4 / 3 - kLever * cos * cos);
    position = position + kSeconds * velocity;
    velocity = velocity + kSeconds * (push - kLever * cos * spin_rate);
    angle = angle + kSeconds * spin;
    spin = spin + kSeconds * spin_rate;

    const Flags fell =
        hn::Or(hn::Abs(position) > All(kPositionLimit), hn::Abs(angle) > All(kAngleLimit));
    lanes.SetState(position, velocity, angle, spin);
    lanes.SetObservation(position, velocity, angle, spin);
    lanes.SetReward(hn::IfThenElse(fell, All(failure_reward), All(step_reward)));
    lanes.SetEnding(fell, Verdict::kFailure);
  }
}

}  // namespace
}  // namespace quarry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quarry {
namespace {

HWY_EXPORT(StepCartPoles);
using HWY_NAMESPACE::kAngleLimit;
using HWY_NAMESPACE::kPositionLimit;

class CartPole final : public ControlTask {
 public:
  CartPole(const Options& options, int copies)
      : ControlTask(Describe(options), copies, 4),
        only_failure_counts_(options.Flag("sutton_barto_reward")) {}

  absl::Status CheckStart(const StartOptions& options) const override {
    return kStart.With(options).CheckWithin({-kPositionLimit, kPositionLimit});
  }

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    const auto kernel = HWY_DYNAMIC_DISPATCH(StepCartPoles);
    kernel(Buffers(step), copies, only_failure_counts_ ? 0 : 1, only_failure_counts_ ? -1 : 1);
  }

  Scene Draw(int copy) const override {
    using namespace drawing;
    const auto [x, velocity, angle, spin] = StateOf(copy);
    return {.low = {-2.7F, -0.6F},
            .high = {2.7F, 1.4F},
            .shapes = {Line({At(-kPositionLimit, -0.15), At(kPositionLimit, -0.15)}, 0.02F,
                            {"track", kDark, '-'}),
                       Box(At(x - 0.25, -0.15), At(x + 0.25, 0.1), {"cart", kBlue, '#'}),
                       Line({At(x, 0.1), At(x + std::sin(angle), 0.1 + std::cos(angle))}, 0.08F,
                            {"pole", kOrange, '|'})}};
  }

 private:
  static constexpr StartInterval kStart{-0.05, 0.05};

  static EnvironmentSpec Describe(const Options& options) {
    return {.seats = {{.observation = {Symmetric("position", "m", 2 * kPositionLimit),
                                       Symmetric("velocity", "m/s", kUnbounded),
                                       Symmetric("angle", "rad", 2 * kAngleLimit),
                                       Symmetric("angular_velocity", "rad/s", kUnbounded)},
                       .action = {Dimension::Choice("push", {"left", "right"})}}},
            .step_limit = StepLimit(options),
            .verdict_at_step_limit = Verdict::kSuccess,
            .solved_return = options.Flag("sutton_barto_reward") ? -0.05 : 475,
            .goal_declarations =
                "var position = obs.position in -2.4 .. 2.4; "
                "var velocity = obs.velocity in -2 .. 2; "
                "var angle = obs.angle in -0.21 .. 0.21; "
                "var angular_velocity = obs.angular_velocity in -2 .. 2;"};
  }

  Variables Start(int copy, Random& random, const StartOptions& options) const override {
    const StartInterval start = kStart.With(options);
    return {start.Draw(random), start.Draw(random), start.Draw(random), start.Draw(random)};
  }

  bool only_failure_counts_;
};

const bool kRegistered = Environments::Add({
    .name = "CartPole-v1",
    .help = "Push a cart left or right to keep its pole upright",
    .options = {StepLimitOption(500),
                FlagOption("sutton_barto_reward", false,
                           "Pay 0 a step and -1 for a fall, instead of 1 a step")},
    .estimate_memory = ControlTask::EstimateMemory,
    .create = ControlTask::Create<CartPole>,
});

}  // namespace
}  // namespace quarry
#endif
