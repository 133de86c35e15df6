// Each update rule against values worked out by hand, and the teams that the rules add up to.
#include <set>

#include "core/learner.h"
#include "learners/qsom/lattice.h"
#include "learners/qsom/qcon_kernels.h"
#include "learners/qsom/qsom_kernels.h"
#include "session/evaluation.h"
#include "support/status.h"

namespace quarry::hunt::learners_test {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using Row = std::vector<float>;

auto Near(float value) { return FloatNear(value, 1e-5F); }

// One number from 0 to 1, then `blocks` more that are interchangeable. Two actions.
SeatSpec UnitSeat(int blocks) {
  SeatSpec seat = {.action = {Dimension::Choice("move", {"left", "right"})}};
  for (int i = 0; i <= blocks; ++i) seat.observation.push_back({absl::StrCat("x", i), "", 0, 1});
  if (blocks > 0) seat.groups = {{1, 1, blocks}};
  return seat;
}

absl::StatusOr<std::unique_ptr<Learner>> Make(const std::string& name, const SeatSpec& seat,
                                              OptionValues given, uint64_t seed = 1) {
  const LearnerDescriptor& descriptor = *Must(Learners::Find(name));
  // Rates stay as they are set, and nothing is replayed, unless a test says otherwise.
  if (name != "qsom-paper") given.insert({{"replay", "0"}, {"settling_steps", "1000000000000"}});
  const LearnerSetup setup = {seat, Must(Options::Parse(descriptor.options, given)), Random(seed)};
  QUARRY_ASSIGN_OR_RETURN(std::unique_ptr<Learner> learner, descriptor.create(setup));
  learner->SetCopies(1);
  return learner;
}

// An empty `after` ends the episode.
void Show(Learner& learner, const Row& before, float action, float reward, const Row& after = {},
          const std::vector<uint8_t>& mask_after = {}) {
  learner.Observe(0, {.before = {before},
                      .action = {&action, 1},
                      .reward = reward,
                      .after = {after.empty() ? before : after, mask_after},
                      .terminated = after.empty()});
  learner.Plan();
}

Row ValuesAt(const Learner& learner, const Row& observation) {
  Row values(2);
  learner.Freeze()->Values(observation, values);
  return values;
}

TEST(QsomRule, OneNeuronMovesItsPrototypeConstantAndSlope) {
  const auto learner = Must(Make("qsom", UnitSeat(0),
                                 {{"size", "1"},
                                  {"coarse_size", "0"},
                                  {"eta", "1"},
                                  {"eta_final", "1"},
                                  {"alpha", "0.2"},
                                  {"slopes", "4"},
                                  {"spill", "0.25"},
                                  {"initial_value", "1"},
                                  {"gamma", "0.5"}}));
  // No error, so this only brings the prototype to 0.25.
  Show(*learner, {0.25}, 0, 1);
  EXPECT_THAT(learner->Freeze()->Units()[0].centre, ElementsAre(Near(0.25)));
  // The error is 2.5 + 0.5 * 1 - 1 = 2. The constant gains 0.2 * 2, and the slope, whose rate is
  // 0.2 * 4 / 2, gains 0.4 * 2 * (0.75 - 0.25). The other action gets a quarter of each.
  Show(*learner, {0.75}, 1, 2.5, {0.5});
  EXPECT_THAT(ValuesAt(*learner, {0.75}), ElementsAre(Near(1.1), Near(1.4)));
  EXPECT_THAT(ValuesAt(*learner, {0.25}), ElementsAre(Near(1.05), Near(1.2)));
}

TEST(QsomRule, SlopesOnTheOtherBlocksAreLearnedAndNothingOvershoots) {
  const auto learner = Must(Make("qsom", UnitSeat(2),
                                 {{"size", "1"},
                                  {"coarse_size", "0"},
                                  {"alpha", "0.5"},
                                  {"slopes", "0"},
                                  {"context", "0.25"},
                                  {"spill", "0"},
                                  {"initial_value", "0"}}));
  // Each module has the inputs 1 and 0.5 at rates 0.5 and 2, so a full step would remove the error
  // twice over. Half a step adds 2 * 0.25 to the constant and 2 * 0.5 to the slope.
  Show(*learner, {0, 1, 1}, 1, 1);
  EXPECT_THAT(ValuesAt(*learner, {0, 1, 1}), ElementsAre(0, Near(1)));
  EXPECT_THAT(ValuesAt(*learner, {0, 0.5, 0}), ElementsAre(0, Near(0.25)));
}

TEST(QsomRule, NeighboursShareInACorrection) {
  const auto learner = Must(Make("qsom", UnitSeat(0),
                                 {{"size", "2"},
                                  {"coarse_size", "0"},
                                  {"eta", "1e-6"},
                                  {"alpha", "0.5"},
                                  {"slopes", "0"},
                                  {"spill", "0"},
                                  {"initial_value", "0"},
                                  {"sharing_sigma", "1"},
                                  {"sharing_steps", "2"}}));
  const std::vector<Unit> units = learner->Freeze()->Units();
  Show(*learner, units[0].centre, 0, 1);
  // (15/16)^8 and (14/16)^8 of the winner's 0.5, and half of that as sharing fades.
  EXPECT_THAT(ValuesAt(*learner, units[0].centre)[0], Near(0.5));
  EXPECT_THAT(ValuesAt(*learner, units[1].centre)[0], Near(0.25 * 0.596719));
  EXPECT_THAT(ValuesAt(*learner, units[3].centre)[0], Near(0.25 * 0.343609));
}

TEST(QsomRule, AHexagonalLatticeHasSixNearestNeighbours) {
  for (const auto& [arrangement, expected] : {std::pair{"square", 5}, {"hexagonal", 7}}) {
    const Lattice lattice(5,
                          Must(Options::Parse(Lattice::Declare(), {{"arrangement", arrangement}})));
    int count = 0;
    lattice.ForNeighbourhood(12, 0.5, [&](int, float) { ++count; });
    EXPECT_EQ(count, expected);
  }
}

TEST(QsomRule, TheVectorSearchFindsTheNearestPrototypes) {
  Random random(5);
  for (int trial = 0; trial < 200; ++trial) {
    const int width = 1 + random.Below(5);
    const int shared = random.Below(width + 1);
    const int count = 1 + random.Below(5);
    Row points(static_cast<size_t>(count) * width);
    for (int i = 0; i < count * width; ++i) {
      points[i] = i >= width && i % width < shared ? points[i % width] : random.Uniform();
    }
    Centres centres(width);
    centres.Grow(1 + random.Below(300));
    for (int i = 0; i < centres.size() * width; ++i)
      centres.at(i / width, i % width) = random.Uniform();
    std::vector<int32_t> winners(count);
    qsom::FindWinners(centres, points.data(), count, width, shared, winners.data());
    Row distances(centres.blocks() * Centres::kBlock);
    for (int i = 0; i < count; ++i) {
      centres.SquaredDistances(std::span(points).subspan(i * width, width), distances);
      ASSERT_LE(distances[winners[i]], std::ranges::min(distances) * 1.0001F);
    }
  }
}

TEST(QsomRule, TheOrderOfInterchangeableBlocksDoesNotMatter) {
  Random random(2);
  const auto draw = [&] { return static_cast<float>(random.Uniform()); };
  for (const char* name : {"qsom", "modular-q", "qcon"}) {
    const auto learner = Must(Make(name, UnitSeat(3), {}));
    for (int i = 0; i < 300; ++i) Show(*learner, {draw(), draw(), draw(), draw()}, i % 2, draw());
    const Row values = ValuesAt(*learner, {0.3, 0.1, 0.5, 0.9});
    EXPECT_THAT(ValuesAt(*learner, {0.3, 0.9, 0.1, 0.5}),
                ElementsAre(Near(values[0]), Near(values[1])));
    EXPECT_NE(ValuesAt(*learner, {0.9, 0.3, 0.1, 0.5}), values);
  }
}

TEST(PaperQsomRule, TheWinnerMovesTowardsStateActionAndImmediateReward) {
  const auto learner =
      Must(Make("qsom-paper", UnitSeat(0),
                {{"size", "1"}, {"eta", "1"}, {"eta_final", "0.25"}, {"ordering_steps", "1"}}));
  Show(*learner, {0.2}, 1, 4, {0.9});
  Show(*learner, {0.6}, 0, 8, {0.9});
  State state;
  learner->Archive(StateArchive::Saving(state));
  const auto stored = [&](const char* name) {
    float value = 0;
    StateArchive::Loading(state).Value(name, value);
    return value;
  };
  EXPECT_THAT((Row{stored("states"), stored("actions"), stored("rewards")}),
              ElementsAre(Near(0.3), Near(0.75), Near(5)));
  Random random;
  float action = 0;
  learner->Freeze()->Act({Row{0.5}}, random, {&action, 1});
  EXPECT_EQ(action, 1);
}

TEST(ModularQRule, ModulesShareOneErrorAndTheMaskLimitsTheTarget) {
  SeatSpec seat = UnitSeat(2);
  seat.masked = true;
  const auto learner = Must(Make("modular-q", seat,
                                 {{"bins", "1"},
                                  {"group_bins", "3"},
                                  {"alpha", "0.2"},
                                  {"spill", "0.5"},
                                  {"initial_value", "1"},
                                  {"gamma", "0.5"}}));
  // The error is 1. Each of two entries has had half a use, so its rate is 0.2 + 0.3 / 1.5.
  Show(*learner, {0, 0, 0.5}, 0, 2);
  EXPECT_THAT(ValuesAt(*learner, {0, 0, 0.5}), ElementsAre(Near(1.4), Near(1.1)));
  EXPECT_THAT(ValuesAt(*learner, {0, 0, 1}), ElementsAre(Near(1.2), Near(1.05)));
  // The error is 0.5 * 1.1 - 1, and one entry has had a whole use: 0.2 + 0.3 / 2.
  Show(*learner, {0, 1, 1}, 1, 0, {0, 0, 0.5}, {0, 1});
  EXPECT_THAT(ValuesAt(*learner, {0, 1, 1}), ElementsAre(Near(0.955), Near(0.8425)));
}

TEST(ModularQRule, AHugeTableIsRefused) {
  EXPECT_THAT(ErrorOf(Make("modular-q", UnitSeat(2), {{"bins", "9999"}, {"group_bins", "9999"}})),
              HasSubstr("lower bins"));
}

// The values that two steps from state 0 and state 1 can leave, with the one stretch of replay that
// then falls due. Every rate is 0.5.
std::set<Row> AfterReplay(float first_reward, const Row& after_first) {
  std::set<Row> results;
  for (int seed = 0; seed < 20; ++seed) {
    const auto learner = Must(Make("modular-q", UnitSeat(0),
                                   {{"bins", "2"},
                                    {"alpha", "0.5"},
                                    {"spill", "0"},
                                    {"initial_value", "0"},
                                    {"gamma", "0.5"},
                                    {"lambda", "0.5"},
                                    {"replay", "5.2"}},
                                   seed));
    Show(*learner, {0}, 0, first_reward, after_first);
    Show(*learner, {1}, 0, 8);
    results.insert({ValuesAt(*learner, {0})[0], ValuesAt(*learner, {1})[0]});
  }
  return results;
}

TEST(ReplayRule, AnErrorIsCarriedBackThroughItsEpisode) {
  // From the first step, the only error is 0.5 * 4. From the second, they are 8 - 4 and then
  // 0.5 * (4 + 0.5 * 4).
  EXPECT_THAT(AfterReplay(0, {1}), ElementsAre(Row{1, 4}, Row{1.5, 6}));
}

TEST(ReplayRule, AStretchRunsOnIntoTheEpisodeBeforeAndCarriesNoErrorThere) {
  EXPECT_THAT(AfterReplay(4, {}), ElementsAre(Row{3, 4}, Row{3, 6}));
}

TEST(QconRule, OnlyActiveUnitsClimb) {
  constexpr int kHidden = qcon::kHiddenPadding;
  Row network(3 * kHidden);
  const auto unit = [&](int i) {
    return Row{network[i], network[kHidden + i], network[2 * kHidden + i]};
  };
  network[0] = 1, network[kHidden] = 0.5, network[2 * kHidden] = 3;
  network[1] = 1, network[kHidden + 1] = -1, network[2 * kHidden + 1] = 5;
  const Row inputs = {1, 2};
  EXPECT_EQ(qcon::Forward(network.data(), kHidden, inputs), 6);
  qcon::Climb(network.data(), kHidden, inputs, 0.1, 0.25);
  EXPECT_THAT(unit(0), ElementsAre(Near(1.3), Near(1.1), Near(3.5)));
  EXPECT_THAT(unit(1), ElementsAre(1, -1, 5));
}

TEST(QconRule, ErrorsAreClippedAtOne) {
  const auto after_reward = [](float reward) {
    const auto learner = Must(Make("qcon", UnitSeat(0), {{"initial_value", "0"}}));
    Show(*learner, {0.5}, 0, reward);
    return ValuesAt(*learner, {0.5})[0];
  };
  EXPECT_GT(after_reward(1), 0);
  EXPECT_THAT(after_reward(0.5), Near(after_reward(1) / 2));
  EXPECT_EQ(after_reward(100), after_reward(1));
}

v1::Score Train(const OptionValues& env_options, const std::string& learner, int steps) {
  v1::SessionConfig config;
  config.set_env("PreyHunters-v0");
  config.set_seed(42);
  config.mutable_env_options()->insert(env_options.begin(), env_options.end());
  config.mutable_learner()->set_name(learner);
  const auto session = Must(Session::Create(config));
  while (session->steps() < steps) Must(session->Step());
  return Must(Evaluate(*session));
}

TEST(HuntLearning, QsomCatchesTheFleeingPrey) {
  const v1::Score score = Train({}, "qsom", 15'000);
  EXPECT_GE(score.success_rate(), 0.95);
  EXPECT_LE(score.mean_success_length(), 40);
}

TEST(HuntLearning, TheBaselinesLearnASmallBoardAndThePapersRuleDoesNot) {
  const auto captures = [](const char* learner) {
    return Train({{"size", "7"}}, learner, 8000).success_rate();
  };
  EXPECT_GE(captures("modular-q"), 0.85);
  EXPECT_GE(captures("qcon"), 0.85);
  EXPECT_LE(captures("qsom-paper"), 0.05);
}

}  // namespace
}  // namespace quarry::hunt::learners_test
