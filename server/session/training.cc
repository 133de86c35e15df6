#include "session/training.h"

#include <algorithm>

#include "session/describe.h"
#include "session/slice_clock.h"

namespace quarry {
namespace {

constexpr int64_t kPointSpacing = 50;
constexpr int kSustainedPasses = 3;
// Far more than 2^62 steps would make.
constexpr int kMaxCurvePoints = 1000;

int64_t NextPointAfter(int64_t steps) {
  return std::max(steps + kPointSpacing, (steps + steps / 10) / kPointSpacing * kPointSpacing);
}

bool HasThreshold(const EnvironmentSpec& spec) {
  return spec.solved_return || spec.solved_success_rate;
}

}  // namespace

Training::Training(std::unique_ptr<Session> session)
    : session_(std::move(session)), next_point_(NextPointAfter(0)) {}

absl::StatusOr<std::unique_ptr<Training>> Training::Create(const v1::SessionConfig& config,
                                                           const SizeLimits& limits) {
  QUARRY_ASSIGN_OR_RETURN(std::unique_ptr<Session> session, Session::Create(config, limits));
  if (config.restart() == v1::RESTART_MANUAL && session->environment() != nullptr &&
      !session->has_remote_seat()) {
    return InvalidArgument("a manual restart needs a remote seat to ask for it");
  }
  return std::unique_ptr<Training>(new Training(std::move(session)));
}

absl::StatusOr<std::unique_ptr<Training>> Training::Restore(const Snapshot& snapshot,
                                                            const SizeLimits& limits) {
  const v1::SessionRecord& record = snapshot.record;
  QUARRY_ASSIGN_OR_RETURN(std::unique_ptr<Training> training, Create(record.config(), limits));
  StateArchive archive = StateArchive::Loading(snapshot.state);
  training->Archive(archive);
  archive.Require(
      record.curve_size() <= kMaxCurvePoints &&
          (!training->check_due_ || (training->wants_checks() && record.curve_size() > 0)),
      "curve");
  QUARRY_RETURN_IF_ERROR(archive.status());
  QUARRY_RETURN_IF_ERROR(training->lessons_.Load(record, *training->session_));
  training->curve_.assign(record.curve().begin(), record.curve().end());
  training->ReviewCurve();
  training->seconds_ = record.progress().seconds();
  QUARRY_RETURN_IF_ERROR(training->SetTarget(record.progress().target()));
  return training;
}

absl::StatusOr<std::unique_ptr<Training>> Training::AdoptLearner(const Snapshot& snapshot,
                                                                 absl::string_view seat,
                                                                 const SizeLimits& limits) {
  QUARRY_ASSIGN_OR_RETURN(std::unique_ptr<Training> stored, Restore(snapshot, limits));
  const Session& source = stored->session();
  QUARRY_ASSIGN_OR_RETURN(const int index, source.FindHostedSeat(seat));
  const SeatSpec& seat_spec = source.spec().seats[index];
  if (source.environment() == nullptr) {
    stored->target_.Clear();
    return stored;
  }
  if (!source.learns(index)) return FailedPrecondition("seat ", seat_spec.name, " has no learner");

  EnvironmentSpec spec = source.spec();
  spec.seats = {seat_spec};
  // Only a goal reads the info, and the client should not have to send what nothing reads.
  if (!source.has_goal(index)) spec.info.clear();
  v1::SessionConfig config;
  *config.mutable_client_env() = ToProto(spec);
  *config.mutable_learner() = source.player(index);
  *config.mutable_annotations() = source.config().annotations();
  config.set_copies(source.copies());
  config.set_seed(source.config().seed());
  QUARRY_ASSIGN_OR_RETURN(std::unique_ptr<Training> training, Create(config, limits));
  QUARRY_RETURN_IF_ERROR(training->session().LoadLearner(0, snapshot.state, seat_spec.name));
  return training;
}

bool Training::wants_checks() const {
  return session_->config().checks() != v1::CHECKS_NONE && session_->environment() != nullptr &&
         !session_->has_remote_seat();
}

absl::Status Training::SetTarget(const v1::Target& target) {
  if (target.steps() < 0 || target.episodes() < 0) {
    return InvalidArgument("the target is ", std::min(target.steps(), target.episodes()),
                           " steps or episodes; choose a positive number, or 0 for no limit");
  }
  if (target.solved() || target.sustained()) {
    if (!wants_checks()) {
      return InvalidArgument(
          "training until solved needs checks, a hosted environment and no remote seat");
    }
    if (!HasThreshold(session_->spec())) {
      return InvalidArgument(
          session_->config().env(),
          " has no threshold that counts as solved; train for a number of steps");
    }
  }
  target_ = target;
  return absl::OkStatus();
}

bool Training::finished() const {
  return !check_due_ &&
         ((target_.steps() > 0 && session_->steps() >= target_.steps()) ||
          (target_.episodes() > 0 && session_->episodes() >= target_.episodes()) ||
          (target_.solved() && solved_at_step_) || (target_.sustained() && sustained_at_step_));
}

absl::Status Training::Run(Clock::time_point until, const std::function<bool()>& after_step,
                           const RangeRunner& run_ranges) {
  SliceClock clock(until);
  while (!finished()) {
    if (check_due_) [[unlikely]] {
      QUARRY_RETURN_IF_ERROR(AdvanceCheck());
    } else {
      QUARRY_RETURN_IF_ERROR(session_->Step(run_ranges));
      NoteStep();
      if (after_step && !after_step()) break;
    }
    if (clock.expired()) break;
  }
  AddSeconds(clock.seconds());
  return absl::OkStatus();
}

void Training::AddPoint() {
  v1::CurvePoint& point = curve_.emplace_back();
  point.set_steps(session_->steps());
  point.set_episodes(session_->episodes());
  session_->tally().ScoreWindow(*point.mutable_training());
  session_->tally().StartWindow();
  next_point_ = NextPointAfter(session_->steps());
  check_due_ = wants_checks();
}

absl::Status Training::AdvanceCheck() {
  if (!check_) {
    const bool seeks_only_a_better_best = session_->config().checks() == v1::CHECKS_QUICK &&
                                          (sustained_at_step_ || !HasThreshold(session_->spec()));
    check_ =
        std::make_unique<Check>(*session_, seeks_only_a_better_best ? best_score_ : std::nullopt);
  }
  QUARRY_RETURN_IF_ERROR(check_->Step());
  if (!check_->score()) return absl::OkStatus();

  v1::CurvePoint& point = curve_.back();
  *point.mutable_evaluation() = *check_->score();
  point.set_passed(point.evaluation().episodes() == Check::kFullEpisodes &&
                   Solves(point.evaluation(), session_->spec()));
  check_.reset();
  check_due_ = false;
  if (ReviewCurve() == &point && session_->has_learner()) {
    QUARRY_ASSIGN_OR_RETURN(Snapshot snapshot, Save());
    best_ = std::make_shared<const Snapshot>(std::move(snapshot));
  }
  return absl::OkStatus();
}

const v1::CurvePoint* Training::ReviewCurve() {
  const v1::CurvePoint* best = nullptr;
  int passes = 0;
  for (const v1::CurvePoint& point : curve_) {
    passes = point.passed() ? passes + 1 : 0;
    if (passes == 1 && !solved_at_step_) solved_at_step_ = point.steps();
    if (passes == kSustainedPasses && !sustained_at_step_) {
      sustained_at_step_ = (&point - (kSustainedPasses - 1))->steps();
    }
    // A lucky short check does not displace a full one.
    if (point.has_evaluation() &&
        (best == nullptr || (point.evaluation().episodes() >= best->evaluation().episodes() &&
                             Beats(point.evaluation(), best->evaluation(), session_->spec())))) {
      best = &point;
    }
  }
  if (best != nullptr) best_score_ = best->evaluation();
  return best;
}

void Training::Report(v1::Progress& progress) const {
  if (progress.episodes() != session_->episodes()) {
    session_->tally().ScoreRecent(*progress.mutable_recent());
  }
  progress.set_step_number(session_->step_number());
  progress.set_steps(session_->steps());
  progress.set_episodes(session_->episodes());
  progress.set_seconds(seconds_);
  if (const auto points = settled_curve(); !points.empty() && points.back().has_evaluation()) {
    *progress.mutable_evaluation() = points.back().evaluation();
  }
  if (solved_at_step_) progress.set_solved_at_step(*solved_at_step_);
  if (sustained_at_step_) progress.set_sustained_at_step(*sustained_at_step_);
  *progress.mutable_target() = target_;
  for (int seat = progress.seats_size(); seat < session_->seat_count(); ++seat) {
    v1::SeatStatus& status = *progress.add_seats();
    status.set_name(session_->spec().seats[seat].name);
    status.set_player(session_->player(seat).name());
  }
}

v1::Progress Training::progress() const {
  v1::Progress progress;
  Report(progress);
  return progress;
}

void Training::Archive(const StateArchive& archive) {
  session_->Archive(archive);
  StateArchive own = archive.Part("training");
  own.Value("next_point", next_point_);
  own.Value("check_due", check_due_);
}

absl::StatusOr<Snapshot> Training::Save() {
  Snapshot snapshot;
  const StateArchive archive = StateArchive::Saving(snapshot.state);
  Archive(archive);
  QUARRY_RETURN_IF_ERROR(archive.status());
  *snapshot.record.mutable_config() = session_->config();
  Report(*snapshot.record.mutable_progress());
  snapshot.record.mutable_curve()->Assign(curve_.begin(), curve_.end());
  lessons_.Save(snapshot.record);
  return snapshot;
}

}  // namespace quarry
