#pragma once

#include <memory>

#include "analysis/studies/study_plan.h"
#include "session/evaluation.h"
#include "session/training.h"

namespace quarry {

// One arm with one seed, made in slices. The plan must outlive it. Not thread-safe.
class StudyRun {
 public:
  static absl::StatusOr<StudyRun> Create(const StudyPlan& plan, int index);

  // Refuses now what a later stage or evaluation would refuse.
  absl::Status CheckAhead() const;

  // Works until it is done or the time has come. A failure ends the run, and is in its result.
  void Advance(Training::Clock::time_point until = Training::Clock::time_point::max());
  bool done() const { return done_; }

  const v1::StudyRun& result() const { return result_; }
  const Session& session() const { return training_->session(); }
  size_t memory_estimate() const;
  absl::StatusOr<Snapshot> Save() { return training_->Save(); }

 private:
  StudyRun(const StudyPlan& plan, int index) : plan_(&plan) { result_.set_index(index); }

  const v1::Arm& arm() const { return plan_->arms()[plan_->ArmOf(result_.index())].given; }
  absl::Status Teach(Training::Clock::time_point until);
  absl::Status Train(Training::Clock::time_point until);
  absl::Status Evaluate(Training::Clock::time_point until);
  absl::Status Measure();

  const StudyPlan* plan_;
  // Set until its lesson is over.
  std::unique_ptr<Session> teacher_;
  std::unique_ptr<Training> training_;
  // Set at the end of a stage.
  std::unique_ptr<Evaluation> evaluation_;
  v1::StudyRun result_;
  bool done_ = false;
};

}  // namespace quarry
