#include <cmath>

#include "session/describe.h"
#include "session/evaluation.h"
#include "session/fixtures.h"
#include "session/flag_scan.h"
#include "session/lesson.h"
#include "session/outcomes.h"

namespace quarry {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string kRelay = kRelayWitnesses;
const std::string kRemoteRight = kRelay + R"(seats { key: "right" value { name: "remote" } } )";

int64_t Witnessed(Training& training, const std::string& seat, const std::string& field) {
  return Unpack<int64_t>(Must(training.Save()).state.at(LearnerPath(seat) + field).bytes)[0];
}

// A session on the client's environment that mirrors one seat of a hosted one, as `join` makes.
std::unique_ptr<Training> Mirror(const Session& game, int seat) {
  v1::SessionConfig config = Parse<v1::SessionConfig>(R"(learner { name: "witness" } seed: 7)");
  EnvironmentSpec spec = game.spec();
  spec.seats = {game.spec().seats[seat]};
  *config.mutable_client_env() = ToProto(spec);
  std::unique_ptr<Training> mirror = Must(Training::Create(config));
  v1::Begin begin;
  begin.set_copies(game.copies());
  begin.set_restart(game.config().restart());
  PackView(game.frame(), seat, *begin.mutable_view());
  Must(mirror->session().Begin(begin));
  return mirror;
}

v1::Outcome PlayThrough(Session& game, Session& mirror) {
  Must(mirror.Decide());
  Must(game.SubmitActions(1, AsBytes(mirror.record().seats[0].action.all())));
  Must(game.Step());
  v1::Outcome outcome;
  PackOutcome(game, 1, outcome);
  return outcome;
}

TEST(Session, EveryTransitionIsWhole) {
  const auto training = Train(kRelay + "copies: 21");
  Session& session = training->session();
  std::vector<int> lengths(21);
  int successes = 0;
  int failures = 0;
  for (int step = 0; step < 200; ++step) {
    const Frame before = session.frame();
    Must(session.Step());
    for (int copy = 0; copy < 21; ++copy) {
      const Transition left = session.record().At(0, copy);
      const Transition right = session.record().At(1, copy);
      ASSERT_EQ(left.before.observation[0], before.seats[0].observation[copy][0]);
      ASSERT_TRUE(left.before.mask[left.action[0]] && right.before.mask[right.action[0]]);
      ASSERT_EQ(left.after.observation[0], left.before.observation[0] + left.reward + right.reward +
                                               session.record().after.info[copy][0]);
      ASSERT_EQ(left.truncated, ++lengths[copy] == 6);
      const float next_total = session.frame().seats[0].observation[copy][0];
      ASSERT_TRUE(left.ended() ? next_total <= 1 : next_total == left.after.observation[0]);
      if (!left.ended()) continue;
      ASSERT_EQ(right.verdict, left.terminated ? Verdict::kSuccess : Verdict::kFailure);
      ++(left.terminated ? successes : failures);
      lengths[copy] = 0;
    }
  }
  EXPECT_GT(std::min(successes, failures), 0);
  EXPECT_EQ(session.steps(), 200 * 21);
  EXPECT_EQ(session.episodes(), successes + failures);
}

TEST(Session, TheScanOfFlagsFindsWhatALoopDoes) {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const int copies = 1 + random.Below(200);
    const CopyRange range{random.Below(copies) / kCopyPadding * kCopyPadding, copies};
    const double chance = random.Uniform();
    Column<uint8_t> flags(copies);
    std::vector<int> expected;
    for (int copy = 0; copy < PaddedCopies(copies); ++copy) {
      flags[copy] = random.Chance(chance);
      if (flags[copy] && copy >= range.begin && copy < range.end) expected.push_back(copy);
    }
    std::vector<int> found;
    ForFlaggedCopies(
        range, [&](int first) { return EightFlags(flags, first); },
        [&](int copy) { found.push_back(copy); });
    ASSERT_EQ(found, expected);
  }
}

TEST(Session, ALateSeatGetsItsDefaultActionAndTheRecordSaysSo) {
  const auto training = Train(kRemoteRight);
  Session& session = training->session();
  Must(session.SubmitActions(1, Floats({2})));
  Must(session.Step());
  EXPECT_EQ(session.record().At(1, 0).action[0], 2);
  EXPECT_FALSE(session.record().At(1, 0).substituted);

  ASSERT_TRUE(session.awaits_actions_from(1));
  Must(session.Step());
  EXPECT_EQ(session.record().At(1, 0).action[0], 0);
  EXPECT_TRUE(session.record().At(1, 0).substituted);
  EXPECT_FALSE(session.record().At(0, 0).substituted);
}

TEST(Session, BadActionsAreRefusedByName) {
  const auto training = Train(kRemoteRight + "copies: 2");
  Session& session = training->session();
  EXPECT_THAT(ErrorOf(session.SubmitActions(1, Floats({1}))), HasSubstr("4 bytes; expected 8"));
  EXPECT_THAT(ErrorOf(session.SubmitActions(1, Floats({1, 0.5}))),
              HasSubstr("\"add\" of copy 1 is 0.5; choose a whole number from 0 to 2"));
  EXPECT_THAT(ErrorOf(session.SubmitActions(1, Floats({NAN, 1}))), HasSubstr("is NaN"));
  EXPECT_THAT(ErrorOf(session.SubmitActions(1, "\x01\x03")), HasSubstr("copy 1 is 3"));
  EXPECT_FALSE(session.SubmitActions(0, Floats({1, 1})).ok());
  EXPECT_TRUE(session.awaits_actions_from(1));
  Must(session.SubmitActions(1, "\x01\x02"));
}

TEST(Session, OutcomesFromOutsideTeachWhatHostedOnesDo) {
  for (const std::string restart : {"RESTART_SAME_STEP", "RESTART_NEXT_STEP"}) {
    const std::string batch = "copies: 5 restart: " + restart;
    const auto hosted = Train(kRelay + batch);
    const auto game = Train(kRemoteRight + batch);
    const auto mirror = Mirror(game->session(), 1);
    for (int step = 0; step < 300; ++step) {
      Must(hosted->session().Step());
      Must(mirror->session().Conclude(PlayThrough(game->session(), mirror->session())));
    }
    EXPECT_EQ(LearnerDigest(Must(mirror->Save())), LearnerDigest(Must(hosted->Save()), "right"));
    EXPECT_EQ(mirror->session().steps(), hosted->session().steps());
    EXPECT_EQ(Witnessed(*mirror, "right", "observed"), hosted->session().steps());
    EXPECT_EQ(hosted->session().steps() == 1500, restart == "RESTART_SAME_STEP");
  }
}

TEST(Session, ARefusedOutcomeChangesNothing) {
  const auto hosted = Train(kRelay);
  const auto game = Train(kRemoteRight);
  const auto mirror = Mirror(game->session(), 1);
  for (int step = 0; step < 40; ++step) {
    Must(hosted->session().Step());
    const v1::Outcome good = PlayThrough(game->session(), mirror->session());
    const auto refusal = [&](const auto& spoil) {
      v1::Outcome bad = good;
      spoil(bad);
      return ErrorOf(mirror->session().Conclude(bad));
    };
    ASSERT_THAT(refusal([](auto& bad) { bad.set_rewards(Floats({NAN})); }),
                HasSubstr("reward is NaN"));
    ASSERT_THAT(refusal([](auto& bad) { bad.set_rewards(Floats({-3e38F})); }),
                HasSubstr("from -1e+30 to 1e+30"));
    ASSERT_THAT(refusal([](auto& bad) {
                  bad.mutable_view()->set_observations(Floats({1, kUnbounded}));
                }),
                HasSubstr("\"last\" is inf"));
    ASSERT_THAT(refusal([](auto& bad) { bad.mutable_view()->set_masks(std::string(3, 0)); }),
                HasSubstr("allows no action"));
    ASSERT_THAT(refusal([](auto& bad) { bad.set_applied_actions(Floats({7})); }),
                HasSubstr("applied action"));
    ASSERT_THAT(refusal([](auto& bad) { bad.set_truncated("\x01"), bad.clear_final_view(); }),
                HasSubstr("final_view"));
    Must(mirror->session().Conclude(good));
  }
  EXPECT_EQ(LearnerDigest(Must(mirror->Save())), LearnerDigest(Must(hosted->Save()), "right"));
}

TEST(Session, TheActionThatTheClientReallyAppliedIsTheOneRecorded) {
  const auto game = Train(kRemoteRight);
  const auto mirror = Mirror(game->session(), 1);
  v1::Outcome outcome = PlayThrough(game->session(), mirror->session());
  const float other = mirror->session().record().seats[0].action[0][0] == 1 ? 2 : 1;
  outcome.set_applied_actions(Floats({other}));
  Must(mirror->session().Conclude(outcome));
  EXPECT_THAT(mirror->session().record().At(0, 0).action, ElementsAre(other));
  EXPECT_TRUE(mirror->session().record().At(0, 0).substituted);
  EXPECT_THAT(ErrorOf(mirror->session().Conclude(outcome)), HasSubstr("no actions are awaiting"));
}

TEST(Session, UnderManualRestartAnEndedCopyWaitsForItsReset) {
  const auto training = Train(kRemoteRight + "copies: 2 restart: RESTART_MANUAL");
  Session& session = training->session();
  Must(session.Reset(Parse<v1::Reset>(R"(copies: 1 options { key: "total" value: 9 })")));
  Must(session.Step());
  ASSERT_THAT(session.ended(), ElementsAre(1));
  const float last_total = session.frame().seats[0].observation[1][0];
  Must(session.Step());
  EXPECT_EQ(session.steps(), 3);
  EXPECT_EQ(session.frame().seats[0].observation[1][0], last_total);
  EXPECT_FALSE(session.record().terminated[1]);
  EXPECT_THAT(ErrorOf(session.Reset(Parse<v1::Reset>("copies: [1, 2]"))), HasSubstr("no copy 2"));
  EXPECT_EQ(session.live_copies(), 1);
  Must(session.Reset(Parse<v1::Reset>("copies: 1")));
  EXPECT_EQ(session.live_copies(), 2);
}

TEST(Session, ALessonIsTaughtEpisodeByEpisode) {
  const auto source = Train(kRelay + "copies: 3");
  v1::Transitions recorded;
  for (int step = 0; step < 20; ++step) {
    Must(source->session().Step());
    AppendTransitions(source->session(), recorded);
  }
  const auto pupil = Train(kRelay);
  EXPECT_THAT(ErrorOf(Teach(pupil->session(), 0, recorded)), HasSubstr("of one seat"));
  recorded.mutable_seats()->RemoveLast();
  v1::Transitions spoiled = recorded;
  spoiled.mutable_seats(0)->mutable_rewards()->replace(4 * 59, 4, Floats({NAN}));
  EXPECT_THAT(ErrorOf(Teach(pupil->session(), 0, spoiled)), HasSubstr("is NaN"));

  Must(Teach(pupil->session(), 0, recorded));
  EXPECT_EQ(Witnessed(*pupil, "left", "observed"), 60);
  // Interleaved copies would break off at nearly every row.
  EXPECT_LE(Witnessed(*pupil, "left", "abandoned"), source->session().episodes() + 4);
  EXPECT_EQ(pupil->session().steps(), 0);
}

TEST(Training, ResumesExactlyFromAnyMoment) {
  const std::string config = kRelay + "copies: 3 restart: RESTART_NEXT_STEP";
  const auto unbroken = Train(config, "steps: 400");
  Must(unbroken->Run());
  const Snapshot expected = Must(unbroken->Save());

  // A time already past stops after every step, and in the middle of every check.
  auto resumed = Train(config, "steps: 400");
  for (Random random(1); !resumed->finished();) {
    for (int i = random.Below(30); i >= 0; --i) Must(resumed->Run(Training::Clock::time_point()));
    resumed = Must(Training::Restore(Must(resumed->Save())));
  }
  EXPECT_EQ(Must(resumed->Save()).state, expected.state);
  ASSERT_EQ(resumed->curve().size(), unbroken->curve().size());
  EXPECT_EQ(resumed->curve().back().DebugString(), unbroken->curve().back().DebugString());
}

TEST(Training, ChecksAndEvaluationsChangeNothing) {
  const auto unchecked = Train(kRelay + "checks: CHECKS_NONE", "steps: 300");
  const auto checked = Train(kRelay, "steps: 300");
  Must(unchecked->Run());
  Must(checked->Run(Training::Clock::time_point::max(), [&] {
    return checked->session().steps() % 97 != 0 || Evaluate(checked->session()).ok();
  }));
  EXPECT_EQ(Must(checked->Save()).state, Must(unchecked->Save()).state);
  EXPECT_EQ(checked->progress().solved_at_step(), 50);
  EXPECT_EQ(checked->progress().sustained_at_step(), 50);
  EXPECT_FALSE(unchecked->progress().has_solved_at_step());
  EXPECT_NE(checked->best(), nullptr);
}

TEST(Training, AStateThatDoesNotFitIsRefused) {
  const auto training = Train(kRelay + "copies: 2", "steps: 60");
  Must(training->Run());
  const Snapshot good = Must(training->Save());
  for (const auto& [path, array] : good.state) {
    Snapshot bad = good;
    bad.state[path].bytes += '\0';
    EXPECT_THAT(ErrorOf(Training::Restore(bad)), HasSubstr(path));
    bad.state.erase(path);
    EXPECT_THAT(ErrorOf(Training::Restore(bad)), HasSubstr(path + " is missing"));
  }
}

TEST(Evaluation, PlaysExactlyTheEpisodesAskedForOnFixedStarts) {
  const auto training = Train(kRelay);
  const auto score = [&](const std::string& config) {
    return Must(Evaluate(training->session(), Parse<v1::EvaluationConfig>(config)));
  };
  const v1::Score all = score("episodes: 250 seed: 5");
  EXPECT_EQ(all.episodes(), 250);
  EXPECT_EQ(all.success_rate(), 1);
  EXPECT_EQ(score("").DebugString(), score("").DebugString());
}

TEST(Evaluation, AnEpisodeDependsOnItsSeedAloneEvenWithScriptsInPlay) {
  const auto training = Train(R"(env: "Relay-v0" learner { name: "random" })");
  const auto total = [&](int episodes, int seed) {
    v1::EvaluationConfig config;
    config.set_episodes(episodes);
    config.set_seed(seed);
    return episodes * Must(Evaluate(training->session(), config)).mean_return();
  };
  EXPECT_NEAR(total(250, 5), total(130, 5) + total(120, 135), 1e-9);
}

TEST(Config, MistakesAreNamedWithTheChoices) {
  const auto error = [](const std::string& config, const SizeLimits& limits = {}) {
    return ErrorOf(Training::Create(Parse<v1::SessionConfig>(config), limits));
  };
  EXPECT_THAT(error(R"(env: "Relai-v0")"), HasSubstr("did you mean \"Relay-v0\""));
  EXPECT_THAT(error(R"(env: "Relay-v0" learner { name: "x" })"),
              AllOf(HasSubstr("witness"), HasSubstr("random")));
  EXPECT_THAT(error(kRelay + R"(seats { key: "middle" value {} })"), HasSubstr("left, right"));
  EXPECT_THAT(error(kRelay + "copies: -1"), HasSubstr("copies is -1; choose 1 to 65536"));
  EXPECT_THAT(error(kRelay + "step_deadline_seconds: nan"), HasSubstr("deadline is nan"));
  EXPECT_THAT(error(kRelay + "copies: 60000", {.memory_bytes = 1 << 20}),
              HasSubstr("1 MiB is allowed"));
  EXPECT_THAT(error(R"(client_env { seats { observation { low: 1 high: 0 } action {} } })"),
              HasSubstr("lower bound first"));
}

}  // namespace
}  // namespace quarry
