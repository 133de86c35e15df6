#include "analysis/goal_explanation.h"
#include "analysis/map_rules.h"
#include "analysis/word_rules.h"
#include "goals/trial.h"

namespace quarry::trial {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TrainedSeat Trained(const Recipe& recipe, int steps) {
  const auto training = recipe.Start(1);
  Train(*training, steps);
  return Must(TrainedSeat::Load(Must(training->Save())));
}

TEST(MapRules, AreMostUsedFirstAndGiveThePolicysAction) {
  TrainedSeat seat = Trained({"MountainCar-v0", {}, "fuzzy-qmap"}, 800);
  const v1::MapRules map = Must(ListMapRules(seat));
  ASSERT_GT(map.rules_size(), 20);
  EXPECT_THAT(map.rules(0).condition(),
              testing::ContainsRegex("^position is about .* m and velocity"));
  double share = 1;
  Random random;
  for (const v1::MapRule& rule : map.rules()) {
    EXPECT_LE(rule.share(), share);
    share = rule.share();
    float action = 0;
    seat.policy().Act({{rule.centre().data(), 2}}, random, {&action, 1});
    EXPECT_EQ(rule.action(0), action);
    EXPECT_GE(rule.margin(), 0);
  }
  EXPECT_EQ(Must(ListMapRules(seat, 3)).rules_size(), 3);
}

TEST(MapRules, KeepToTheMask) {
  TrainedSeat seat = Trained({"Taxi-v3", {}, "fuzzyq"}, 3000);
  const v1::MapRules map = Must(ListMapRules(seat));
  for (const v1::MapRule& rule : map.rules()) {
    const std::vector<uint8_t> mask =
        seat.MaskAt({rule.centre().data(), static_cast<size_t>(rule.centre_size())});
    ASSERT_THAT(mask, Not(IsEmpty()));
    EXPECT_TRUE(mask[rule.action(0)]) << rule.condition();
  }
}

TEST(WordRules, TheStrongestAllowedRuleDecidesAndTheFirstOfEquals) {
  const TrainedSeat seat = Trained({"GoalGrid-v0", {}, "fuzzyq"}, 10);
  const auto list = Must(CompileRules(seat, "if dx is high then right; IF dy is high THEN Up"));
  const auto choice = [&](const std::vector<float>& seen, const std::vector<uint8_t>& mask = {}) {
    return seat.menu().Label(list->Choose({seen, mask}));
  };
  EXPECT_EQ(choice({3, 4}), "up");
  EXPECT_EQ(choice({4, 4}), "right");
  EXPECT_EQ(choice({4, 4}, {1, 0, 1, 1}), "up");
  EXPECT_EQ(choice({4, 4}, {0, 0, 0, 1}), "left");
  EXPECT_THAT(ErrorOf(CompileRules(seat, "if dx is high then rihgt")),
              HasSubstr("line 1, column 20: unknown action \"rihgt\"; did you mean \"right\"?"));
  EXPECT_THAT(ErrorOf(CompileRules(seat, "if x is high then up")), HasSubstr("unknown variable"));
}

TEST(WordRules, AreScoredAsWrittenBesideThePolicy) {
  const TrainedSeat seat = Trained({"GoalGrid-v0", {}, "fuzzyq"}, 3000);
  const v1::WordRules good =
      Must(EvaluateRules(seat, "if dx is high then right; if dy is high then up;"));
  EXPECT_TRUE(good.solved());
  EXPECT_THAT(good.rules(), ElementsAre("if dx is high then right", "if dy is high then up"));
  const v1::WordRules bad = Must(EvaluateRules(seat, "if dx is high then left;"));
  EXPECT_EQ(bad.score().success_rate(), 0);
  EXPECT_EQ(bad.policy_score().success_rate(), 1);
  EXPECT_LT(bad.agreement(), 0.1);
}

v1::GoalExplanation Explained(const Recipe& recipe) { return Must(ExplainGoal(recipe.Config(0))); }

TEST(GoalExplanation, FindsThePeakOfACompromise) {
  const v1::GoalExplanation explanation = Explained(
      {.env = "CartPole-v1",
       .goal =
           "position is near 1 and position is near 2 and not (angle is low or velocity is high)"});
  EXPECT_NEAR(explanation.peak().values(0).value(), 1.5, 0.011);
  EXPECT_NEAR(explanation.peak().degree(), std::exp(-0.25 / 0.72), 1e-3);
  EXPECT_NEAR(explanation.peak().values(1).value(), 0.21, 1e-6);
  EXPECT_EQ(explanation.clauses(0).shape(), "gaussian(1, 0.6)");
  EXPECT_THAT(explanation.warnings(), IsEmpty());
}

TEST(GoalExplanation, WarnsOfAConflictAndOfAPlaceOutOfBounds) {
  EXPECT_THAT(
      Explained({.env = "CartPole-v1", .goal = "position is near -2 and position is near 90"})
          .warnings(),
      ElementsAre(HasSubstr("peaks at 90"), HasSubstr("conflicts with")));
}

TEST(GoalExplanation, ShowsWhenTheBestCellIsNotTheOneMeant) {
  const auto best_cell = [](const std::string& radius) {
    const v1::GoalPeak best = Explained({"TrapGrid-v0", {{"radius", radius}}}).best_seen();
    return std::pair(best.values(2).value(), best.values(3).value());
  };
  EXPECT_EQ(best_cell("7"), std::pair(7.0, 7.0));
  EXPECT_EQ(best_cell("9.8995"), std::pair(7.0, 5.0));
}

}  // namespace
}  // namespace quarry::trial
