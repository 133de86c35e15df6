#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "analysis/goal_explanation.h"
#include "cli/frame/command.h"
#include "cli/frame/session_draft.h"
#include "text/layout.h"

namespace quarry::cli::goal_command {
namespace {

std::string Profile(const v1::ClauseMeaning& clause) {
  constexpr std::array kBars = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string bars;
  for (const double degree : clause.degrees())
    bars += kBars[std::lround(degree * (kBars.size() - 1))];
  return absl::StrCat(FormatNumber(clause.low()), " |", bars, "| ", FormatNumber(clause.high()));
}

std::string PeakText(const v1::GoalPeak& peak) {
  const auto named = [](std::string* out, const v1::NamedValue& value) {
    absl::StrAppend(out, value.name(), " ", FormatNumber(value.value()),
                    value.unit().empty() ? "" : " ", value.unit());
  };
  return absl::StrCat("degree ", FormatNumber(peak.degree()), " at ",
                      absl::StrJoin(peak.values(), ", ", named));
}

std::string VariablesText(const v1::GoalExplanation& explanation) {
  TextTable table({"variable", "reads", "range", "terms"});
  for (const v1::VariableMeaning& variable : explanation.variables()) {
    const std::string range =
        variable.has_low() ? absl::StrCat(FormatNumber(variable.low()), " .. ",
                                          FormatNumber(variable.high()), " ", variable.unit())
                           : "unbounded";
    const auto name = [](std::string* out, const v1::TermMeaning& term) {
      out->append(term.name());
    };
    table.Add(
        {variable.name(), variable.source(), range, absl::StrJoin(variable.terms(), ", ", name)});
  }
  return std::string(absl::StripTrailingAsciiWhitespace(table.Render()));
}

std::string ExplanationText(const v1::GoalExplanation& explanation) {
  std::vector<std::string> lines;
  const auto add = [&lines](const auto&... pieces) {
    lines.push_back(Printable(absl::StrCat(pieces...)));
  };
  if (explanation.goal().empty()) {
    add("No goal is given. One may use these variables, with their terms or \"near NUMBER\":");
  } else {
    add("Goal: ", explanation.goal());
  }
  for (const v1::ClauseMeaning& clause : explanation.clauses()) {
    add();
    add("  ", clause.words(), ": ", clause.shape());
    add("  ", Profile(clause));
  }
  lines.insert(lines.end(), {"", VariablesText(explanation), ""});
  if (explanation.has_peak()) add("Peak: ", PeakText(explanation.peak()));
  if (explanation.has_best_seen()) {
    add("Best in ", FormatCount(explanation.steps_played()),
        " random steps: ", PeakText(explanation.best_seen()));
  }
  if (!explanation.mode().empty())
    add("Reward (mode ", explanation.mode(), "): ", explanation.reward());
  for (const std::string& note : explanation.notes()) add(note);
  for (const std::string& warning : explanation.warnings()) add("Warning: ", warning);
  return absl::StrJoin(lines, "\n");
}

class Explain : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("GOAL", text_, "A goal in words; with none, list what a goal may use");
    arguments.Add("--env NAME", draft_.env, "The environment; see `quarry envs`").Required();
    arguments.Add("--env-set KEY=VALUE", draft_.env_options, "An option of the environment");
    arguments.Add("--goal TEXT", draft_.goal, "The same as GOAL, as `quarry train` takes it");
    arguments.Add("--goal-set KEY=VALUE", draft_.goal_options, "An option of the goal");
    arguments.Add("--seat SEAT", seat_, "In a game, whose goal it is");
  }

  absl::Status Run(Context& context) override {
    if (!text_.empty() && !draft_.goal.empty())
      return InvalidArgument("give GOAL or --goal, not both");
    draft_.goal += text_;
    QUARRY_ASSIGN_OR_RETURN(const v1::SessionConfig config, draft_.Build());
    QUARRY_ASSIGN_OR_RETURN(const v1::GoalExplanation explanation, ExplainGoal(config, seat_));
    context.Print(explanation, ExplanationText(explanation));
    return absl::OkStatus();
  }

  std::string text_;
  SessionDraft draft_;
  std::string seat_;
};

const bool kRegistered =
    AddCommandGroup("goal", "Goals in words") &&
    AddCommand<Explain>("goal explain", "Show what a goal means, and where it peaks");

}  // namespace
}  // namespace quarry::cli::goal_command
