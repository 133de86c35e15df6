#include "analysis/studies/study_run.h"

#include <ctime>

#include "analysis/studies/learner_size.h"
#include "session/slice_clock.h"

namespace quarry {
namespace {

// Unlike the wall clock, it does not count what else the machine is doing.
double ThreadSeconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

void FillMilestone(int64_t steps, int64_t episodes, const v1::Score& score,
                   v1::Milestone& milestone) {
  milestone.set_steps(steps);
  milestone.set_episodes(episodes);
  *milestone.mutable_score() = score;
}

}  // namespace

absl::StatusOr<StudyRun> StudyRun::Create(const StudyPlan& plan, int index) {
  StudyRun run(plan, index);
  v1::SessionConfig config = plan.ConfigOf(index);
  run.result_.set_label(run.arm().label());
  run.result_.set_seed(config.seed());
  QUARRY_ASSIGN_OR_RETURN(run.training_, Training::Create(config, plan.limits()));
  if (run.session().environment() == nullptr || run.session().has_remote_seat()) {
    return InvalidArgument(
        "a study needs a hosted environment, and a learner or a script in every seat");
  }
  QUARRY_RETURN_IF_ERROR(run.training_->SetTarget(plan.study().stages(0)));
  if (run.arm().has_teacher()) {
    *config.mutable_learner() = run.arm().teacher();
    config.set_copies(1);
    config.set_seed(Random::Stream(config.seed(), "teacher").Next());
    QUARRY_ASSIGN_OR_RETURN(run.teacher_, Session::Create(config, plan.limits()));
    if (run.teacher_->has_remote_seat() || run.arm().taught_steps() < 1) {
      return InvalidArgument("a teacher is a learner or a script, with 1 or more taught_steps");
    }
  }
  return run;
}

absl::Status StudyRun::CheckAhead() const {
  for (const v1::Target& stage : plan_->study().stages())
    QUARRY_RETURN_IF_ERROR(training_->SetTarget(stage));
  QUARRY_RETURN_IF_ERROR(training_->SetTarget(plan_->study().stages(0)));
  return Evaluation::Create(session(), plan_->study().evaluation(), plan_->limits()).status();
}

size_t StudyRun::memory_estimate() const {
  // The session, and then a frozen policy or a snapshot and the best one.
  return 3 * session().memory_estimate() + (teacher_ ? teacher_->memory_estimate() : 0);
}

void StudyRun::Advance(Training::Clock::time_point until) {
  while (!done_) {
    absl::Status status = teacher_ ? Teach(until) : evaluation_ ? Evaluate(until) : Train(until);
    done_ = result_.stages_size() == plan_->study().stages_size() || !status.ok();
    if (done_) status.Update(Measure());
    result_.set_error(std::string(status.message()));
    if (Training::Clock::now() >= until) return;
  }
}

absl::Status StudyRun::Teach(Training::Clock::time_point until) {
  const double start = ThreadSeconds();
  for (SliceClock clock(until); teacher_ && !clock.expired();) {
    QUARRY_RETURN_IF_ERROR(teacher_->Step());
    const bool last = teacher_->steps() >= arm().taught_steps();
    for (int seat = 0; seat < session().seat_count(); ++seat) {
      Learner* learner = training_->session().learner(seat);
      if (learner == nullptr) continue;
      if (teacher_->record().live[0]) learner->Observe(0, teacher_->record().At(seat, 0));
      learner->Plan();
      if (last) learner->Abandon(0);
    }
    if (last) teacher_.reset();
  }
  result_.set_seconds(result_.seconds() + ThreadSeconds() - start);
  return absl::OkStatus();
}

// Stops at each check, so that checks are left out of the time.
absl::Status StudyRun::Train(Training::Clock::time_point until) {
  const auto check_due = [this] {
    return training_->settled_curve().size() < training_->curve().size();
  };
  const bool checking = check_due();
  const double start = ThreadSeconds();
  QUARRY_RETURN_IF_ERROR(training_->Run(until, [&] { return !checking && !check_due(); }));
  if (!checking) result_.set_seconds(result_.seconds() + ThreadSeconds() - start);
  if (training_->finished()) {
    QUARRY_ASSIGN_OR_RETURN(
        evaluation_, Evaluation::Create(session(), plan_->study().evaluation(), plan_->limits()));
  }
  return absl::OkStatus();
}

absl::Status StudyRun::Evaluate(Training::Clock::time_point until) {
  for (SliceClock clock(until); !evaluation_->done();) {
    QUARRY_RETURN_IF_ERROR(evaluation_->Step());
    if (clock.expired()) return absl::OkStatus();
  }
  FillMilestone(session().steps(), session().episodes(), evaluation_->score(),
                *result_.add_stages());
  evaluation_.reset();
  if (result_.stages_size() == plan_->study().stages_size()) return absl::OkStatus();
  return training_->SetTarget(plan_->study().stages(result_.stages_size()));
}

absl::Status StudyRun::Measure() {
  for (const v1::CurvePoint& point : training_->settled_curve()) {
    if (!point.has_evaluation()) continue;
    FillMilestone(point.steps(), point.episodes(), point.evaluation(), *result_.add_checks());
  }
  const v1::Progress progress = training_->progress();
  if (progress.has_solved_at_step()) result_.set_solved_at_step(progress.solved_at_step());
  if (progress.has_sustained_at_step()) result_.set_sustained_at_step(progress.sustained_at_step());
  QUARRY_ASSIGN_OR_RETURN(const Snapshot snapshot, Save());
  result_.set_digest(LearnerDigest(snapshot));
  for (int seat = 0; seat < session().seat_count(); ++seat) {
    if (!session().learns(seat)) continue;
    result_.set_memory_bytes(result_.memory_bytes() +
                             LearnerBytes(snapshot, session().spec().seats[seat].name));
    result_.set_units(result_.units() + session().Freeze(seat)->Units().size());
  }
  return absl::OkStatus();
}

}  // namespace quarry
