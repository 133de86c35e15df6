#include "fuzzy/goal_stage.h"

#include "fuzzy/plant.h"
#include "support/status.h"

namespace quarry {
namespace {

using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

// Five copies go from price 50 to price 75, for a native reward of 3. They go on, succeed, fail,
// are cut off, and sit the step out.
class GoalStageTest : public ::testing::Test {
 protected:
  GoalStageTest() {
    for (int copy = 0; copy < 5; ++copy) {
      step_.before.seats[0].observation[copy][0] = 50;
      step_.after.seats[0].observation[copy][0] = 75;
      step_.seats[0].native_reward[copy] = 3;
      step_.live[copy] = copy < 4;
    }
    step_.terminated[1] = step_.terminated[2] = step_.terminated[4] = step_.truncated[3] = 1;
    step_.seats[0].verdict[1] = Verdict::kSuccess;
    step_.seats[0].verdict[2] = Verdict::kFailure;
  }

  absl::StatusOr<std::vector<float>> Rewards(const OptionValues& options,
                                             const std::string& text = "price is high") {
    QUARRY_ASSIGN_OR_RETURN(auto stage, MakeGoalStage({text, options, 0.9, &spec_}));
    QUARRY_RETURN_IF_ERROR(stage->Apply(0, step_));
    return std::vector(step_.seats[0].reward.data(), step_.seats[0].reward.data() + 4);
  }

  static auto Are(const std::vector<float>& rewards) { return Pointwise(FloatNear(1e-4), rewards); }

  EnvironmentSpec spec_ = PlantSpec();
  StepRecord step_{spec_, 5};
};

TEST_F(GoalStageTest, EachModeGivesRewardsWorkedOutByHand) {
  EXPECT_THAT(Must(Rewards({})), Are({-0.25, -2.5, -20, -0.25}));
  EXPECT_FLOAT_EQ(step_.seats[0].degree[0], 0.75);
  EXPECT_THAT(Must(Rewards({{"mode", "guide"}, {"strength", "2"}})), Are({3.35, 2, 2, 3.35}));
  EXPECT_THAT(Must(Rewards({{"mode", "final"}})), Are({0, 0.75, 0.75, 0}));
  EXPECT_THAT(Must(Rewards({{"mode", "native"}})), Are({3, 3, 3, 3}));
  // The label is triangle(50, 75, 100), whose falling side meets the goal's ramp at 0.8.
  EXPECT_THAT(Must(Rewards({{"mode", "paper"}, {"exponent", "2"}},
                           "var p = obs.price partition a 0, b 50, c 75, d 100; p is high")),
              Are({0.64, 0.64, 0.64, 0.64}));
}

TEST_F(GoalStageTest, AsksAboutAnUnlabelledTermination) {
  step_.seats[0].verdict[1] = Verdict::kUnknown;
  EXPECT_THAT(ErrorOf(Rewards({})), HasSubstr("is_success"));
  EXPECT_THAT(Must(Rewards({{"termination", "success"}})), Are({-0.25, -2.5, -20, -0.25}));
  EXPECT_THAT(Must(Rewards({{"termination", "failure"}})), Are({-0.25, -20, -20, -0.25}));
}

TEST_F(GoalStageTest, RefusesAMissingValueOnlyWhereItIsRead) {
  step_.after.info[4][0] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT(Must(Rewards({}, "fuel_cost is low")), Are({0, 0, -20, 0}));
  step_.after.info[3][0] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_EQ(ErrorOf(Rewards({})), "");
  EXPECT_THAT(ErrorOf(Rewards({}, "fuel_cost is low")),
              HasSubstr("\"fuel cost\" is missing or not finite in copy 3"));
}

TEST_F(GoalStageTest, HoldNeedsADiscount) {
  EXPECT_THAT(ErrorOf(MakeGoalStage({"x is low", {}, 1, &spec_})), HasSubstr("gamma below 1"));
}

}  // namespace
}  // namespace quarry
