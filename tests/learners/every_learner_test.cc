// What every registered learner must do.
#include <cmath>

#include "envs/registry_checks.h"
#include "envs/table_task.h"
#include "learners/choice.h"

namespace quarry {
namespace {

using testing::HasSubstr;

// Four cells in a row. Stepping right from the last pays 1 and ends the episode. Stepping left from
// the first ends it with 0.6, which is best only there.
constexpr char kCorridor[] = "Corridor-v0";
constexpr int kCells = 4;
constexpr float kGamma = 0.8F;
constexpr float kBestValues[kCells] = {0.6F, kGamma* kGamma, kGamma, 1};
constexpr float kBestActions[kCells] = {0, 1, 1, 1};

TableOutcome WalkCorridor(int cell, int action) {
  const int next = cell + 2 * action - 1;
  if (next >= 0 && next < kCells) return {.state = next};
  return {.state = cell, .reward = next < 0 ? 0.6F : 1, .verdict = Verdict::kSuccess};
}

absl::StatusOr<std::unique_ptr<Environment>> CreateCorridor(const Options& options, int copies) {
  TableRules rules{
      .outcomes = [](int cell, int action) { return std::vector{WalkCorridor(cell, action)}; }};
  for (int cell = 0; cell < kCells; ++cell) rules.starts.push_back({1.0 / kCells, cell});
  return MakeTableTask({.seats = {{.observation = {{"cell", "", 0, kCells - 1, true}},
                                   .action = {Dimension::Choice("move", {"left", "right"})}}},
                        .step_limit = 20},
                       rules, copies);
}

const bool kCorridorRegistered = Environments::Add(
    {.name = kCorridor, .estimate_memory = EstimateTableTask, .create = CreateCorridor});

// Between them: unbounded dimensions, a continuous action, masks, and several seats.
const std::vector<std::string> kVariedTasks = {"CartPole-v1", "Pendulum-v1", "Taxi-v3",
                                               "PreyHunters-v0"};

class EveryLearner : public testing::TestWithParam<std::string> {
 protected:
  static const LearnerDescriptor& descriptor() { return *Must(Learners::Find(GetParam())); }

  // Null if the learner says that it does not suit the task.
  static std::unique_ptr<Session> Start(const std::string& env, int copies, uint64_t seed,
                                        const OptionValues& options = {}) {
    OptionValues short_episodes;
    if (env != kCorridor) short_episodes["max_episode_steps"] = "35";
    auto session =
        Session::Create(ConfigFor(env, GetParam(), copies, seed, short_episodes, options));
    if (absl::IsInvalidArgument(session.status()) &&
        absl::StartsWith(session.status().message(), GetParam())) {
      return nullptr;
    }
    return Must(std::move(session));
  }

  static void OnVariedTasks(const std::function<void(Session&)>& check) {
    int played = 0;
    for (const std::string& env : kVariedTasks) {
      SCOPED_TRACE(env);
      const auto session = Start(env, 3, 11);
      if (!session) continue;
      check(*session);
      ++played;
    }
    EXPECT_GT(played, 0);
  }

  static bool Takes(const std::string& option, const std::string& value) {
    return Options::Parse(descriptor().options, {{option, value}}).ok();
  }

  static std::unique_ptr<Session> StartCorridor() {
    // A goal cluster's value is no estimate of anything.
    OptionValues options = {{"gamma", absl::StrCat(kGamma)},
                            {"exploration", "epsilon-greedy"},
                            {"epsilon", "0.15"},
                            {"exploration_decay", "none"},
                            {"goal_cluster", "none"}};
    std::erase_if(options, [](const auto& option) { return !Takes(option.first, option.second); });
    return Must(Session::Create(ConfigFor(kCorridor, GetParam(), 1, 3, {}, options)));
  }

  static void ExpectBestCorridorPlay(const Policy& policy, float tolerance) {
    Random random;
    // With no discount to set, a learner sees no further than the next reward.
    const bool looks_ahead = Takes("gamma", absl::StrCat(kGamma));
    for (int cell = 0; cell < kCells; cell += looks_ahead ? 1 : kCells - 1) {
      const float observation[] = {static_cast<float>(cell)};
      float action[1], values[2];
      policy.Act({observation}, random, action);
      EXPECT_EQ(action[0], kBestActions[cell]) << "cell " << cell;
      if (policy.menu() == nullptr) continue;
      policy.Values(observation, values);
      EXPECT_NEAR(std::max(values[0], values[1]), kBestValues[cell], tolerance) << "cell " << cell;
    }
  }
};

void ExpectAllowed(const SeatSpec& seat, const Situation& situation,
                   std::span<const float> action) {
  Must(CheckInside("action", seat.action, action));
  ASSERT_TRUE(!seat.masked || Allows(situation.mask, PointIndex(seat.action, action)));
}

// In training and frozen, in every seat that learns.
void ExpectAllowedPlay(Session& session, int steps) {
  Random random;
  for (int step = 0; step < steps; ++step) {
    Must(session.Step());
    for (int seat = 0; seat < session.seat_count(); ++seat) {
      if (!session.learns(seat)) continue;
      const Transition last = session.record().At(seat, step % session.copies());
      ExpectAllowed(session.spec().seats[seat], last.before, last.action);
      if (step != 0 && step != steps - 1) continue;
      std::vector<float> action(last.action.size());
      session.Freeze(seat)->Act(last.before, random, action);
      ExpectAllowed(session.spec().seats[seat], last.before, action);
    }
  }
  StateOf(session);
}

TEST_P(EveryLearner, DescribesItself) {
  EXPECT_FALSE(descriptor().help.empty());
  for (const OptionSpec& option : descriptor().options) {
    EXPECT_FALSE(option.help.empty()) << option.name;
    EXPECT_NE(option.name, "discount");
    Must(Options::Parse(descriptor().options, {{option.name, option.default_value}}));
  }
}

TEST_P(EveryLearner, KeepsToSpacesAndMasksInEveryEnvironment) {
  for (const std::string& env : Environments::Names()) {
    SCOPED_TRACE(env);
    if (const auto session = Start(env, 3, 1)) ExpectAllowedPlay(*session, 120);
  }
}

TEST_P(EveryLearner, RunsUnderEveryOption) {
  for (const OptionValues& options : OptionVariants(descriptor().options)) {
    SCOPED_TRACE(Spelled(options));
    for (const char* env : {"MountainCar-v0", "Taxi-v3"}) {
      if (const auto session = Start(env, 2, 1, options)) ExpectAllowedPlay(*session, 40);
    }
  }
}

TEST_P(EveryLearner, DependsOnItsSeedAloneAndNotOnBeingLookedAt) {
  OnVariedTasks([](Session& session) {
    const auto watched = Start(session.config().env(), 3, 11);
    const auto other = Start(session.config().env(), 3, 12);
    for (int round = 0; round < 5; ++round) {
      watched->Freeze(0);
      StateOf(*watched);
      for (Session* each : {&session, watched.get(), other.get()}) Advance(*each, 27);
    }
    const std::string digest = Digest(StateOf(session), "seats/");
    EXPECT_EQ(Digest(StateOf(*watched), "seats/"), digest);
    EXPECT_NE(Digest(StateOf(*other), "seats/"), digest);
  });
}

TEST_P(EveryLearner, GoesOnExactlyFromAStateSavedAtAnyStep) {
  const auto check = [](Session& session) {
    for (const int gap : {0, 1, 13, 8, 40}) {
      Advance(session, gap);
      const auto loaded = Must(Loaded(session.config(), StateOf(session)));
      ASSERT_TRUE(Trajectory(*loaded, 30) == Trajectory(session, 30));
      ASSERT_EQ(Digest(StateOf(*loaded)), Digest(StateOf(session)));
    }
  };
  OnVariedTasks(check);
  for (const int copies : {1, 9}) {
    if (const auto session = Start("MountainCar-v0", copies, 2)) check(*session);
  }
}

TEST_P(EveryLearner, LeavesAFrozenPolicyAsItWas) {
  OnVariedTasks([](Session& session) {
    Advance(session, 110);
    const auto policy = session.Freeze(0);
    if (policy->menu() == nullptr) return;
    const Frame frame = session.frame();
    std::vector<float> before(policy->menu()->size()), after = before;
    policy->Values(frame.seats[0].observation[0], before);
    Advance(session, 40);
    policy->Values(frame.seats[0].observation[0], after);
    EXPECT_EQ(after, before);
    for (const Unit& unit : policy->Units()) {
      ASSERT_EQ(unit.centre.size(), session.spec().seats[0].observation.size());
      ASSERT_GE(unit.usage, 0);
    }
  });
}

TEST_P(EveryLearner, HoldsNoMoreThanItEstimated) {
  OnVariedTasks([](Session& session) {
    Advance(session, 150);
    size_t bytes = 0;
    for (const auto& [path, array] : StateOf(session)) bytes += array.bytes.size();
    EXPECT_LE(bytes, session.memory_estimate());
  });
}

TEST_P(EveryLearner, ContainsDamageToItsState) {
  const auto session = Start("CartPole-v1", 3, 5);
  ASSERT_NE(session, nullptr);
  for (const int steps : {8, 110}) {
    Advance(*session, steps);
    ExpectDamageIsContained(*session, "seats/agent/learner/");
  }
}

TEST_P(EveryLearner, StaysFiniteOnObservationsFarOutOfBounds) {
  for (const char* env : {"MountainCar-v0", "CartPole-v1", "FrozenLake-v1"}) {
    SCOPED_TRACE(env);
    const auto session = Start(env, 1, 5);
    if (!session) continue;
    const SeatSpec& seat = session->spec().seats[0];
    Learner& learner = *session->learner(0);
    Random random;
    for (const float wild : {1e6F, -1e6F, 3e38F, -3e38F}) {
      Advance(*session, 100);
      const std::vector<float> observation(seat.observation.size(), wild);
      float action[1];
      learner.Abandon(0);
      learner.Act(0, {observation}, random, action);
      ExpectAllowed(seat, {}, action);
      learner.Observe(0, {.before = {observation}, .action = action, .after = {observation}});
      learner.Plan();
      learner.Abandon(0);
      learner.Freeze()->Act({observation}, random, action);
      ExpectAllowed(seat, {}, action);
    }
    ExpectAllowedPlay(*session, 100);
  }
}

TEST_P(EveryLearner, StaysSteadyWhenManyCopiesMoveInStep) {
  const auto session = Must(Session::Create(ConfigFor("MountainCar-v0", GetParam(), 256, 5)));
  Advance(*session, 60);
  const auto policy = session->Freeze(0);
  if (policy->menu() == nullptr) return;
  float values[3];
  policy->Values(session->frame().seats[0].observation[0], values);
  // Each step pays -1, and no default discount is above 0.999.
  EXPECT_THAT(values, testing::Each(testing::FloatNear(0, 1000)));
}

TEST_P(EveryLearner, RefusesBadOptionsByName) {
  for (const OptionValues& options : BadOptions(descriptor().options)) {
    EXPECT_THAT(ErrorOf(Session::Create(ConfigFor(kCorridor, GetParam(), 1, 0, {}, options))),
                HasSubstr(options.begin()->first))
        << Spelled(options);
  }
}

TEST_P(EveryLearner, LearnsTheCorridorsBestValues) {
  const auto session = StartCorridor();
  Advance(*session, 12'000);
  ExpectBestCorridorPlay(*session->Freeze(0), 0.1F);
}

TEST_P(EveryLearner, LearnsTheCorridorFromTaughtStepsAlone) {
  const auto session = StartCorridor();
  Learner& learner = *session->learner(0);
  Random random(9);
  for (int step = 0; step < 6000; ++step) {
    const int cell = random.Below(kCells), move = random.Below(2);
    const TableOutcome outcome = WalkCorridor(cell, move);
    const float before[] = {static_cast<float>(cell)}, action[] = {static_cast<float>(move)},
                after[] = {static_cast<float>(outcome.state)};
    learner.Observe(0, {.before = {before},
                        .action = action,
                        .reward = outcome.reward,
                        .after = {after},
                        .terminated = outcome.verdict != Verdict::kUnknown,
                        .verdict = outcome.verdict});
    learner.Plan();
    learner.Abandon(0);
  }
  // fuzzy-qmap weighs poor steps down and takes no maximum, so it partly keeps random play's
  // values.
  ExpectBestCorridorPlay(*learner.Freeze(), GetParam() == "fuzzy-qmap" ? 0.15F : 0.1F);
}

INSTANTIATE_TEST_SUITE_P(, EveryLearner, testing::ValuesIn(Learners::Names()), NameForTest);

}  // namespace
}  // namespace quarry
