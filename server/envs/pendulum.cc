// The swing-up pendulum, as in Gymnasium. Its mass and length are 1, and angle 0 is upright.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "envs/pendulum.cc"
#include <hwy/foreach_target.h>

#include <cmath>

#include "envs/drawing.h"
#include "envs/physics-inl.h"
#include "envs/step_limit.h"

HWY_BEFORE_NAMESPACE();
namespace quarry::HWY_NAMESPACE {
namespace {

constexpr double kSeconds = 0.05, kMaxSpin = 8;

void StepPendulums(ControlBuffers buffers, CopyRange copies, double gravity) {
  for (int copy = copies.begin; copy < copies.end; copy += kLanes) {
    const CopyLanes lanes(buffers, copy);
    Reals angle = lanes.State(0), spin = lanes.State(1);
    const Reals torque = lanes.Action(), lean = WrapAngle(angle);
    lanes.SetReward(hn::Neg(lean * lean + 0.1 * spin * spin + 0.001 * torque * torque));

    // Gymnasium triples the torque in float32, and near the top the difference would grow.
    const Reals spin_rate = 1.5 * gravity * SinCosOf(angle).sin + RoundToFloat(3.0 * torque);
    spin = Clip(spin + kSeconds * spin_rate, -kMaxSpin, kMaxSpin);
    angle = angle + kSeconds * spin;

    const auto [sin, cos] = SinCosOf(angle);
    lanes.SetState(angle, spin);
    lanes.SetObservation(cos, sin, spin);
    lanes.SetInfo(WrapAngle(angle));
    lanes.SetEnding(hn::FirstN(Doubles(), 0), Verdict::kUnknown);
  }
}

}  // namespace
}  // namespace quarry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quarry {
namespace {

HWY_EXPORT(StepPendulums);
using HWY_NAMESPACE::kMaxSpin;

class Pendulum final : public ControlTask {
 public:
  Pendulum(const Options& options, int copies)
      : ControlTask(Describe(options), copies, 2), gravity_(options.Real("g")) {}

  absl::Status CheckStart(const StartOptions& options) const override {
    for (const auto& [name, most] : {std::pair{"x_init", 2 * kPi}, {"y_init", kMaxSpin}}) {
      const double half_width = options.Get(name, 0);
      if (half_width < 0 || half_width > most) {
        return InvalidArgument("the reset option ", name, " is ", half_width,
                               "; choose a number from 0 to ", most);
      }
    }
    return absl::OkStatus();
  }

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    HWY_DYNAMIC_DISPATCH(StepPendulums)(Buffers(step), copies, gravity_);
  }

  Scene Draw(int copy) const override {
    using namespace drawing;
    const double angle = StateOf(copy)[0];
    return {.low = {-1.3F, -1.3F},
            .high = {1.3F, 1.3F},
            .shapes = {
                Line({{0, 0}, At(-std::sin(angle), std::cos(angle))}, 0.14F, {"rod", kBlue, '#'}),
                Disc({0, 0}, 0.08F, {"motor", kOrange, 'o'})}};
  }

 private:
  static EnvironmentSpec Describe(const Options& options) {
    return {.seats = {{.observation = {Symmetric("cos_angle", "", 1), Symmetric("sin_angle", "", 1),
                                       Symmetric("angular_velocity", "rad/s", kMaxSpin)},
                       .action = {Symmetric("torque", "N m", 2)}}},
            .info = {Symmetric("angle", "rad", kPi)},
            .step_limit = StepLimit(options),
            .solved_return = -200};
  }

  Variables Start(int copy, Random& random, const StartOptions& options) const override {
    const double angle = options.Get("x_init", kPi), spin = options.Get("y_init", 1);
    return {random.Uniform(-angle, angle), random.Uniform(-spin, spin)};
  }

  void Observe(const Variables& state, std::span<float> observation) const override {
    observation[0] = static_cast<float>(std::cos(state[0]));
    observation[1] = static_cast<float>(std::sin(state[0]));
    observation[2] = static_cast<float>(state[1]);
  }

  double Info(const Variables& state) const override { return std::remainder(state[0], 2 * kPi); }

  Variables Infer(std::span<const float> seen) const override {
    return {std::atan2(double{seen[1]}, seen[0]), seen[2]};
  }

  double gravity_;
};

const bool kRegistered = Environments::Add({
    .name = "Pendulum-v1",
    .help = "Swing a pendulum up with a weak motor and hold it there",
    .options = {StepLimitOption(200), RealOption("g", 10, 0, 100, "Gravity, in m/s^2")},
    .estimate_memory = ControlTask::EstimateMemory,
    .create = ControlTask::Create<Pendulum>,
});

}  // namespace
}  // namespace quarry
#endif
