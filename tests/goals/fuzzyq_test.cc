#include "goals/trial.h"

namespace quarry::trial {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;

// One real variable from 0 to 1, and two actions.
class TaughtLearner {
 public:
  TaughtLearner(const std::string& name, const OptionValues& options,
                const std::string& goal = "") {
    const LearnerDescriptor* descriptor = Must(Learners::Find(name));
    learner_ =
        Must(descriptor->create({.seat = {.observation = {{.name = "x", .low = 0, .high = 1}},
                                          .action = {Dimension::Choice("action", {"stay", "go"})}},
                                 .options = Must(Options::Parse(descriptor->options, options)),
                                 .random = Random(),
                                 .goal = goal}));
    learner_->SetCopies(1);
  }

  void Show(float from, float action, float reward, float to, bool terminated = false) {
    learner_->Observe(0, {.before = {{&from, 1}},
                          .action = {&action, 1},
                          .reward = reward,
                          .after = {{&to, 1}},
                          .terminated = terminated});
  }

  std::vector<float> Values(float x) const {
    std::vector<float> values(2);
    learner_->Freeze()->Values({&x, 1}, values);
    return values;
  }

  std::vector<Unit> Units() const { return learner_->Freeze()->Units(); }

 private:
  std::unique_ptr<Learner> learner_;
};

TEST(PaperFuzzyQ, UpdatesAsWorkedOutByHand) {
  TaughtLearner learner("fuzzyq-paper", {{"alpha", "0.5"}, {"gamma", "0.9"}, {"exponent", "2"}},
                        "x is very high");
  // The top label overlaps the goal fully, and nothing follows a termination: 0.5 * 1.
  learner.Show(0.8, 1, -7, 1, true);
  EXPECT_THAT(learner.Values(0.7), ElementsAre(0, 0.5));
  // The label at 0.75 overlaps x^2 at 0.6863: 0.5 * (0.6863^2 + 0.9 * 0.5).
  learner.Show(0.5, 0, -7, 0.7);
  EXPECT_THAT(learner.Values(0.5), ElementsAre(FloatNear(0.4605, 1e-4), 0));
  EXPECT_EQ(learner.Units()[1].words, "x is high");
}

TEST(PaperFuzzyQ, TakesTheGivenRewardIfToldOrWithoutAGoal) {
  TaughtLearner told("fuzzyq-paper", {{"reward", "given"}}, "x is high");
  TaughtLearner aimless("fuzzyq-paper", {});
  for (TaughtLearner* learner : {&told, &aimless}) {
    learner->Show(0.8, 1, -7, 1, true);
    EXPECT_THAT(learner->Values(0.8), ElementsAre(0, -3.5));
  }
}

TEST(FuzzyQ, UpdatesAsWorkedOutByHand) {
  TaughtLearner learner("fuzzyq", {{"gamma", "0.5"}, {"lambda", "0.5"}, {"alpha_half_life", "1"}});
  // First tries have alpha 1. The second error, 8, also reaches the first step: 2 + 8 / 4.
  learner.Show(0, 1, 2, 0.5);
  learner.Show(0.5, 1, 8, 1, true);
  EXPECT_EQ(learner.Values(0)[1], 4);
  EXPECT_EQ(learner.Values(0.5)[1], 8);
  // The second try has alpha 1/2: 4 + (2 + 8 / 2 - 4) / 2. An action that is not greedy cuts the
  // trace.
  learner.Show(0, 1, 2, 0.5);
  learner.Show(0.5, 0, -16, 1, true);
  EXPECT_EQ(learner.Values(0)[1], 5);
  EXPECT_THAT(learner.Values(0.5), ElementsAre(-16, 8));
}

TEST(FuzzyQ, StartsANewCellFromTheOneThatLedToIt) {
  TaughtLearner learner("fuzzyq", {{"gamma", "0.5"}});
  learner.Show(0, 1, 8, 1, true);
  learner.Show(0, 0, 1, 0.5);
  EXPECT_THAT(learner.Values(0), ElementsAre(1 + 8 / 2, 8));
  EXPECT_EQ(learner.Units().size(), 1);
}

TEST(FuzzyQ, PrefersAPoorActionToAnUntriedOneAndFallsBackOnTheNearestRule) {
  TaughtLearner learner("fuzzyq", {}, "var x = obs.x partition cold 0, mild 0.2, warm 0.5, hot 1;");
  learner.Show(0, 1, -3, 0, true);
  learner.Show(1, 0, -3, 0, true);
  EXPECT_GT(learner.Values(0)[1], learner.Values(0)[0]);
  EXPECT_EQ(learner.Values(0.45), learner.Values(0));
  EXPECT_EQ(learner.Values(0.55), learner.Values(1));
  EXPECT_EQ(learner.Units()[1].words, "x is hot");
}

TEST(FuzzyQ, SolvesBothGridsWithItsDefaults) {
  for (const char* env : {"GoalGrid-v0", "TrapGrid-v0"}) {
    for (const char* learner : {"fuzzyq", "fuzzyq-paper"}) {
      Figures success;
      for (int seed = 0; seed < 10; ++seed) {
        const auto training = Recipe{env, {}, learner}.Start(seed);
        Train(*training, 0, 300);
        success.Add(Must(Evaluate(training->session())).success_rate());
      }
      EXPECT_GT(success.mean(), learner == std::string("fuzzyq") ? 0.95 : 0.8) << env << learner;
    }
  }
}

TEST(FuzzyQ, ShopsByTheColumnsThatTheGoalNames) {
  const auto training =
      Recipe{"CatalogSearch-v0", {{"rows", "300"}}, "fuzzyq", {}, "price is low and power is high"}
          .Start(0);
  Train(*training, 0, 15'000);
  // The first row on show is worth about 0.04, and the best browsing 0.3.
  EXPECT_GT(Must(Evaluate(training->session())).mean_degree(), 0.5);
  const std::string words = training->session().Freeze(0)->Units().front().words;
  EXPECT_THAT(words, HasSubstr("power is "));
  EXPECT_THAT(words, Not(HasSubstr("mileage")));
}

}  // namespace
}  // namespace quarry::trial
