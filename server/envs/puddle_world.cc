// Boyan and Moore's puddle world, with the puddles and noise that Sutton gave it.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "envs/puddle_world.cc"
#include <hwy/foreach_target.h>

#include <cmath>

#include "envs/drawing.h"
#include "envs/physics-inl.h"
#include "envs/step_limit.h"

HWY_BEFORE_NAMESPACE();
namespace quarry::HWY_NAMESPACE {
namespace {

constexpr double kStride = 0.05, kGoalSum = 1.9, kPuddleRadius = 0.1, kCostOfDepth = 400;

// A puddle lies around a segment that runs along one axis.
struct Puddle {
  double left, bottom, right, top;
};
constexpr Puddle kPuddles[] = {{0.1, 0.75, 0.45, 0.75}, {0.45, 0.4, 0.45, 0.8}};

HWY_INLINE Reals OneIf(Reals action, double which) {
  return hn::IfThenElseZero(action == All(which), All(1));
}

void StepWalkers(ControlBuffers buffers, CopyRange copies) {
  for (int copy = copies.begin; copy < copies.end; copy += kLanes) {
    const CopyLanes lanes(buffers, copy);
    const Reals action = lanes.Action();
    const Reals x = Clip(lanes.State(0) + kStride * (OneIf(action, 1) - OneIf(action, 0)), 0, 1);
    const Reals y = Clip(lanes.State(1) + kStride * (OneIf(action, 3) - OneIf(action, 2)), 0, 1);
    Reals depth = All(0);
    for (const Puddle& puddle : kPuddles) {
      const Reals dx = x - Clip(x, puddle.left, puddle.right);
      const Reals dy = y - Clip(y, puddle.bottom, puddle.top);
      depth = depth + hn::ZeroIfNegative(kPuddleRadius - hn::Sqrt(dx * dx + dy * dy));
    }
    lanes.SetState(x, y);
    lanes.SetObservation(x, y);
    lanes.SetReward(-1.0 - kCostOfDepth * depth);
    lanes.SetEnding(x + y >= All(kGoalSum), Verdict::kSuccess);
  }
}

}  // namespace
}  // namespace quarry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quarry {
namespace {

HWY_EXPORT(StepWalkers);
using HWY_NAMESPACE::kGoalSum, HWY_NAMESPACE::kPuddleRadius, HWY_NAMESPACE::kPuddles;

class PuddleWorld final : public ControlTask {
 public:
  PuddleWorld(const Options& options, int copies)
      : ControlTask(Describe(options), copies, 2), noise_(options.Real("noise")) {}

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    const ControlBuffers buffers = Buffers(step);
    for (int copy = copies.begin; copy < copies.end; ++copy) {
      if (step.live[copy] == 0) continue;
      buffers.state[copy] += noise_ * random[copy].Normal();
      buffers.state[buffers.stride + copy] += noise_ * random[copy].Normal();
    }
    HWY_DYNAMIC_DISPATCH(StepWalkers)(buffers, copies);
  }

  Scene Draw(int copy) const override {
    using namespace drawing;
    constexpr auto kRadius = static_cast<float>(kPuddleRadius);
    const Look water{"puddle", kSky, '~'};
    Scene scene{.low = {0, 0}, .high = {1, 1}};
    for (const auto& puddle : kPuddles) {
      const Point from = At(puddle.left, puddle.bottom), to = At(puddle.right, puddle.top);
      scene.shapes.insert(scene.shapes.end(),
                          {Line({from, to}, 2 * kRadius, water), Disc(from, kRadius, water),
                           Disc(to, kRadius, water)});
    }
    scene.shapes.push_back(
        Polygon({At(kGoalSum - 1, 1), {1, 1}, At(1, kGoalSum - 1)}, {"goal", kGreen, 'G'}));
    const Variables state = StateOf(copy);
    scene.shapes.push_back(Disc(At(state[0], state[1]), 0.02F, {"walker", kRed, '@'}));
    return scene;
  }

 private:
  static EnvironmentSpec Describe(const Options& options) {
    return {.seats = {{.observation = {{"x", "", 0, 1}, {"y", "", 0, 1}},
                       .action = {Dimension::Choice("move", {"left", "right", "down", "up"})}}},
            .step_limit = StepLimit(options),
            .verdict_at_step_limit = Verdict::kFailure,
            .solved_return = -50};
  }

  Variables Start(int copy, Random& random, const StartOptions& options) const override {
    while (true) {
      const Variables state{random.Uniform(), random.Uniform()};
      if (state[0] + state[1] < kGoalSum) return state;
    }
  }

  double noise_;
};

const bool kRegistered = Environments::Add({
    .name = "PuddleWorld-v0",
    .help = "Walk to the top right corner of a square, around two costly puddles",
    .options = {StepLimitOption(200),
                RealOption("noise", 0.01, 0, 1, "Standard deviation of each move, on each axis")},
    .estimate_memory = ControlTask::EstimateMemory,
    .create = ControlTask::Create<PuddleWorld>,
});

}  // namespace
}  // namespace quarry
#endif
