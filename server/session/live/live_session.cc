#include "session/live/live_session.h"

#include "session/describe.h"
#include "session/live/environment_desk.h"
#include "session/live/seat_desk.h"
#include "session/live/session_runner.h"
#include "session/live/strand.h"
#include "session/prediction.h"
#include "session/slice_clock.h"
#include "session/stored/crash_blame.h"

namespace quarry {
namespace {

// Predictions of up to this many bytes are made on the session's turn, and larger ones beside it.
constexpr size_t kBriefPredictionBytes = 4096;

uint64_t NewStreamId() {
  static std::atomic<uint64_t> last{0};
  return ++last;
}

}  // namespace

// Runs `event` and settles what follows from it. Only on the strand.
template <typename Event>
void LiveSession::Turn(const Event& event) {
  const CrashBlame blame(name_);
  event();
  EndTurn();
}

void LiveSession::EndTurn() {
  const SessionRunner::Wants wants = runner_->Settle();
  if (wants.report_stopped && hosting_.on_stopped) hosting_.on_stopped(*this);
  if (wants.report_deserted && hosting_.on_deserted) hosting_.on_deserted(*this);
  if (wants.report_resized && hosting_.on_resized) hosting_.on_resized(*this);
  runner_->outbox().Deliver();

  if (wants.slice && !std::exchange(slice_posted_, true)) {
    hosting_.scheduler->PostBackground([self = shared_from_this()] {
      self->RunNow([&session = *self] {
        session.slice_posted_ = false;
        session.runner_->RunSlice();
      });
    });
  }
  if (wants.wake < wake_posted_) {
    wake_posted_ = wants.wake;
    hosting_.scheduler->PostAt(wants.wake, [weak = weak_from_this(), when = wants.wake] {
      const std::shared_ptr<LiveSession> self = weak.lock();
      if (self == nullptr) return;
      self->RunNow([&session = *self, when] {
        if (session.wake_posted_ == when)
          session.wake_posted_ = Scheduler::Clock::time_point::max();
      });
    });
  }
}

template <typename Event>
void LiveSession::RunNow(Event event) {
  const std::shared_ptr<LiveSession> self = shared_from_this();
  strand_->Dispatch([self, event = std::move(event)] { self->Turn(event); });
}

template <typename Event>
void LiveSession::RunSoon(Event event) {
  strand_->Post([self = shared_from_this(), event = std::move(event)] { self->Turn(event); });
}

// Replies with what `answer` returns on the session's turn.
template <typename Callback, typename Answer>
void LiveSession::Ask(Callback reply, Answer answer) {
  RunSoon([this, reply = std::move(reply), answer = std::move(answer)] {
    Callback taken = reply;
    runner_->outbox().Send(taken, answer());
  });
}

template <typename Readers>
class LiveSession::ReaderFeed final : public Feed<typename Readers::Message> {
 public:
  template <typename Request>
  ReaderFeed(LiveSession& session, Readers& readers, const Request& request)
      : session_(session.shared_from_this()), readers_(readers) {
    session.RunSoon([&readers, id = id_, request] { readers.Open(id, request); });
  }

  void Next(typename Readers::NextReply reply) override {
    session_->RunSoon([&readers = readers_, id = id_, reply] { readers.Next(id, reply); });
  }

  void Close() override {
    session_->RunSoon([&readers = readers_, id = id_] { readers.Close(id); });
  }

 private:
  const std::shared_ptr<LiveSession> session_;
  Readers& readers_;
  const uint64_t id_ = NewStreamId();
};

template <typename SomeDesk>
class LiveSession::DeskLink final
    : public Link<typename SomeDesk::Request, typename SomeDesk::Response> {
 public:
  using Answer = Reply<std::shared_ptr<const typename SomeDesk::Response>>;

  explicit DeskLink(LiveSession& session)
      : session_(session.shared_from_this()),
        desk_(dynamic_cast<SomeDesk*>(session.runner_->desk())) {}

  void Send(const typename SomeDesk::Request& request, Answer answer) override {
    auto receive = [session = session_.get(), desk = desk_, id = id_, &request,
                    answer = std::move(answer)] {
      SessionRunner& runner = *session->runner_;
      runner.NoteVisitor();
      absl::Status open = runner.CheckOpen();
      if (desk == nullptr) {
        open.Update(FailedPrecondition("session ", session->name_,
                                       " cannot be joined this way: ", SomeDesk::kMisfit));
      }
      Answer taken = answer;
      open.ok() ? desk->Receive(id, request, std::move(taken)) : runner.outbox().Send(taken, open);
    };
    session_->runner_->steps_are_brief() ? session_->RunNow(std::move(receive))
                                         : session_->RunSoon(std::move(receive));
  }

  void Drop() override {
    if (desk_ != nullptr) session_->RunSoon([desk = desk_, id = id_] { desk->Drop(id); });
  }

 private:
  const std::shared_ptr<LiveSession> session_;
  SomeDesk* const desk_;
  const uint64_t id_ = NewStreamId();
};

LiveSession::LiveSession(std::string name, std::unique_ptr<Training> training, bool paused,
                         Hosting& hosting)
    : name_(std::move(name)),
      hosting_(hosting),
      strand_(std::make_shared<Strand>(*hosting.scheduler)),
      runner_(std::make_unique<SessionRunner>(name_, std::move(training), paused, hosting)) {}

LiveSession::~LiveSession() = default;

std::shared_ptr<LiveSession> LiveSession::Start(std::string name,
                                                std::unique_ptr<Training> training, bool paused,
                                                Hosting& hosting) {
  std::shared_ptr<LiveSession> session(
      new LiveSession(std::move(name), std::move(training), paused, hosting));
  session->RunNow([] {});
  return session;
}

size_t LiveSession::memory_estimate() const { return runner_->memory_estimate(); }
v1::Session LiveSession::Describe() const { return runner_->Describe(); }
v1::Progress LiveSession::progress() const { return runner_->progress(); }
uint64_t LiveSession::version() const { return runner_->version(); }

double LiveSession::stalled_seconds() const { return runner_->stalled_seconds(); }

void LiveSession::Pause(Done done) {
  Ask(std::move(done), [this] { return runner_->Pause(); });
}

void LiveSession::Resume(std::optional<v1::Target> target, Done done) {
  Ask(std::move(done), [this, target = std::move(target)] { return runner_->Resume(target); });
}

void LiveSession::Save(Reply<Saved> reply) {
  Ask(std::move(reply), [this] { return runner_->Save(); });
}

void LiveSession::Draw(int copy, Reply<v1::Scene> reply) {
  Ask(std::move(reply), [this, copy]() -> absl::StatusOr<v1::Scene> {
    QUARRY_ASSIGN_OR_RETURN(const Scene scene, runner_->training().session().Draw(copy));
    return ToProto(scene);
  });
}

void LiveSession::Inspect(std::function<void(const Training&)> read) {
  RunSoon([this, read = std::move(read)] { read(runner_->training()); });
}

void LiveSession::Evaluate(v1::EvaluationConfig config, std::function<bool()> cancelled,
                           Reply<v1::Score> reply) {
  RunSoon([this, config = std::move(config), cancelled = std::move(cancelled),
           reply = std::move(reply)] {
    const Session& session = runner_->training().session();
    absl::StatusOr<std::unique_ptr<Evaluation>> evaluation =
        Evaluation::Create(session, config, session.limits());
    absl::Status status = runner_->CheckOpen();
    status.Update(evaluation.status());
    if (!status.ok()) return reply(status);
    if (auto* desk = dynamic_cast<SeatDesk*>(runner_->desk())) {
      return desk->Evaluate(*std::move(evaluation), cancelled, reply);
    }
    ContinueEvaluation(*std::move(evaluation), cancelled, reply);
  });
}

// A hosted evaluation shares nothing with the session, so it runs beside it.
void LiveSession::ContinueEvaluation(const std::shared_ptr<Evaluation>& evaluation,
                                     const std::function<bool()>& cancelled,
                                     const Reply<v1::Score>& reply) {
  hosting_.scheduler->PostBackground([=, self = shared_from_this()] {
    if (self->runner_->closed()) {
      return self->Ask(reply, [&runner = *self->runner_] { return runner.CheckOpen(); });
    }
    if (cancelled()) return reply(absl::CancelledError("the evaluation was cancelled"));
    const CrashBlame blame(self->name_);
    for (SliceClock clock(Scheduler::Clock::now() + Scheduler::kSlice); !evaluation->done();) {
      if (const absl::Status status = evaluation->Step(); !status.ok()) return reply(status);
      if (clock.expired()) return self->ContinueEvaluation(evaluation, cancelled, reply);
    }
    reply(evaluation->score());
  });
}

void LiveSession::Predict(const v1::PredictRequest& request, Reply<v1::PredictResponse> reply) {
  const bool brief = request.view().observations().size() <= kBriefPredictionBytes;
  auto event = [this, &request, brief, reply = std::move(reply)] {
    const Session& session = runner_->training().session();
    const absl::StatusOr<int> seat = session.FindHostedSeat(request.seat());
    if (!seat.ok()) return reply(seat.status());
    const absl::StatusOr<std::shared_ptr<const Policy>> policy = runner_->LatestPolicy(*seat);
    if (!policy.ok()) return reply(policy.status());
    const auto predict = [self = shared_from_this(), &spec = session.spec().seats[*seat], &request,
                          policy, reply] { reply(quarry::Predict(**policy, spec, request)); };
    brief ? predict() : hosting_.scheduler->PostBackground(predict);
  };
  RunNow(std::move(event));
}

void LiveSession::Teach(const v1::TeachRequest& request, Reply<v1::TeachResponse> reply) {
  RunSoon([this, &request, reply = std::move(reply)] { runner_->Teach(request, reply); });
}

std::shared_ptr<Feed<v1::WatchMetricsResponse>> LiveSession::WatchMetrics(
    const v1::WatchMetricsRequest& request) {
  return std::make_shared<ReaderFeed<MetricsWatchers>>(*this, runner_->metrics(), request);
}

std::shared_ptr<Feed<v1::WatchTransitionsResponse>> LiveSession::WatchTransitions(
    const v1::WatchTransitionsRequest& request) {
  return std::make_shared<ReaderFeed<TransitionLog>>(*this, runner_->transitions(), request);
}

std::shared_ptr<SeatLink> LiveSession::LinkSeat() {
  return std::make_shared<DeskLink<SeatDesk>>(*this);
}

std::shared_ptr<EnvironmentLink> LiveSession::LinkEnvironment() {
  return std::make_shared<DeskLink<EnvironmentDesk>>(*this);
}

void LiveSession::Fail(absl::Status error) {
  RunNow([this, error = std::move(error)] { runner_->Fail(error); });
}

void LiveSession::Close(absl::Status reason, Done done) {
  Ask(std::move(done), [this, reason = std::move(reason)] {
    runner_->Close(reason);
    return absl::OkStatus();
  });
}

}  // namespace quarry
