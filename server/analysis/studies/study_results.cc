#include "analysis/studies/study_results.h"

#include <algorithm>
#include <optional>

#include "analysis/studies/statistics.h"

namespace quarry {
namespace {

using Figure = std::optional<double>;

// Over the items that have the figure. With none, `estimate()` is never called.
template <typename Items, typename Read, typename Target>
void EstimateOver(const Items& items, const Read& read, const Target& estimate) {
  std::vector<double> values;
  for (const auto& item : items) {
    if (const Figure value = read(item)) values.push_back(*value);
  }
  if (!values.empty()) *estimate() = EstimateFrom(std::move(values));
}

void SummarizeStage(const std::vector<v1::Milestone>& stages, v1::StageSummary& summary) {
#define QUARRY_ESTIMATE(field, present, value)                                              \
  EstimateOver(                                                                             \
      stages, [](const v1::Milestone& at) { return (present) ? Figure(value) : Figure(); }, \
      [&] { return summary.mutable_##field(); })
  QUARRY_ESTIMATE(steps, true, at.steps());
  QUARRY_ESTIMATE(episodes, true, at.episodes());
  QUARRY_ESTIMATE(mean_return, true, at.score().mean_return());
  QUARRY_ESTIMATE(success_rate, true, at.score().success_rate());
  QUARRY_ESTIMATE(success_length, at.score().has_mean_success_length(),
                  at.score().mean_success_length());
  QUARRY_ESTIMATE(mean_degree, at.score().has_mean_degree(), at.score().mean_degree());
#undef QUARRY_ESTIMATE
}

// `solved` has the steps of the runs that did.
v1::SolveEstimate EstimateSolve(std::vector<double> solved, size_t runs, double step_limit) {
  v1::SolveEstimate estimate;
  estimate.set_runs(solved.size());
  estimate.set_lower_bound(4 * solved.size() < 3 * runs);
  solved.resize(runs, step_limit);
  *estimate.mutable_steps() = EstimateFrom(std::move(solved));
  return estimate;
}

}  // namespace

absl::StatusOr<StudyResults> StudyResults::Create(StudyPlan plan, std::vector<v1::StudyRun> runs) {
  StudyResults results(std::move(plan));
  std::ranges::sort(runs, {}, &v1::StudyRun::index);
  int previous = -1;
  for (v1::StudyRun& run : runs) {
    if (run.index() <= std::exchange(previous, run.index()) ||
        run.index() >= results.plan_.run_count() ||
        run.label() != results.plan_.arms()[results.plan_.ArmOf(run.index())].given.label()) {
      return InvalidArgument("run ", run.index(), " is there twice, or is of another study");
    }
    results.runs_[results.plan_.ArmOf(run.index())].push_back(std::move(run));
  }
  for (int arm = 0; arm < results.runs_.size(); ++arm) {
    if (!results.runs_[arm].empty()) results.Summarize(arm);
  }
  return results;
}

bool StudyResults::CanSolve(int arm) const {
  const auto& [given, spec] = plan_.arms()[arm];
  return (spec.solved_return || spec.solved_success_rate) &&
         given.config().checks() != v1::CHECKS_NONE;
}

void StudyResults::Summarize(int arm) {
  const std::vector<v1::StudyRun>& runs = runs_[arm];
  v1::ArmSummary& summary = *summary_.add_arms();
  summary.set_label(runs[0].label());
  summary.set_runs(runs.size());
  std::vector<v1::StudyRun> sound;
  std::vector<double> solved;
  std::vector<double> sustained;
  for (const v1::StudyRun& run : runs) {
    if (run.error().empty()) sound.push_back(run);
    if (run.has_solved_at_step()) solved.push_back(run.solved_at_step());
    if (run.has_sustained_at_step()) sustained.push_back(run.sustained_at_step());
  }
  summary.set_failed(runs.size() - sound.size());
  if (CanSolve(arm)) {
    *summary.mutable_solved() = EstimateSolve(solved, runs.size(), step_limit());
    *summary.mutable_sustained() = EstimateSolve(sustained, runs.size(), step_limit());
  }
  for (int stage = 0; stage < plan_.study().stages_size(); ++stage) {
    std::vector<v1::Milestone> reached;
    for (const v1::StudyRun& run : sound) {
      if (stage < run.stages_size()) reached.push_back(run.stages(stage));
    }
    SummarizeStage(reached, *summary.add_stages());
  }
  EstimateOver(sound, std::mem_fn(&v1::StudyRun::seconds),
               [&] { return summary.mutable_seconds(); });
  EstimateOver(sound, std::mem_fn(&v1::StudyRun::memory_bytes),
               [&] { return summary.mutable_memory_bytes(); });
  EstimateOver(sound, std::mem_fn(&v1::StudyRun::units), [&] { return summary.mutable_units(); });
}

}  // namespace quarry
