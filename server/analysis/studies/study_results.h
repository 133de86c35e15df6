#pragma once

#include <span>
#include <vector>

#include "analysis/studies/study_plan.h"

namespace quarry {

// A study's runs, arm by arm and in order of seed, whatever order they ended in. Any may be
// missing.
class StudyResults {
 public:
  // Refuses a run that is not the plan's, or is there twice.
  static absl::StatusOr<StudyResults> Create(StudyPlan plan, std::vector<v1::StudyRun> runs);

  const StudyPlan& plan() const { return plan_; }
  std::span<const v1::StudyRun> runs(int arm) const { return runs_[arm]; }
  // Only the arms that have runs, in the plan's order.
  const v1::StudySummary& summary() const { return summary_; }

  // Where a run that never solved the task is counted.
  int64_t step_limit() const { return plan_.study().stages().rbegin()->steps(); }
  // Whether the arm's runs are checked against a threshold.
  bool CanSolve(int arm) const;

 private:
  explicit StudyResults(StudyPlan plan) : plan_(std::move(plan)), runs_(plan_.arms().size()) {}

  void Summarize(int arm);

  StudyPlan plan_;
  std::vector<std::vector<v1::StudyRun>> runs_;
  v1::StudySummary summary_;
};

}  // namespace quarry
