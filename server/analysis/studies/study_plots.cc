#include "analysis/studies/study_plots.h"

#include <map>

#include "analysis/studies/statistics.h"
#include "charts/charts.h"

namespace quarry {
namespace {

constexpr int kBandResamples = 400;

using StudyFigure = double (v1::Score::*)() const;

// Along the stages if there are several, and else along the checks that every sound run made.
v1::Plot StudyCurve(const StudyResults& results, PlotWords words, const char* y_title,
                    StudyFigure figure, std::optional<double> solved) {
  const auto& stages = results.plan().study().stages();
  const bool by_stage = stages.size() > 1;
  const bool by_episodes = by_stage && std::ranges::all_of(stages, &v1::Target::episodes);
  words.caption = "Greedy play: the interquartile mean over seeds, with its 95% interval.";
  v1::Plot plot =
      LinesChart(words, {.title = by_episodes ? "training episodes" : "steps", .logarithmic = true},
                 {y_title});
  for (int arm = 0; arm < results.plan().arms().size(); ++arm) {
    std::map<int64_t, std::vector<double>> points;
    size_t sound = 0;
    for (const v1::StudyRun& run : results.runs(arm)) {
      if (!run.error().empty()) continue;
      ++sound;
      const auto& milestones = by_stage ? run.stages() : run.checks();
      for (int i = 0; i < milestones.size() && (!by_stage || i < stages.size()); ++i) {
        const int64_t x = by_episodes ? stages[i].episodes()
                          : by_stage  ? stages[i].steps()
                                      : milestones[i].steps();
        points[x].push_back((milestones[i].score().*figure)());
      }
    }
    for (const auto& [x, values] : points) {
      if (values.size() < sound) continue;
      const v1::Estimate estimate = EstimateFrom(values, kBandResamples);
      AddRow(
          plot, "lines",
          {results.runs(arm)[0].label(), 1.0 * x, estimate.iqm(), estimate.low(), estimate.high()});
    }
  }
  if (solved) AddRow(plot, "levels", {*solved, "solved"});
  return plot;
}

void AddEstimateRow(v1::Plot& plot, const std::string& label, const v1::Estimate& estimate) {
  AddRow(plot, "estimates", {label, estimate.iqm(), estimate.low(), estimate.high()});
}

constexpr char kIntervalsCaption[] = "Black marks are the interquartile mean and its 95% interval.";

v1::Plot SustainedPlot(const StudyResults& results) {
  v1::Plot plot = IntervalsChart(
      {"sustained", "Steps to solve the task for good", kIntervalsCaption},
      {.title = "steps to the first of three passed checks in a row", .logarithmic = true});
  for (int arm = 0; arm < results.plan().arms().size(); ++arm) {
    for (double row = 0; const v1::StudyRun& run : results.runs(arm)) {
      if (!results.CanSolve(arm)) break;
      const bool solved = run.has_sustained_at_step();
      AddRow(plot, "runs",
             {run.label(), row++, 1.0 * (solved ? run.sustained_at_step() : results.step_limit()),
              solved ? "a run" : "a run that never did, at the limit"});
    }
  }
  for (const v1::ArmSummary& arm : results.summary().arms()) {
    if (arm.sustained().runs() > 0) AddEstimateRow(plot, arm.label(), arm.sustained().steps());
  }
  return plot;
}

v1::Plot FinalPlot(const StudyResults& results, bool by_success) {
  v1::Plot plot = IntervalsChart({"final", "Greedy play at the end", kIntervalsCaption},
                                 {by_success ? "success rate" : "mean return"});
  for (int arm = 0; arm < results.plan().arms().size(); ++arm) {
    for (double row = 0; const v1::StudyRun& run : results.runs(arm)) {
      if (!run.error().empty() || run.stages().empty()) continue;
      const v1::Score& score = run.stages().rbegin()->score();
      AddRow(
          plot, "runs",
          {run.label(), row++, by_success ? score.success_rate() : score.mean_return(), "a run"});
    }
  }
  for (const v1::ArmSummary& arm : results.summary().arms()) {
    const v1::StageSummary& last = *arm.stages().rbegin();
    if (last.has_steps())
      AddEstimateRow(plot, arm.label(), by_success ? last.success_rate() : last.mean_return());
  }
  return plot;
}

}  // namespace

std::vector<v1::Plot> PlotStudy(const StudyResults& results) {
  const EnvironmentSpec& spec = results.plan().arms()[0].spec;
  // Where success is what counts, returns are shaped or on scales that cannot be compared.
  const bool by_success = spec.solved_success_rate.has_value();
  std::vector<v1::Plot> plots = {
      by_success ? StudyCurve(results, {"curve", "Learning curves"}, "success rate",
                              &v1::Score::success_rate, spec.solved_success_rate)
                 : StudyCurve(results, {"curve", "Learning curves"}, "mean return",
                              &v1::Score::mean_return, spec.solved_return),
      SustainedPlot(results), FinalPlot(results, by_success)};
  std::erase_if(plots, [](const v1::Plot& plot) {
    return ColumnOf(plot, plot.chart() == "lines" ? "lines" : "runs", "series").texts().empty();
  });
  return plots;
}

}  // namespace quarry
