// Sutton's two-link acrobot, as in Gymnasium. Masses, lengths and inertias are 1.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "envs/acrobot.cc"
#include <hwy/foreach_target.h>

#include <cmath>

#include "envs/drawing.h"
#include "envs/physics-inl.h"
#include "envs/step_limit.h"

HWY_BEFORE_NAMESPACE();
namespace quarry::HWY_NAMESPACE {
namespace {

constexpr double kGravity = 9.8, kSeconds = 0.2;
constexpr double kMaxSpin1 = 4 * kPi, kMaxSpin2 = 9 * kPi;

// A state, or its rate of change. The second angle is measured from the first link.
struct Links {
  Reals angle1, angle2, spin1, spin2;
};

HWY_INLINE Links Advance(const Links& from, double seconds, const Links& rate) {
  return {from.angle1 + seconds * rate.angle1, from.angle2 + seconds * rate.angle2,
          from.spin1 + seconds * rate.spin1, from.spin2 + seconds * rate.spin2};
}

HWY_INLINE Links Rate(const Links& y, Reals torque) {
  const SinCos first = SinCosOf(y.angle1);
  const auto [sin, cos] = SinCosOf(y.angle2);
  const Reals inertia1 = 3.5 + cos, coupling = 1.25 + 0.5 * cos;
  const Reals weight2 = 0.5 * kGravity * (first.sin * cos + first.cos * sin);
  const Reals load1 =
      1.5 * kGravity * first.sin + weight2 - (0.5 * y.spin2 + y.spin1) * y.spin2 * sin;
  const Reals drive2 = torque - 0.5 * y.spin1 * y.spin1 * sin - weight2;
  // Cramer's rule on the 2 by 2 mass matrix.
  const Reals inverse = All(1) / (1.25 * inertia1 - coupling * coupling);
  return {y.spin1, y.spin2, hn::Neg(1.25 * load1 + coupling * drive2) * inverse,
          (inertia1 * drive2 + coupling * load1) * inverse};
}

void StepAcrobots(ControlBuffers buffers, CopyRange copies) {
  // The classical Runge-Kutta method: each stage's weight, and where it puts the next.
  constexpr double kWeights[] = {kSeconds / 6, kSeconds / 3, kSeconds / 3, kSeconds / 6};
  constexpr double kProbes[] = {kSeconds / 2, kSeconds / 2, kSeconds, 0};
  for (int copy = copies.begin; copy < copies.end; copy += kLanes) {
    const CopyLanes lanes(buffers, copy);
    const Reals torque = lanes.Action() - 1.0;
    const Links start{lanes.State(0), lanes.State(1), lanes.State(2), lanes.State(3)};
    Links probe = start, end = start;
    for (int stage = 0; stage < 4; ++stage) {
      const Links rate = Rate(probe, torque);
      end = Advance(end, kWeights[stage], rate);
      probe = Advance(start, kProbes[stage], rate);
    }
    end = {WrapAngle(end.angle1), WrapAngle(end.angle2), Clip(end.spin1, -kMaxSpin1, kMaxSpin1),
           Clip(end.spin2, -kMaxSpin2, kMaxSpin2)};

    const SinCos first = SinCosOf(end.angle1), second = SinCosOf(end.angle2);
    const Reals tip_height = first.sin * second.sin - first.cos * second.cos - first.cos;
    const Flags high_enough = tip_height > All(1);
    lanes.SetState(end.angle1, end.angle2, end.spin1, end.spin2);
    lanes.SetObservation(first.cos, first.sin, second.cos, second.sin, end.spin1, end.spin2);
    lanes.SetInfo(tip_height);
    lanes.SetReward(hn::IfThenZeroElse(high_enough, All(-1)));
    lanes.SetEnding(high_enough, Verdict::kSuccess);
  }
}

}  // namespace
}  // namespace quarry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quarry {
namespace {

HWY_EXPORT(StepAcrobots);
using HWY_NAMESPACE::kMaxSpin1, HWY_NAMESPACE::kMaxSpin2;

class Acrobot final : public ControlTask {
 public:
  Acrobot(const Options& options, int copies) : ControlTask(Describe(options), copies, 4) {}

  absl::Status CheckStart(const StartOptions& options) const override {
    return kStart.With(options).CheckWithin({-kMaxSpin1, kMaxSpin1});
  }

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    HWY_DYNAMIC_DISPATCH(StepAcrobots)(Buffers(step), copies);
  }

  Scene Draw(int copy) const override {
    using namespace drawing;
    const auto [angle1, angle2, spin1, spin2] = StateOf(copy);
    const Point elbow = At(std::sin(angle1), -std::cos(angle1));
    const Point tip = At(elbow.x + std::sin(angle1 + angle2), elbow.y - std::cos(angle1 + angle2));
    return {.low = {-2.2F, -2.2F},
            .high = {2.2F, 2.2F},
            .shapes = {Line({{-2.2F, 1}, {2.2F, 1}}, 0.02F, {"target height", kGreen, '-'}),
                       Line({{0, 0}, elbow, tip}, 0.16F, {"links", kBlue, '#'}),
                       Disc({0, 0}, 0.1F, {"pivot", kDark, '+'}),
                       Disc(elbow, 0.1F, {"motor", kOrange, 'o'})}};
  }

 private:
  static constexpr StartInterval kStart{-0.1, 0.1};

  static EnvironmentSpec Describe(const Options& options) {
    return {
        .seats = {{.observation = {Symmetric("cos_angle_1", "", 1), Symmetric("sin_angle_1", "", 1),
                                   Symmetric("cos_angle_2", "", 1), Symmetric("sin_angle_2", "", 1),
                                   Symmetric("angular_velocity_1", "rad/s", kMaxSpin1),
                                   Symmetric("angular_velocity_2", "rad/s", kMaxSpin2)},
                   .action = {Dimension::Choice("torque", {"negative", "none", "positive"})}}},
        .info = {Symmetric("height", "m", 2)},
        .step_limit = StepLimit(options),
        .verdict_at_step_limit = Verdict::kFailure,
        .solved_return = -100};
  }

  Variables Start(int copy, Random& random, const StartOptions& options) const override {
    const StartInterval start = kStart.With(options);
    Variables state;
    for (double& variable : state) variable = static_cast<float>(start.Draw(random));
    return state;
  }

  void Observe(const Variables& state, std::span<float> observation) const override {
    for (size_t link = 0; link < 2; ++link) {
      observation[2 * link] = static_cast<float>(std::cos(state[link]));
      observation[2 * link + 1] = static_cast<float>(std::sin(state[link]));
      observation[4 + link] = static_cast<float>(state[2 + link]);
    }
  }

  double Info(const Variables& state) const override {
    return -std::cos(state[0]) - std::cos(state[0] + state[1]);
  }

  Variables Infer(std::span<const float> seen) const override {
    return {std::atan2(double{seen[1]}, seen[0]), std::atan2(double{seen[3]}, seen[2]), seen[4],
            seen[5]};
  }
};

const bool kRegistered = Environments::Add({
    .name = "Acrobot-v1",
    .help = "Swing the tip of two hanging links above a line, with a motor at the elbow only",
    .options = {StepLimitOption(500)},
    .estimate_memory = ControlTask::EstimateMemory,
    .create = ControlTask::Create<Acrobot>,
});

}  // namespace
}  // namespace quarry
#endif
