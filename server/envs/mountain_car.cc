// Moore's mountain car: as in Gymnasium, with steps or with a throttle, and as in Lee and Chung.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "envs/mountain_car.cc"
#include <hwy/foreach_target.h>

#include <cmath>

#include "envs/drawing.h"
#include "envs/physics-inl.h"
#include "envs/step_limit.h"

HWY_BEFORE_NAMESPACE();
namespace quarry::HWY_NAMESPACE {
namespace {

constexpr double kLeftWall = -1.2, kRightWall = 0.6, kMaxSpeed = 0.07, kGravity = 0.0025;
constexpr double kFlag = 0.5, kThrottleFlag = 0.45;

HWY_INLINE Reals StopAtLeftWall(Reals position, Reals velocity) {
  return hn::IfThenElse(position <= All(kLeftWall), hn::ZeroIfNegative(velocity), velocity);
}

void StepCars(ControlBuffers buffers, CopyRange copies, double right_wall, double goal_velocity,
              double step_reward, double retreat_reward, double goal_reward) {
  for (int copy = copies.begin; copy < copies.end; copy += kLanes) {
    const CopyLanes lanes(buffers, copy);
    Reals position = lanes.State(0), velocity = lanes.State(1);
    const Reals push = 0.001 * (lanes.Action() - 1.0) - kGravity * SinCosOf(3.0 * position).cos;
    velocity = Clip(velocity + push, -kMaxSpeed, kMaxSpeed);
    position = Clip(position + velocity, kLeftWall, right_wall);
    velocity = StopAtLeftWall(position, velocity);

    const Flags arrived = hn::And(position >= All(kFlag), velocity >= All(goal_velocity));
    lanes.SetState(position, velocity);
    lanes.SetObservation(position, velocity);
    const Reals retreat = hn::IfThenElseZero(velocity < All(0), All(retreat_reward));
    lanes.SetReward(hn::IfThenElse(arrived, All(goal_reward), step_reward + retreat));
    lanes.SetEnding(arrived, Verdict::kSuccess);
  }
}

// Gymnasium steps this car in float32, from a start that is a double. Near the hilltop those
// roundings grow a thousandfold, so they are made here too.
void StepThrottledCars(ControlBuffers buffers, CopyRange copies, double goal_velocity) {
  for (int copy = copies.begin; copy < copies.end; copy += kLanes) {
    const CopyLanes lanes(buffers, copy);
    Reals position = lanes.State(0), velocity = lanes.State(1);
    const Reals throttle = lanes.Action();
    const Reals phase = hn::IfThenElse(position == RoundToFloat(position),
                                       RoundToFloat(3.0 * position), 3.0 * position);
    const Reals push = RoundToFloat(RoundToFloat(double{0.0015F} * throttle) -
                                    RoundToFloat(kGravity * SinCosOf(phase).cos));
    velocity = RoundToFloat(Clip(velocity + push, -kMaxSpeed, kMaxSpeed));
    position = RoundToFloat(Clip(position + velocity, kLeftWall, kRightWall));
    velocity = StopAtLeftWall(position, velocity);

    const Flags arrived = hn::And(position >= RoundToFloat(All(kThrottleFlag)),
                                  velocity >= RoundToFloat(All(goal_velocity)));
    lanes.SetState(position, velocity);
    lanes.SetObservation(position, velocity);
    lanes.SetReward(hn::IfThenElseZero(arrived, All(100)) - 0.1 * (throttle * throttle));
    lanes.SetEnding(arrived, Verdict::kSuccess);
  }
}

}  // namespace
}  // namespace quarry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quarry {
namespace {

HWY_EXPORT(StepCars);
HWY_EXPORT(StepThrottledCars);
using HWY_NAMESPACE::kFlag, HWY_NAMESPACE::kThrottleFlag, HWY_NAMESPACE::kMaxSpeed;
using HWY_NAMESPACE::kLeftWall, HWY_NAMESPACE::kRightWall;

struct Course {
  double right_wall = kRightWall;
  double flag = kFlag;
  Dimension action = Dimension::Choice("push", {"left", "coast", "right"});
  std::optional<double> solved_return;
  std::optional<double> solved_success_rate;
};

class Car : public ControlTask {
 public:
  absl::Status CheckStart(const StartOptions& options) const override {
    return kValley.With(options).CheckWithin({kLeftWall, right_wall_});
  }

  Scene Draw(int copy) const override {
    using namespace drawing;
    const auto above = [](double x, double height) {
      return At(x, 0.45 * std::sin(3 * x) + 0.55 + height);
    };
    std::vector<Point> road;
    for (int i = 0; i <= 48; ++i)
      road.push_back(above(std::lerp(kLeftWall, right_wall_, i / 48.0), 0));
    return {.low = {-1.3F, 0},
            .high = {0.7F, 1.25F},
            .shapes = {Line(road, 0.01F, {"road", kDark, '.'}),
                       Line({above(flag_, 0), above(flag_, 0.18)}, 0.02F, {"flag", kGreen, '|'}),
                       Disc(above(StateOf(copy)[0], 0.05), 0.05F, {"car", kBlue, '@'})}};
  }

 protected:
  Car(const Course& course, const Options& options, int copies)
      : ControlTask(Describe(course, options), copies, 2),
        right_wall_(course.right_wall),
        flag_(course.flag) {}

  Variables Start(int copy, Random& random, const StartOptions& options) const override {
    return {kValley.With(options).Draw(random), 0};
  }

 private:
  static constexpr StartInterval kValley{-0.6, -0.4};

  static EnvironmentSpec Describe(const Course& course, const Options& options) {
    const Dimension position{"position", "m", static_cast<float>(kLeftWall),
                             static_cast<float>(course.right_wall)};
    return {.seats = {{.observation = {position, Symmetric("velocity", "m/step", kMaxSpeed)},
                       .action = {course.action}}},
            .step_limit = StepLimit(options),
            .evaluation_step_limit = 200,
            .verdict_at_step_limit = Verdict::kFailure,
            .solved_return = course.solved_return,
            .solved_success_rate = course.solved_success_rate};
  }

  double right_wall_;
  double flag_;
};

class MountainCar final : public Car {
 public:
  MountainCar(const Options& options, int copies)
      : Car({.solved_return = -110}, options, copies),
        goal_velocity_(options.Real("goal_velocity")) {}

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    HWY_DYNAMIC_DISPATCH(StepCars)(Buffers(step), copies, kRightWall, goal_velocity_, -1, 0, -1);
  }

 private:
  double goal_velocity_;
};

class ThrottledCar final : public Car {
 public:
  ThrottledCar(const Options& options, int copies)
      : Car({.flag = kThrottleFlag, .action = Symmetric("push", "", 1), .solved_return = 90},
            options, copies),
        goal_velocity_(options.Real("goal_velocity")) {}

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    HWY_DYNAMIC_DISPATCH(StepThrottledCars)(Buffers(step), copies, goal_velocity_);
  }

 private:
  double goal_velocity_;
};

class PaperCar final : public Car {
 public:
  PaperCar(const Options& options, int copies)
      : Car({.right_wall = kFlag, .solved_success_rate = 0.95}, options, copies),
        starts_(options.Text("starts")),
        step_reward_(options.Real("step_reward")),
        retreat_reward_(options.Real("retreat_reward")),
        goal_reward_(options.Real("goal_reward")) {}

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    const auto kernel = HWY_DYNAMIC_DISPATCH(StepCars);
    kernel(Buffers(step), copies, kFlag, -kMaxSpeed, step_reward_, retreat_reward_, goal_reward_);
  }

 private:
  Variables Start(int copy, Random& random, const StartOptions& options) const override {
    if (starts_ == "valley") return Car::Start(copy, random, options);
    if (starts_ == "uniform") {
      return {random.Uniform(kLeftWall, kFlag), random.Uniform(-kMaxSpeed, kMaxSpeed)};
    }
    const int column = copy % 100 / 10, row = copy % 10;
    return {std::lerp(kLeftWall, kFlag, (column + 0.5) / 10),
            std::lerp(-kMaxSpeed, kMaxSpeed, (row + 0.5) / 10)};
  }

  std::string starts_;
  double step_reward_;
  double retreat_reward_;
  double goal_reward_;
};

OptionSpec GoalVelocityOption() {
  return RealOption("goal_velocity", 0, -kMaxSpeed, kMaxSpeed,
                    "The least velocity with which the car must pass the flag");
}

const bool kRegistered = Environments::Add({
    .name = "MountainCar-v0",
    .help = "Rock an underpowered car out of a valley in as few steps as possible",
    .options = {StepLimitOption(200), GoalVelocityOption()},
    .estimate_memory = ControlTask::EstimateMemory,
    .create = ControlTask::Create<MountainCar>,
});

const bool kThrottledRegistered = Environments::Add({
    .name = "MountainCarContinuous-v0",
    .help = "Rock a car out of a valley with a throttle, on as little fuel as possible",
    .options = {StepLimitOption(999), GoalVelocityOption()},
    .estimate_memory = ControlTask::EstimateMemory,
    .create = ControlTask::Create<ThrottledCar>,
});

const bool kPaperRegistered = Environments::Add({
    .name = "MountainCarPaper-v0",
    .help = "The Fuzzy Q-Map paper's mountain car: starts anywhere, and a prize at the flag",
    .options = {StepLimitOption(0),
                ChoiceOption("starts", {"uniform", "grid", "valley"},
                             "Anywhere; copy i at cell i mod 100 of the paper's 10 by 10 test; or "
                             "at rest in the valley"),
                RealOption("step_reward", -1, -1e6, 1e6, "The reward for an ordinary step"),
                RealOption("retreat_reward", 0, -1e6, 1e6,
                           "Added on a step that leaves the car moving left"),
                RealOption("goal_reward", 99999, -1e6, 1e6, "The reward for reaching the flag")},
    .estimate_memory = ControlTask::EstimateMemory,
    .create = ControlTask::Create<PaperCar>,
});

}  // namespace
}  // namespace quarry
#endif
