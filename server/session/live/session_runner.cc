#include "session/live/session_runner.h"

#include <algorithm>

#include "session/describe.h"
#include "session/live/environment_desk.h"
#include "session/live/seat_desk.h"
#include "session/slice_clock.h"

namespace quarry {
namespace {

constexpr int kMostBriefCopies = 8192;
constexpr size_t kMostPendingLessons = 4;
constexpr size_t kLongestLessonId = 128;

// Microseconds since 1970: different on every load, with nothing to store.
int64_t NewEpoch() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

// Changes whenever something that a watcher would want to hear of does.
uint64_t Revision(const v1::Progress& progress, uint64_t version) {
  uint64_t revision = version * 8 + progress.state();
  for (const v1::SeatStatus& seat : progress.seats()) {
    revision = revision * 3 + seat.taken() + seat.connected();
  }
  return revision;
}

}  // namespace

SessionRunner::SessionRunner(std::string name, std::unique_ptr<Training> training, bool paused,
                             Hosting& hosting)
    : training_(std::move(training)),
      session_(training_->session()),
      hosting_(hosting),
      epoch_(NewEpoch()),
      transitions_(session_, epoch_, hosting, outbox_),
      metrics_(outbox_),
      steps_are_brief_(!session_.has_learner() &&
                       session_.copies() * session_.seat_count() <= kMostBriefCopies),
      paused_(paused),
      was_stopped_(training_->finished()) {
  const DeskContext context{*training_,
                            hosting_,
                            outbox_,
                            [this] {
                              training_->NoteStep();
                              transitions_.Record();
                              ++version_;
                            },
                            [this] { ++version_; },
                            [this] {
                              Publish();
                              return published_;
                            }};
  if (session_.environment() == nullptr) {
    desk_ = std::make_unique<EnvironmentDesk>(context);
  } else if (session_.has_remote_seat()) {
    desk_ = std::make_unique<SeatDesk>(context);
  }
  published_.set_name(std::move(name));
  *published_.mutable_spec() = ToProto(session_.spec());
  *published_.mutable_config() = session_.config();
  published_.mutable_config()->clear_env_files();
  v1::Progress& progress = *published_.mutable_progress();
  training_->Report(progress);
  progress.set_epoch(epoch_);
  progress.set_epoch_first_step_number(session_.step_number());
  Publish();
}

v1::Progress::State SessionRunner::state() const {
  if (!failure_.ok()) return v1::Progress::STATE_FAILED;
  if (training_->finished()) return v1::Progress::STATE_FINISHED;
  if (paused_) return v1::Progress::STATE_PAUSED;
  return desk_ && desk_->lacks_players() ? v1::Progress::STATE_WAITING
                                         : v1::Progress::STATE_RUNNING;
}

absl::Status SessionRunner::CheckOpen() const {
  if (!closed_.ok() || failure_.ok()) return closed_;
  return FailedPrecondition("the session has failed: ", failure_.message());
}

bool SessionRunner::may_step() const {
  return closed_.ok() && failure_.ok() && !paused_ && lessons_.empty() && !training_->finished() &&
         !transitions_.full();
}

void SessionRunner::Publish() {
  const std::lock_guard lock(published_mutex_);
  v1::Progress& progress = *published_.mutable_progress();
  hosting_.counters.steps += session_.steps() - progress.steps();
  hosting_.counters.episodes += session_.episodes() - progress.episodes();
  training_->Report(progress);
  if (desk_) desk_->Report(progress);
  progress.set_state(state());
  if (!failure_.ok()) progress.set_error(std::string(failure_.message()));
  if (progress.state() != v1::Progress::STATE_RUNNING || (desk_ && !transitions_.full())) {
    advanced_at_.reset();
  } else if (std::exchange(advanced_version_, version_) != version_ || !advanced_at_) {
    advanced_at_ = Scheduler::Clock::now();
  }
  // The client's own environment may change these whenever it begins.
  published_.mutable_config()->set_copies(session_.copies());
  published_.mutable_config()->set_restart(session_.config().restart());
  memory_estimate_.store(session_.memory_estimate(), std::memory_order_relaxed);
}

v1::Session SessionRunner::Describe() const {
  const std::lock_guard lock(published_mutex_);
  return published_;
}

v1::Progress SessionRunner::progress() const {
  const std::lock_guard lock(published_mutex_);
  return published_.progress();
}

double SessionRunner::stalled_seconds() const {
  const std::lock_guard lock(published_mutex_);
  if (!advanced_at_) return 0;
  return std::chrono::duration<double>(Scheduler::Clock::now() - *advanced_at_).count();
}

SessionRunner::Wants SessionRunner::Settle() {
  if (desk_ && CheckOpen().ok()) {
    // Readers come first, since serving them may be what lets the session step.
    if (transitions_.full()) transitions_.Serve(std::nullopt);
    Fail(desk_->Advance(may_step()));
  }
  Publish();
  const bool stopped = !failure_.ok() || training_->finished();
  const std::optional<absl::Status> ending =
      stopped || !closed_.ok() ? std::optional(CheckOpen()) : std::nullopt;
  const v1::Progress& progress = published_.progress();
  transitions_.Serve(ending);
  // A failure reaches these readers as progress, so their streams end properly.
  metrics_.Serve(progress, Revision(progress, version_), training_->settled_curve(),
                 ending ? std::optional(closed_) : std::nullopt);

  const bool has_players = desk_ && !desk_->empty();
  return {
      .slice = !lessons_.empty() || (!desk_ && may_step()),
      .wake = outbox_.TakeWakeTime(),
      .report_stopped = !std::exchange(was_stopped_, stopped) && stopped && closed_.ok(),
      .report_deserted = std::exchange(had_players_, has_players) && !has_players && closed_.ok(),
      .report_resized = std::exchange(reported_memory_, session_.memory_estimate()) !=
                        session_.memory_estimate()};
}

void SessionRunner::RunSlice() {
  const auto until = Scheduler::Clock::now() + Scheduler::kSlice;
  if (!lessons_.empty()) {
    AdvanceLesson(until);
  } else if (!desk_ && may_step()) {
    std::function<bool()> record;
    if (transitions_.recording()) {
      record = [this] {
        transitions_.Record();
        return !transitions_.full();
      };
    }
    Fail(training_->Run(until, record, std::bind_front(&Scheduler::RunRanges, hosting_.scheduler)));
  } else {
    return;
  }
  ++version_;
}

absl::Status SessionRunner::Pause() {
  QUARRY_RETURN_IF_ERROR(CheckOpen());
  if (!std::exchange(paused_, true)) ++version_;
  return absl::OkStatus();
}

absl::Status SessionRunner::Resume(const std::optional<v1::Target>& target) {
  QUARRY_RETURN_IF_ERROR(CheckOpen());
  if (target) {
    QUARRY_RETURN_IF_ERROR(training_->SetTarget(*target));
  } else if (training_->finished()) {
    return FailedPrecondition("the session has reached its target, at ", session_.steps(),
                              " steps; resume it with a further one");
  }
  paused_ = false;
  ++version_;
  return absl::OkStatus();
}

absl::StatusOr<LiveSession::Saved> SessionRunner::Save() {
  if (!failure_.ok()) return FailedPrecondition("the session has failed: ", failure_.message());
  absl::StatusOr<Snapshot> snapshot = training_->Save();
  Fail(snapshot.status());
  QUARRY_RETURN_IF_ERROR(snapshot.status());
  snapshot->record.mutable_progress()->set_state(state());
  return LiveSession::Saved{std::make_shared<const Snapshot>(*std::move(snapshot)),
                            training_->best(), version_};
}

absl::StatusOr<std::shared_ptr<const Policy>> SessionRunner::LatestPolicy(int seat) {
  QUARRY_RETURN_IF_ERROR(CheckOpen());
  if (frozen_.seat != seat || frozen_.version != version_) {
    frozen_ = {seat, version_, session_.Freeze(seat)};
  }
  return frozen_.policy;
}

void SessionRunner::Teach(const v1::TeachRequest& request, Reply<v1::TeachResponse> reply) {
  const std::string& id = request.request_id();
  const absl::Status accepted = [&]() -> absl::Status {
    QUARRY_RETURN_IF_ERROR(CheckOpen());
    if (id.size() > kLongestLessonId) {
      return InvalidArgument("request_id has more than ", kLongestLessonId, " characters");
    }
    const std::optional<int> left = training_->lessons().Left(id);
    if (left == 0) {
      v1::TeachResponse response;
      response.set_count(request.transitions().count());
      outbox_.Send(reply, response);
      return absl::OkStatus();
    }
    if (lessons_.size() >= kMostPendingLessons ||
        (!id.empty() && std::ranges::count(lessons_, id, &PendingLesson::request_id) > 0)) {
      return absl::UnavailableError("the session is still being taught; try again");
    }
    QUARRY_ASSIGN_OR_RETURN(const int seat, session_.FindHostedSeat(request.seat()));
    QUARRY_ASSIGN_OR_RETURN(Lesson lesson, Lesson::Create(session_, seat, request.transitions()));
    if (left) lesson.SkipAllBut(*left);
    lessons_.push_back({std::move(lesson), seat, id, std::exchange(reply, nullptr)});
    return absl::OkStatus();
  }();
  if (!accepted.ok()) outbox_.Send(reply, accepted);
}

void SessionRunner::AdvanceLesson(Scheduler::Clock::time_point until) {
  PendingLesson& pending = lessons_.front();
  SliceClock clock(until);
  do {
    pending.lesson.Step();
  } while (!pending.lesson.done() && !clock.expired());
  training_->AddSeconds(clock.seconds());
  training_->lessons().Note(pending.request_id, pending.seat, pending.lesson.left());
  if (pending.lesson.done()) FinishLesson(absl::OkStatus());
}

void SessionRunner::FinishLesson(const absl::Status& status) {
  PendingLesson& pending = lessons_.front();
  if (status.ok()) {
    v1::TeachResponse response;
    response.set_count(pending.lesson.size());
    outbox_.Send(pending.reply, response);
  } else {
    outbox_.Send(pending.reply, status);
  }
  lessons_.pop_front();
}

void SessionRunner::Fail(const absl::Status& error) {
  if (error.ok() || !failure_.ok()) return;
  failure_ = error;
  ++version_;
  ++hosting_.counters.sessions_failed;
  DismissClients();
}

void SessionRunner::Close(const absl::Status& reason) {
  // A server that is stopping saves next, and only a lesson with an id can be taken up again.
  if (absl::IsUnavailable(reason) && !lessons_.empty() && lessons_.front().request_id.empty()) {
    AdvanceLesson(Scheduler::Clock::time_point::max());
    ++version_;
  }
  closed_.Update(reason.ok() ? absl::CancelledError("the session was closed") : reason);
  closed_flag_ = true;
  DismissClients();
}

void SessionRunner::DismissClients() {
  if (desk_) desk_->DismissAll(CheckOpen());
  while (!lessons_.empty()) FinishLesson(CheckOpen());
}

}  // namespace quarry
