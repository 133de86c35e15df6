#include "analysis/studies/study_report.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "analysis/studies/study_plots.h"
#include "text/csv_writer.h"
#include "text/layout.h"

namespace quarry {
namespace {

using Cells = std::vector<std::string>;

std::string Exact(double number) { return absl::StrFormat("%.10g", number); }
std::string ExactIf(bool present, double number) { return present ? Exact(number) : ""; }

// A column that is empty in every row is left out.
std::vector<Cells> SummaryRows(const StudyResults& results) {
  std::vector<Cells> rows = {{"learner", "solved", "first, steps", "sustained, steps",
                              "final return", "success", "steps a success", "degree", "time",
                              "memory", "failed"}};
  const bool by_success = results.plan().arms()[0].spec.solved_success_rate.has_value();
  for (const v1::ArmSummary& arm : results.summary().arms()) {
    const v1::StageSummary& last = *arm.stages().rbegin();
    const auto if_sound = [&](const std::string& cell) { return last.has_steps() ? cell : ""; };
    rows.push_back(
        {arm.label(), arm.has_solved() ? absl::StrCat(arm.solved().runs(), "/", arm.runs()) : "",
         arm.has_solved() ? FormatSolve(arm.solved()) : "",
         arm.has_solved() ? FormatSolve(arm.sustained()) : "",
         if_sound(FormatEstimate(last.mean_return())),
         if_sound(FormatShare(last.success_rate().iqm())),
         by_success && last.has_success_length() ? FormatEstimate(last.success_length()) : "",
         last.has_mean_degree() ? FormatEstimate(last.mean_degree()) : "",
         if_sound(FormatSeconds(arm.seconds().iqm())),
         if_sound(FormatBytes(arm.memory_bytes().iqm())),
         arm.failed() > 0 ? absl::StrCat(arm.failed(), "/", arm.runs()) : ""});
  }
  for (size_t column = rows[0].size(); column-- > 1;) {
    const auto empty = [column](const Cells& row) { return row[column].empty(); };
    if (!std::all_of(rows.begin() + 1, rows.end(), empty)) continue;
    for (Cells& row : rows) row.erase(row.begin() + column);
  }
  return rows;
}

std::string Explanation(const StudyResults& results, absl::string_view separator) {
  const v1::Study& study = results.plan().study();
  const v1::Target& last = *study.stages().rbegin();
  std::string text = absl::StrCat(
      study.config().env(), ": ", study.seeds(), " seeds from ", study.config().seed(),
      ", each for ", last.episodes() > 0 ? FormatCount(last.episodes()) + " episodes or " : "",
      FormatCount(last.steps()), " steps", last.solved() || last.sustained() ? " at most." : ".",
      separator, "Figures are interquartile means over seeds, with 95% bootstrap intervals.");
  const auto unsolved = [](const v1::ArmSummary& arm) {
    return arm.has_sustained() && arm.sustained().runs() < arm.runs();
  };
  if (std::ranges::any_of(results.summary().arms(), unsolved)) {
    absl::StrAppend(
        &text, separator,
        "A run that never solves counts at the limit; \">\" marks a mean that this holds down.");
  }
  for (int arm = 0; arm < results.plan().arms().size(); ++arm) {
    const auto failed = std::ranges::find_if(
        results.runs(arm), [](const v1::StudyRun& run) { return !run.error().empty(); });
    if (failed == results.runs(arm).end()) continue;
    absl::StrAppend(&text, separator, failed->label(), " failed with seed ", failed->seed(), ": ",
                    failed->error());
  }
  return text;
}

std::string SummaryCsv(const v1::StudySummary& summary) {
  std::string csv = "learner,figure,stage,runs,iqm,low,high,mean,median,least,most\n";
  for (const v1::ArmSummary& arm : summary.arms()) {
    const auto add = [&](const char* figure, const std::string& stage, int runs,
                         const v1::Estimate& e) {
      if (&e == &v1::Estimate::default_instance()) return;
      csv += CsvLine(Cells{arm.label(), figure, stage, absl::StrCat(runs), Exact(e.iqm()),
                           Exact(e.low()), Exact(e.high()), Exact(e.mean()), Exact(e.median()),
                           Exact(e.least()), Exact(e.most())});
    };
    const int sound = arm.runs() - arm.failed();
    add("solved_at_step", "", arm.solved().runs(), arm.solved().steps());
    add("sustained_at_step", "", arm.sustained().runs(), arm.sustained().steps());
    for (int number = 1; const v1::StageSummary& stage : arm.stages()) {
      const std::string at = absl::StrCat(number++);
      add("steps", at, sound, stage.steps());
      add("episodes", at, sound, stage.episodes());
      add("mean_return", at, sound, stage.mean_return());
      add("success_rate", at, sound, stage.success_rate());
      add("success_length", at, sound, stage.success_length());
      add("mean_degree", at, sound, stage.mean_degree());
    }
    add("seconds", "", sound, arm.seconds());
    add("memory_bytes", "", sound, arm.memory_bytes());
  }
  return csv;
}

std::string RunsCsv(const StudyResults& results) {
  std::string csv =
      "learner,seed,steps,episodes,solved_at_step,sustained_at_step,mean_return,success_rate,"
      "success_length,mean_degree,seconds,memory_bytes,digest,error\n";
  for (int arm = 0; arm < results.plan().arms().size(); ++arm) {
    for (const v1::StudyRun& run : results.runs(arm)) {
      const bool sound = run.error().empty() && !run.stages().empty();
      const v1::Milestone& last =
          sound ? *run.stages().rbegin() : v1::Milestone::default_instance();
      const v1::Score& score = last.score();
      csv += CsvLine(Cells{
          run.label(), absl::StrCat(run.seed()), ExactIf(sound, last.steps()),
          ExactIf(sound, last.episodes()), ExactIf(run.has_solved_at_step(), run.solved_at_step()),
          ExactIf(run.has_sustained_at_step(), run.sustained_at_step()),
          ExactIf(sound, score.mean_return()), ExactIf(sound, score.success_rate()),
          ExactIf(score.has_mean_success_length(), score.mean_success_length()),
          ExactIf(score.has_mean_degree(), score.mean_degree()), Exact(run.seconds()),
          Exact(run.memory_bytes()), run.digest(), run.error()});
    }
  }
  return csv;
}

}  // namespace

std::string FormatEstimate(const v1::Estimate& estimate, double scale) {
  std::string text = FormatNumber(scale * estimate.iqm());
  if (estimate.low() == estimate.high()) return text;
  return absl::StrCat(text, " [", FormatNumber(scale * estimate.low()), " to ",
                      FormatNumber(scale * estimate.high()), "]");
}

std::string FormatSolve(const v1::SolveEstimate& solve) {
  if (solve.runs() == 0) return "never";
  return (solve.lower_bound() ? "> " : "") + FormatEstimate(solve.steps());
}

std::string StudyText(const StudyResults& results) {
  std::vector<Cells> rows = SummaryRows(results);
  TextTable table(rows[0]);
  for (size_t row = 1; row < rows.size(); ++row) table.Add(std::move(rows[row]));
  return absl::StrCat(table.Render(), "\n", Explanation(results, "\n"), "\n");
}

PageSection StudySection(const StudyResults& results) {
  return {.text = Explanation(results, " "),
          .table = SummaryRows(results),
          .plots = PlotStudy(results)};
}

std::map<std::string, std::string> StudyFiles(const StudyResults& results) {
  return {{kStudyReportFile, HtmlPage("Learners on " + results.plan().study().config().env(),
                                      {StudySection(results)})},
          {"summary.csv", SummaryCsv(results.summary())},
          {kStudyRunsFile, RunsCsv(results)}};
}

}  // namespace quarry
