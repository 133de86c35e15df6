#include <future>

#include "session/fixtures.h"
#include "session/live/live_session.h"
#include "session/outcomes.h"

namespace quarry {
namespace {

using ::testing::HasSubstr;
using namespace std::chrono_literals;

// A reply that a test can wait for.
template <typename T>
class Awaited {
 public:
  auto reply() {
    return
        [promise = promise_](absl::StatusOr<T> result) { promise->set_value(std::move(result)); };
  }
  bool ready() const { return future_.wait_for(0s) == std::future_status::ready; }
  absl::StatusOr<T> Get() {
    if (future_.wait_for(60s) != std::future_status::ready) throw std::runtime_error("no reply");
    return future_.get();
  }

 private:
  std::shared_ptr<std::promise<absl::StatusOr<T>>> promise_ =
      std::make_shared<std::promise<absl::StatusOr<T>>>();
  std::future<absl::StatusOr<T>> future_ = promise_->get_future();
};

template <typename Message>
absl::StatusOr<std::shared_ptr<const Message>> Pull(Feed<Message>& feed) {
  Awaited<std::shared_ptr<const Message>> next;
  feed.Next(next.reply());
  return next.Get();
}

Snapshot SnapshotOf(LiveSession& session) {
  Awaited<LiveSession::Saved> saved;
  session.Save(saved.reply());
  return *Must(saved.Get()).latest;
}

v1::Progress AwaitEnd(LiveSession& session) {
  const auto feed = session.WatchMetrics({});
  v1::Progress progress;
  while (const auto report = Must(Pull(*feed))) progress = report->progress();
  feed->Close();
  return progress;
}

class SeatClient {
 public:
  SeatClient(LiveSession& session, const std::string& seat, char id) : session_(session) {
    join_.mutable_join()->add_seats(seat);
    join_.mutable_join()->set_player_id(std::string(16, id));
  }

  absl::StatusOr<v1::PlaySeatResponse> Join() {
    link_ = session_.LinkSeat();
    Send(join_);
    return Receive();
  }
  void Drop() { link_->Drop(); }

  void Start(const std::string& request) {
    request_ = Parse<v1::PlaySeatRequest>(request);
    request_.set_sequence(++sequence_);
    Repeat();
  }
  void StartAct(int64_t step, int action) {
    Start(absl::StrCat("act { step_number: ", step, R"( actions: "\00)", action, R"(" })"));
  }
  void Repeat() { Send(request_); }
  bool answered() const { return response_.ready(); }
  absl::StatusOr<v1::PlaySeatResponse> Receive() {
    QUARRY_ASSIGN_OR_RETURN(const auto response, response_.Get());
    return *response;
  }

 private:
  void Send(const v1::PlaySeatRequest& request) {
    response_ = {};
    link_->Send(request, response_.reply());
  }

  LiveSession& session_;
  std::shared_ptr<SeatLink> link_;
  v1::PlaySeatRequest join_, request_;
  int64_t sequence_ = 0;
  Awaited<std::shared_ptr<const v1::PlaySeatResponse>> response_;
};

class Live : public ::testing::Test {
 protected:
  Live() { hosting_.scheduler = &scheduler_; }
  ~Live() override { scheduler_.Stop(); }

  std::shared_ptr<LiveSession> Start(const std::string& config, const std::string& target = "",
                                     bool paused = false) {
    return LiveSession::Start("test", Train(config, target), paused, hosting_);
  }
  static void Resume(LiveSession& session) {
    session.Resume(std::nullopt, [](const absl::Status&) {});
  }

  Hosting hosting_;
  Scheduler scheduler_{3};
};

TEST_F(Live, EveryLearnerEndsAsItWouldAloneWhateverGoesOnAroundIt) {
  std::map<std::string, std::shared_ptr<LiveSession>> sessions;
  for (const std::string& learner : Learners::Names()) {
    const std::string config = absl::StrCat(
        R"(env: "MountainCar-v0" checks: CHECKS_NONE learner { name: ")", learner, R"(" })");
    if (Training::Create(Parse<v1::SessionConfig>(config)).ok())
      sessions[config] = Start(config, "steps: 300");
  }
  ASSERT_GE(sessions.size(), 8);
  for (const auto& [config, session] : sessions) {
    Awaited<v1::Score> score;
    session->Evaluate(
        Parse<v1::EvaluationConfig>("episodes: 2"), [] { return false; }, score.reply());
    session->Pause([](const absl::Status&) {});
    SnapshotOf(*session);
    Resume(*session);
    EXPECT_EQ(Must(score.Get()).episodes(), 2);
  }
  for (const auto& [config, session] : sessions) {
    EXPECT_EQ(AwaitEnd(*session).state(), v1::Progress::STATE_FINISHED);
    const auto alone = Train(config, "steps: 300");
    Must(alone->Run());
    EXPECT_EQ(Digest(SnapshotOf(*session).state), Digest(Must(alone->Save()).state)) << config;
  }
  EXPECT_EQ(hosting_.counters.steps, 300 * sessions.size());
}

TEST_F(Live, ALargeBatchSharedBetweenThreadsStepsAsOnOne) {
  for (const std::string restart : {"RESTART_SAME_STEP", "RESTART_NEXT_STEP"}) {
    const std::string config =
        R"(env: "CartPole-v1" learner { name: "random" } copies: 20001 checks: CHECKS_NONE restart: )" +
        restart;
    const auto session = Start(config, "steps: 300000");
    AwaitEnd(*session);
    const auto alone = Train(config, "steps: 300000");
    Must(alone->Run());
    EXPECT_GT(alone->session().episodes(), 1000);
    EXPECT_EQ(Digest(SnapshotOf(*session).state), Digest(Must(alone->Save()).state)) << restart;
  }
}

TEST_F(Live, AWatcherGetsEveryTransitionOnceAndInOrderAcrossLostLinks) {
  hosting_.transition_log_bytes = 600 << 10;
  const std::string config =
      std::string(kRelayWitnesses) + "copies: 7 restart: RESTART_NEXT_STEP checks: CHECKS_NONE";
  const auto session = Start(config, "steps: 40000", true);
  auto feed = session->WatchTransitions({});
  v1::WatchTransitionsRequest resume;
  resume.set_epoch(Must(Pull(*feed))->epoch());
  Resume(*session);
  std::string copies, rewards;
  while (const auto response = Must(Pull(*feed))) {
    copies += response->transitions().copies();
    rewards += response->transitions().seats(1).rewards();
    resume.set_from_step_number(response->next_step_number());
    // One more response is sent, and lost with the link.
    Must(Pull(*feed));
    feed->Close();
    feed = session->WatchTransitions(resume);
    Must(Pull(*feed));
  }
  feed->Close();

  const auto alone = Train(config, "steps: 40000");
  v1::Transitions expected;
  Must(alone->Run(Training::Clock::time_point::max(),
                  [&] { return AppendTransitions(alone->session(), expected), true; }));
  EXPECT_EQ(expected.count(), alone->session().steps());
  EXPECT_TRUE(copies == expected.copies() && rewards == expected.seats(1).rewards());
  resume.set_from_step_number(0);
  EXPECT_EQ(Pull(*session->WatchTransitions(resume)).status().code(),
            absl::StatusCode::kOutOfRange);
}

TEST_F(Live, AStalledWatcherIsCutOffAndASampledOneIsToldWhatItSkipped) {
  hosting_.transition_log_bytes = 300 << 10;
  hosting_.stall_limit = 20ms;
  const auto session =
      Start(std::string(kRelayWitnesses) + "checks: CHECKS_NONE", "steps: 30000", true);
  const auto stalled = session->WatchTransitions({});
  const auto sampled =
      session->WatchTransitions(Parse<v1::WatchTransitionsRequest>("sampled: true"));
  Resume(*session);
  EXPECT_EQ(AwaitEnd(*session).steps(), 30000);
  EXPECT_THAT(ErrorOf(Pull(*stalled)), HasSubstr("cut off before step 0"));
  int64_t seen = 0;
  int64_t skipped = 0;
  while (const auto response = Must(Pull(*sampled))) {
    seen += response->transitions().count();
    skipped += response->skipped_steps();
  }
  EXPECT_GT(std::min(seen, skipped), 0);
  EXPECT_EQ(seen + skipped, 30000);
}

TEST_F(Live, ALearnerThatStopsBeingFiniteFailsItsSessionAndIsNotSaved) {
  const auto session = Start(
      R"(env: "Relay-v0" learner { name: "witness" options { key: "diverges" value: "true" } })");
  const v1::Progress progress = AwaitEnd(*session);
  EXPECT_EQ(progress.state(), v1::Progress::STATE_FAILED);
  EXPECT_THAT(progress.error(), HasSubstr("weight holds a value that is not finite"));
  EXPECT_ANY_THROW(SnapshotOf(*session));
}

TEST_F(Live, AGameWaitsForItsSeatsAndNoStepIsLostOrAppliedTwice) {
  const auto session = Start(R"(env: "Relay-v0")");
  SeatClient left(*session, "left", 'a'), right(*session, "right", 'b');
  Must(left.Join());
  EXPECT_THAT(ErrorOf(SeatClient(*session, "left", 'c').Join()), HasSubstr("left is taken"));
  EXPECT_THAT(ErrorOf(SeatClient(*session, "up", 'c').Join()), HasSubstr("left, right"));
  left.StartAct(0, 2);
  EXPECT_EQ(SnapshotOf(*session).record.progress().state(), v1::Progress::STATE_WAITING);

  left.Drop();
  EXPECT_FALSE(left.Receive().ok());
  Must(right.Join());
  right.StartAct(0, 1);
  EXPECT_EQ(Must(right.Receive()).step_number(), 1);
  right.StartAct(1, 2);
  EXPECT_TRUE(Must(left.Join()).joined().resumed());
  for (int repeat = 0; repeat < 2; ++repeat) {
    left.Repeat();
    EXPECT_EQ(Must(left.Receive()).outcomes(0).rewards(), Floats({2}));
  }
  EXPECT_EQ(session->progress().steps(), 1);
  left.Start("reset {}");
  EXPECT_THAT(Must(left.Receive()).refusal().message(), HasSubstr("other clients"));
  EXPECT_FALSE(right.answered());
  left.StartAct(1, 0);
  EXPECT_EQ(Must(right.Receive()).step_number(), 2);
  Must(left.Receive());
}

TEST_F(Live, ALateActionIsNeverAppliedToALaterStep) {
  const auto session = Start(R"(env: "Relay-v0" step_deadline_seconds: 0.002)", "steps: 5");
  SeatClient left(*session, "left", 'a'), right(*session, "right", 'b');
  Must(left.Join());
  left.StartAct(0, 1);
  Must(right.Join());
  EXPECT_EQ(Must(left.Receive()).outcomes(0).rewards(), Floats({1}));
  const v1::Progress progress = AwaitEnd(*session);
  EXPECT_EQ(progress.seats(0).missed_deadlines(), 4);
  EXPECT_EQ(progress.seats(1).missed_deadlines(), 5);
  right.StartAct(0, 2);
  const v1::PlaySeatResponse late = Must(right.Receive());
  EXPECT_THAT(late.refusal().message(), HasSubstr("step 0 is stale"));
  EXPECT_EQ(late.step_number(), 5);
  EXPECT_EQ(late.views_size(), 1);
}

TEST_F(Live, AVanishedClientKeepsItsSeatUntilItsLeaseEnds) {
  hosting_.lease = 10ms;
  Awaited<bool> deserted;
  hosting_.on_deserted = [reply = deserted.reply()](LiveSession&) { reply(true); };
  const auto session = Start(R"(env: "Relay-v0")");
  SeatClient left(*session, "left", 'a');
  Must(left.Join());
  left.Drop();
  Must(deserted.Get());
  EXPECT_FALSE(session->progress().seats(0).taken());
  EXPECT_FALSE(Must(left.Join()).joined().resumed());
}

TEST_F(Live, RemoteSeatsPlayAnEvaluationAndGoOnWhereTheyStood) {
  const auto session =
      Start(std::string(kRelayWitnesses) + R"(seats { key: "right" value { name: "remote" } })");
  SeatClient right(*session, "right", 'a');
  const v1::PlaySeatResponse before = Must(right.Join());
  const State state = SnapshotOf(*session).state;
  Awaited<v1::Score> score;
  session->Evaluate(
      Parse<v1::EvaluationConfig>("episodes: 3"), [] { return false; }, score.reply());
  SnapshotOf(*session);

  v1::PlaySeatResponse response = before;
  int outcomes = 0;
  do {
    right.StartAct(response.step_number(), 1);
    response = Must(right.Receive());
    outcomes += response.outcomes_size();
  } while (response.evaluating());
  EXPECT_NEAR(3 * Must(score.Get()).mean_length(), outcomes, 1e-9);
  EXPECT_EQ(response.step_number(), 0);
  EXPECT_EQ(response.views(0).observations(), before.views(0).observations());
  for (const auto& [path, array] : SnapshotOf(*session).state)
    EXPECT_EQ(array, state.at(path)) << path;
}

}  // namespace
}  // namespace quarry
