#include "analysis/plots/checkpoint_plots.h"

#include <algorithm>
#include <cmath>

#include "analysis/plots/history_plots.h"
#include "analysis/plots/policy_plots.h"
#include "charts/page.h"
#include "fuzzy/goal.h"
#include "text/layout.h"

namespace quarry {
namespace {

using ScoreFigure = double (v1::Score::*)() const;

v1::Plot RunCurve(const v1::SessionRecord& record, const PlotWords& words, const char* y_title,
                  ScoreFigure figure, std::optional<double> solved) {
  v1::Plot plot = LinesChart(words, {.title = "steps", .logarithmic = true}, {y_title});
  for (const bool greedy : {true, false}) {
    for (const v1::CurvePoint& point : record.curve()) {
      const v1::Score& score = greedy ? point.evaluation() : point.training();
      if (score.episodes() == 0) continue;
      const double mean = (score.*figure)();
      const double spread = figure == &v1::Score::mean_return ? score.return_deviation() : kNoValue;
      AddRow(plot, "lines",
             {greedy ? "greedy checks" : "training", 1.0 * point.steps(), mean, mean - spread,
              mean + spread});
    }
  }
  if (solved) AddRow(plot, "levels", {*solved, "solved"});
  return plot;
}

// One plot for each variable, with a line for each clause on it.
absl::Status AddGoalPlots(const TrainedSeat& seat, std::vector<v1::Plot>& plots) {
  constexpr int kSamples = 200;
  const Session& session = seat.session();
  if (!session.has_goal(seat.index())) return absl::OkStatus();
  QUARRY_ASSIGN_OR_RETURN(const fuzzy::Goal goal,
                          fuzzy::Goal::Compile(session.player(seat.index()).goal().text(),
                                               session.spec(), seat.index()));
  for (int index = 0; index < goal.variables().size(); ++index) {
    const fuzzy::Variable& variable = goal.variables()[index];
    std::map<std::string, const fuzzy::Clause*> clauses;
    // With no bounds, the terms' own corners say where to look.
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (const fuzzy::Clause& clause : goal.clauses()) {
      if (clause.variable != index) continue;
      clauses[goal.Words(clause)] = &clause;
      const auto [least, most] = std::ranges::minmax(clause.term.parameters);
      const double reach = clause.term.shape == fuzzy::Term::Shape::kGaussian
                               ? 4 * clause.term.parameters[1]
                               : 1.2 * (most - least);
      low = std::min(low, clause.term.Peak() - reach);
      high = std::max(high, clause.term.Peak() + reach);
    }
    if (variable.bounds)
      std::tie(low, high) = std::pair(variable.bounds->low, variable.bounds->high);

    v1::Plot& plot = plots.emplace_back(LinesChart(
        {absl::StrCat("goal-", index + 1), "The goal's terms: " + variable.name,
         "The goal is: " + goal.Words()},
        {AxisTitle({.name = variable.name, .unit = variable.dimension.unit})}, {"degree"}));
    for (const auto& [words, clause] : clauses) {
      for (int sample = 0; sample <= kSamples; ++sample) {
        const double x = std::lerp(low, high, 1.0 * sample / kSamples);
        AddRow(plot, "lines", {words, x, clause->Degree(x), kNoValue, kNoValue});
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<v1::Plot> PlotCurves(const v1::SessionRecord& record, const EnvironmentSpec& spec) {
  std::vector<v1::Plot> plots = {RunCurve(
      record, {"curve", "Learning curve", "Bands are one standard deviation over episodes."},
      "mean return", &v1::Score::mean_return, spec.solved_return)};
  if (ColumnOf(plots[0], "lines", "x").numbers().empty()) return {};
  if (spec.solved_success_rate) {
    plots.push_back(RunCurve(record,
                             {"success", "Success", "The share of episodes that ended well."},
                             "success rate", &v1::Score::success_rate, spec.solved_success_rate));
  }
  return plots;
}

absl::StatusOr<std::vector<v1::Plot>> PlotCheckpoint(const Snapshot& snapshot,
                                                     const v1::PlotOptions& options,
                                                     const SizeLimits& limits,
                                                     const std::function<bool()>& cancelled) {
  QUARRY_ASSIGN_OR_RETURN(TrainedSeat seat, TrainedSeat::LoadAny(snapshot, options.seat(), limits));
  QUARRY_ASSIGN_OR_RETURN(const Plane plane, Plane::Create(seat, options));
  std::vector<v1::Plot> plots = PlotCurves(snapshot.record, seat.session().spec());
  QUARRY_RETURN_IF_ERROR(AddGoalPlots(seat, plots));
  if (seat.session().learns(seat.index())) AddPolicyPlots(seat, plane, plots);
  QUARRY_RETURN_IF_ERROR(AddStartsPlot(seat, plane, plots));
  QUARRY_RETURN_IF_ERROR(AddPathPlot(seat, plane, plots));
  if (!options.skip_history())
    QUARRY_RETURN_IF_ERROR(AddHistoryPlots(snapshot, seat, plane, cancelled, plots));
  return plots;
}

std::string CheckpointPage(const v1::SessionRecord& record, std::vector<v1::Plot> plots) {
  const v1::SessionConfig& config = record.config();
  const std::string task = config.env().empty() ? "the client's own environment" : config.env();
  return HtmlPage(config.has_learner() ? config.learner().name() + " on " + task : task,
                  {{.text = absl::StrCat("Seed ", config.seed(), ", after ",
                                         FormatCount(record.progress().steps()), " steps and ",
                                         FormatCount(record.progress().episodes()), " episodes."),
                    .plots = std::move(plots)}});
}

}  // namespace quarry
