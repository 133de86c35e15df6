// Each update rule against values worked out step by step in the comments.
#include <cmath>

#include "envs/registry_checks.h"
#include "learners/fuzzy_c_means.h"

namespace quarry {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Dimension kThreeCells{"x", "", 0, 2, true};
const Dimension kLine{"x", "", 0, 1};
const Dimension kTwoActions = Dimension::Choice("action", {"first", "second"});

enum class Ending : uint8_t { kNone, kTerminated, kTruncated };

auto Near(double value) { return testing::FloatNear(static_cast<float>(value), 2e-5F); }

absl::StatusOr<std::unique_ptr<Learner>> Make(const std::string& name, const Space& observation,
                                              const OptionValues& given,
                                              const Dimension& action = kTwoActions) {
  const LearnerDescriptor& descriptor = *Must(Learners::Find(name));
  return descriptor.create({.seat = {.observation = observation, .action = {action}},
                            .options = Must(Options::Parse(descriptor.options, given)),
                            .random = Random(1)});
}

// A learner on one dimension, taught from here.
class Pupil {
 public:
  Pupil(const std::string& name, const Dimension& observation, const OptionValues& options,
        const Dimension& action = kTwoActions)
      : learner_(Must(Make(name, {observation}, options, action))) {
    learner_->SetCopies(1);
  }

  Learner* operator->() { return learner_.get(); }

  void Teach(float before, float action, float reward, float after, Ending ending = Ending::kNone) {
    learner_->Observe(0, {.before = {{&before, 1}},
                          .action = {&action, 1},
                          .reward = reward,
                          .after = {{&after, 1}},
                          .terminated = ending == Ending::kTerminated,
                          .truncated = ending == Ending::kTruncated});
  }

  void TeachEnd(float before, float action, float reward) {
    Teach(before, action, reward, before, Ending::kTerminated);
  }

  std::vector<float> Values(float observation) const {
    const auto policy = learner_->Freeze();
    std::vector<float> values(policy->menu()->size());
    policy->Values({&observation, 1}, values);
    return values;
  }

  void Overwrite(const std::string& path, const std::vector<float>& numbers) {
    State state;
    learner_->Archive(StateArchive::Saving(state));
    state.at(path).bytes = std::string(Packed(numbers));
    const StateArchive archive = StateArchive::Loading(state);
    learner_->Archive(archive);
    Must(archive.status());
  }

 private:
  std::unique_ptr<Learner> learner_;
};

const OptionValues kTable = {
    {"alpha", "0.5"}, {"alpha_half_life", "0"}, {"gamma", "0.9"}, {"lambda", "0.5"}};

TEST(QLearning, CreditsBackUntilAnActionIsNotGreedy) {
  Pupil pupil("q-learning", kThreeCells, kTable);
  pupil.Teach(0, 0, 1, 1);  // Error 1: Q(0) = 0.5.
  pupil.Teach(1, 0, 2, 2);  // Error 2: Q(1) = 1, and Q(0) gains 0.5 * 0.45 * 2.
  pupil.Teach(2, 0, 0, 0);  // Error 0.9 * 0.95 = 0.855.
  pupil.TeachEnd(0, 1, 4);  // Not greedy, so only its own value moves.
  EXPECT_THAT(pupil.Values(0), ElementsAre(Near(0.95 + 0.5 * 0.45 * 0.45 * 0.855), Near(2)));
  EXPECT_THAT(pupil.Values(1), ElementsAre(Near(1 + 0.5 * 0.45 * 0.855), 0));
  EXPECT_THAT(pupil.Values(2), ElementsAre(Near(0.5 * 0.855), 0));
}

TEST(QLearning, AveragesRewardsWithAHalfLifeOfOne) {
  Pupil pupil("q-learning", kThreeCells, {{"alpha", "1"}, {"alpha_half_life", "1"}});
  for (const float reward : {3.0F, 6.0F, 12.0F}) pupil.TeachEnd(0, 0, reward);
  EXPECT_THAT(pupil.Values(0)[0], Near(7));
}

TEST(QLearning, SharesOneRowAmongCellsPastItsLimit) {
  Pupil pupil("q-learning", kThreeCells, {{"alpha", "1"}, {"max_cells", "1"}});
  pupil.TeachEnd(0, 0, 5);
  pupil.TeachEnd(1, 0, 7);
  EXPECT_THAT(pupil.Values(0)[0], Near(5));
  EXPECT_THAT(pupil.Values(2)[0], Near(7));
}

TEST(Sarsa, BootstrapsFromTheActionTakenOrElseTheBest) {
  Pupil pupil("sarsa", kThreeCells, kTable);
  pupil.TeachEnd(1, 0, 10);  // Q(1, 0) = 5.
  pupil.Teach(0, 0, 1, 1);   // The next action is worth 0, so the error is 1: Q(0, 0) = 0.5.
  pupil.TeachEnd(1, 1, 2);   // Error 2: Q(1, 1) = 1, and Q(0, 0) gains 0.5 * 0.45 * 2.
  EXPECT_THAT(pupil.Values(0), ElementsAre(Near(0.95), 0));
  EXPECT_THAT(pupil.Values(1), ElementsAre(Near(5), Near(1)));

  pupil.Teach(2, 0, 0, 1, Ending::kTruncated);
  pupil.Teach(2, 1, 1, 1);
  pupil->Abandon(0);
  EXPECT_THAT(pupil.Values(2), ElementsAre(Near(0.5 * 0.9 * 5), Near(0.5 * (1 + 0.9 * 5))));
}

// 0.1 lies in tiles A and B, and 0.3 in A and C. The first step leaves A = B = 0.25. In the second
// the value is 0.25, having been 0, and the error 1.75. Traces decay by 0.4.
std::vector<float> TwoStepsOfCmac(const std::string& update) {
  Pupil pupil("cmac", kLine,
              {{"tilings", "2"},
               {"tiles", "2"},
               {"alpha", "0.5"},
               {"gamma", "0.8"},
               {"lambda", "0.5"},
               {"update", update}});
  pupil.Teach(0.1F, 0, 1, 0.3F);
  pupil.TeachEnd(0.3F, 0, 2);
  return {pupil.Values(0.1F)[0], pupil.Values(0.3F)[0]};
}

TEST(Cmac, MakesTheTrueOnlineUpdate) {
  // Dutch traces: A 0.4 + 0.9, B 0.4, C 0.9. Each weight gains 0.25 * (1.75 + 0.25) * its trace,
  // and A and C lose 0.25 * 0.25.
  const double a = 0.25 + 0.65 - 0.0625, b = 0.25 + 0.2, c = 0.45 - 0.0625;
  EXPECT_THAT(TwoStepsOfCmac("true-online"), ElementsAre(Near(a + b), Near(a + c)));
}

TEST(Cmac, MakesThePapersUpdate) {
  // Replacing traces: A and C 1/2, B 0.4 / 2. Each weight gains 0.5 * 1.75 * its trace.
  const double a = 0.25 + 0.4375, b = 0.25 + 0.175, c = 0.4375;
  EXPECT_THAT(TwoStepsOfCmac("paper"), ElementsAre(Near(a + b), Near(a + c)));
}

// Clusters at 0 and 1, with action values (1, 2) and (4, 3).
Pupil TwoClusters(const std::string& goal) {
  Pupil pupil("fuzzy-qmap-paper", kLine,
              {{"clusters", "2"}, {"goal_cluster", goal}, {"goal_value", "10"}});
  pupil.Overwrite("centres", {0, 1});
  pupil.Overwrite("values", {2, 1, 2, 0, 4, 4, 3, 0});
  return pupil;
}

TEST(PaperMap, MovesOnlyTheWinner) {
  Pupil pupil = TwoClusters("none");
  // Memberships at 0.25 are 0.9 and 0.1, so Q = 1.3. At 0.5 they are equal, so V = 3. The error is
  // 1 + 0.9 * 3 - 1.3 = 2.4, and the step 0.5 * 0.9.
  pupil.Teach(0.25F, 0, 1, 0.5F);
  MapModel::Layer layer = pupil->Freeze()->Model().value().layers.at(0);
  EXPECT_THAT(layer.centres, ElementsAre(Near(0.45 * 0.25), 1));
  EXPECT_THAT(layer.values, ElementsAre(Near(1 + 0.45 * 2.4), 2, 4, 3));

  // The next step sees the winner where it now is, and the goal is worth nothing further.
  const double near = 1 / (0.3875 * 0.3875), share = near / (near + 4);
  pupil.TeachEnd(0.5F, 1, 0);
  layer = pupil->Freeze()->Model().value().layers.at(0);
  EXPECT_THAT(layer.values[1], Near(2 - 0.5 * share * (2 * share + 3 * (1 - share))));
}

TEST(PaperMap, BlendsInAGoalClusterThatIsGivenOrLearned) {
  // At 0.25 the weights are 16, 16 / 9 and 16.
  EXPECT_THAT(TwoClusters("x=0.5").Values(0.25F)[0], Near((1 + 4 / 9.0 + 10) / (2 + 1 / 9.0)));

  Pupil pupil = TwoClusters("learned");
  pupil.Teach(0.9F, 0, 1, 0.5F, Ending::kTerminated);
  pupil.Teach(0.9F, 0, 3, 0.7F, Ending::kTerminated);
  const MapModel::Layer layer = pupil->Freeze()->Model().value().layers.at(0);
  EXPECT_THAT(layer.centres.at(2), Near(0.6));
  EXPECT_THAT(layer.values.at(4), Near(2 / (1 - 0.9)));
}

TEST(FuzzyCMeans, MovesCentresToMeansWeightedBySquaredMembership) {
  Centres centres(1);
  for (const float place : {0.25F, 0.75F}) centres.Add({&place, 1});
  // Each centre has membership 0.9 in the nearer point and 0.1 in the other.
  FuzzyCMeansRound(std::vector<float>{0, 1}, 2, centres);
  EXPECT_THAT(centres.Rows(), ElementsAre(Near(0.01 / 0.82), Near(0.81 / 0.82)));
}

TEST(FuzzyCMeans, StartsThePapersMapFromTaughtStates) {
  Pupil pupil("fuzzy-qmap-paper", kLine,
              {{"clusters", "2"}, {"start", "c-means"}, {"warm_up", "20"}, {"alpha", "0"}});
  for (int step = 0; step < 10; ++step) {
    pupil.Teach(0.19F, 0, 0, 0.71F);
    pupil.Teach(0.69F, 0, 0, 0.21F);
  }
  EXPECT_THAT(pupil->Freeze()->Model().value().layers.at(0).centres,
              testing::UnorderedElementsAre(Near(0.2), Near(0.7)));
}

TEST(Fql, CreditsRulesByTheirTruthAndTrace) {
  Pupil pupil("fql", kLine,
              {{"terms", "2"}, {"alpha", "0.5"}, {"gamma", "0.8"}, {"lambda", "0.5"}});
  pupil.Teach(0.25F, 0, 1, 1);  // Truths 0.75 and 0.25, error 1: q = 0.375 and 0.125.
  pupil.TeachEnd(1, 0, 2);      // Traces 0.3 and 0.1 + 1, error 1.875.
  EXPECT_THAT(pupil.Values(0), ElementsAre(Near(0.375 + 0.5 * 0.3 * 1.875), 0));
  EXPECT_THAT(pupil.Values(1), ElementsAre(Near(0.125 + 0.5 * 1.1 * 1.875), 0));
}

TEST(Fql, BlendsAContinuousActionAndCreditsEachRulesOwn) {
  Pupil pupil("fql", kLine, {{"terms", "2"}, {"alpha", "1"}, {"epsilon", "0"}},
              {"force", "", -1, 1});
  pupil.TeachEnd(0, -1, 1);
  pupil.TeachEnd(1, 1, 1);
  const float observation[] = {0.25F};
  float action[1];
  Random random;
  pupil->Freeze()->Act({observation}, random, action);
  EXPECT_THAT(action[0], Near(-0.75 + 0.25));
  pupil->Act(0, {observation}, random, action);
  pupil.TeachEnd(0.25F, action[0], 3);  // The value was 1, so the error is 2.
  EXPECT_THAT(pupil.Values(0), ElementsAre(Near(1 + 0.75 * 2), 0, 0));
  EXPECT_THAT(pupil.Values(1), ElementsAre(0, 0, Near(1 + 0.25 * 2)));
}

TEST(Lwr, FitsALineThroughNearExamples) {
  Pupil pupil("lwr", kLine, {{"bandwidth", "0.2"}, {"alpha", "0.5"}});
  pupil.TeachEnd(0.5F, 0, 2);  // Nothing is near, so 0.5 is stored with 1.
  pupil.TeachEnd(0.7F, 0, 5);  // Predicted 1, so 0.7 is stored with 3. Its kernel weight is 1/e.
  const double left = 1 + 2 / std::exp(1.0);
  EXPECT_THAT(pupil.Values(0.25F), ElementsAre(Near(left), 0));
  EXPECT_THAT(pupil.Values(0.6F)[0], Near((left + 3) / 2));
  EXPECT_THAT(pupil.Values(0.95F)[0], Near(3));
  EXPECT_EQ(pupil.Values(0.1F)[0], 0);
  // Between them the fit is the line through both, flattened a little by the ridge.
  EXPECT_NEAR(pupil.Values(0.65F)[0], 0.25 * left + 0.75 * 3, 0.01);
}

TEST(Lwr, ShiftsNeighboursByTheChangeOrPullsThemAsHedgerDoes) {
  for (const std::string update : {"shift", "hedger"}) {
    Pupil pupil("lwr", kLine, {{"bandwidth", "0.2"}, {"alpha", "1"}, {"update", update}});
    pupil.TeachEnd(0.3F, 0, 2);
    pupil.TeachEnd(0.7F, 0, 6);
    pupil.TeachEnd(0.5F, 0, 5);  // Predicted 4. Both kernel weights are 1/e.
    EXPECT_THAT(pupil.Values(0.1F)[0],
                Near(2 + (update == "shift" ? 5 - 4 : 5 - 2) / std::exp(1.0)));
  }
}

TEST(Lwr, LearnsAnEpisodeNewestStepFirst) {
  Pupil pupil("lwr", kThreeCells, {{"alpha", "0.5"}, {"gamma", "0.8"}});
  pupil.Teach(0, 0, 0, 1);
  pupil.TeachEnd(1, 0, 10);
  EXPECT_THAT(pupil.Values(0)[0], Near(0.5 * 0.8 * 5));
}

TEST(WarmUp, MeasuresAnUnboundedDimensionAndLosesNoStep) {
  for (const char* length : {"2", "100"}) {
    Pupil pupil("q-learning", {"x"}, {{"warm_up", length}, {"alpha", "1"}, {"bins", "2"}});
    pupil.TeachEnd(100, 0, 5);
    pupil.TeachEnd(140, 1, 7);
    EXPECT_THAT(pupil.Values(119), ElementsAre(5, 0));
    EXPECT_THAT(pupil.Values(121), ElementsAre(0, 7));
    EXPECT_THAT(pupil->Freeze()->Model().value().low, ElementsAre(90));
  }
}

TEST(Learners, NameWhatTheyCannotTake) {
  Space image;
  for (int pixel = 0; pixel < 784; ++pixel) image.push_back({absl::StrCat("p", pixel), "", 0, 1});
  for (const char* name : {"cmac", "q-learning", "sarsa", "fql", "lwr", "fuzzy-qmap-paper"}) {
    EXPECT_THAT(ErrorOf(Make(name, image, {})), HasSubstr("784")) << name;
    EXPECT_THAT(ErrorOf(Make(name, {kLine}, {}, {"force"})), HasSubstr("unbounded")) << name;
    EXPECT_THAT(ErrorOf(Make(name, {kLine}, {{"ranges", "y=0..1"}})),
                HasSubstr("unknown dimension"));
  }
  for (const char* goal : {"somewhere", "x=nan", "x=1, x=2"}) {
    EXPECT_THAT(ErrorOf(Make("fuzzy-qmap-paper", {kLine}, {{"goal_cluster", goal}})),
                HasSubstr("goal_cluster"));
  }
}

}  // namespace
}  // namespace quarry
