#include "analysis/goal_explanation.h"

#include <cmath>
#include <map>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "analysis/goal_peak.h"
#include "core/names.h"
#include "fuzzy/goal_stage.h"
#include "session/session.h"

namespace quarry {
namespace {

constexpr int kClauseSamples = 41;
constexpr int kExploringCopies = 32;
constexpr int kExploringSteps = 1000;
// A goal that cannot be met better than this was probably not meant.
constexpr double kPoorDegree = 0.5;

std::string RewardInWords(const std::string& mode) {
  const std::map<std::string, std::string> words = {
      {"hold",
       "each step pays degree - 1. A success counts as staying there for ever, and a failure as "
       "-2 a step for ever"},
      {"guide", "each step pays the environment's reward, plus the gain in degree as a hint"},
      {"final", "the terminating step pays its degree, and the others nothing"},
      {"paper", "each step pays a power of the overlap between the goal and the state's labels"},
      {"native", "each step pays the environment's reward; the degree is only measured"}};
  return words.at(mode);
}

v1::VariableMeaning DescribeVariable(const fuzzy::Variable& variable) {
  v1::VariableMeaning meaning;
  meaning.set_name(variable.name);
  meaning.set_unit(variable.dimension.unit);
  meaning.set_source((variable.source == fuzzy::Source::kInfo ? "info." : "obs.") +
                     fuzzy::Spelling(variable.dimension.name));
  if (variable.bounds) {
    meaning.set_low(variable.bounds->low);
    meaning.set_high(variable.bounds->high);
  }
  std::set<std::string> seen;
  for (const fuzzy::Term& term : variable.terms) {
    if (!seen.insert(FoldedName(term.name)).second) continue;
    v1::TermMeaning& described = *meaning.add_terms();
    described.set_name(term.name);
    described.set_shape(term.Formula());
  }
  return meaning;
}

v1::ClauseMeaning DescribeClause(const fuzzy::Goal& goal, const fuzzy::Clause& clause) {
  v1::ClauseMeaning meaning;
  meaning.set_words(goal.Words(clause));
  meaning.set_variable(goal.variables()[clause.variable].name);
  meaning.set_shape(clause.term.Formula());
  const auto [low, high] = RangeOfInterest(goal, clause.variable);
  meaning.set_low(low);
  meaning.set_high(high);
  for (int i = 0; i < kClauseSamples; ++i) {
    meaning.add_degrees(clause.Degree(std::lerp(low, high, i / (kClauseSamples - 1.0))));
  }
  return meaning;
}

void AddValue(const std::string& name, const Dimension& dimension, double value,
              v1::GoalPeak& peak) {
  v1::NamedValue& named = *peak.add_values();
  named.set_name(name);
  named.set_value(value);
  named.set_unit(dimension.unit);
}

void WarnOfClauses(const fuzzy::Goal& goal, v1::GoalExplanation& explanation) {
  for (const fuzzy::Clause& clause : goal.clauses()) {
    const fuzzy::Variable& variable = goal.variables()[clause.variable];
    if (variable.Clamp(clause.term.Peak()) == clause.term.Peak()) continue;
    explanation.add_warnings(absl::StrCat(Quoted(goal.Words(clause)), " peaks at ",
                                          clause.term.Peak(), ", but values are clamped to ",
                                          variable.bounds->low, " .. ", variable.bounds->high));
  }
}

// Two clauses on one variable, of which the peak leaves one unmet.
std::string FindConflict(const fuzzy::Goal& goal, std::span<const double> peak) {
  for (const fuzzy::Clause& unmet : goal.clauses()) {
    if (unmet.Degree(peak[unmet.variable]) >= kPoorDegree) continue;
    for (const fuzzy::Clause& other : goal.clauses()) {
      if (other.variable != unmet.variable || goal.Words(other) == goal.Words(unmet)) continue;
      return absl::StrCat("; ", Quoted(goal.Words(unmet)), " conflicts with ",
                          Quoted(goal.Words(other)));
    }
  }
  return "";
}

void AddPeak(const fuzzy::Goal& goal, v1::GoalExplanation& explanation) {
  const std::vector<double> values = FindGoalPeak(goal);
  v1::GoalPeak& peak = *explanation.mutable_peak();
  peak.set_degree(DegreeAt(goal, values));
  for (size_t i = 0; i < values.size(); ++i) {
    AddValue(goal.variables()[i].name, goal.variables()[i].dimension, values[i], peak);
  }
  if (peak.degree() >= kPoorDegree) return;
  explanation.add_warnings(absl::StrFormat("the best degree found is %.2f%s", peak.degree(),
                                           FindConflict(goal, values)));
}

// Bounds say nothing of which values go together: the best state that exists may not be the one
// that the user has in mind.
absl::Status AddBestSeen(Session& session, int seat, v1::GoalExplanation& explanation) {
  v1::GoalPeak& best = *explanation.mutable_best_seen();
  const EnvironmentSpec& spec = session.spec();
  for (int step = 0; step < kExploringSteps; ++step) {
    QUARRY_RETURN_IF_ERROR(session.Step());
    const StepRecord& record = session.record();
    for (int copy = 0; copy < record.copies(); ++copy) {
      const double degree = record.seats[seat].degree[copy];
      if (degree <= best.degree() && !best.values().empty()) continue;
      best.Clear();
      best.set_degree(degree);
      const auto add_all = [&](const Space& space, std::span<const float> values) {
        for (size_t i = 0; i < space.size(); ++i)
          AddValue(space[i].name, space[i], values[i], best);
      };
      add_all(spec.seats[seat].observation, record.after.seats[seat].observation[copy]);
      add_all(spec.info, record.after.info[copy]);
    }
  }
  explanation.set_steps_played(static_cast<int>(session.steps()));
  return absl::OkStatus();
}

absl::Status ListVariables(const EnvironmentSpec& spec, int seat,
                           v1::GoalExplanation& explanation) {
  QUARRY_ASSIGN_OR_RETURN(const fuzzy::Vocabulary vocabulary,
                          fuzzy::Vocabulary::Create(spec.seats[seat].observation, spec.info,
                                                    spec.goal_declarations, {}));
  for (const std::string& name : vocabulary.VariableNames()) {
    const absl::StatusOr<fuzzy::Variable> variable = vocabulary.Find({name});
    if (variable.ok()) *explanation.add_variables() = DescribeVariable(*variable);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Session>> RandomPlay(v1::SessionConfig config,
                                                    const SizeLimits& limits) {
  config.clear_seats();
  config.clear_learner();
  config.mutable_learner()->set_name(kRandomPlayer);
  config.set_copies(kExploringCopies);
  config.set_restart(v1::RESTART_SAME_STEP);
  return Session::Create(config, limits);
}

absl::StatusOr<int> GoalSeat(const Session& session, absl::string_view name) {
  if (!name.empty()) return session.FindSeat(name);
  const std::vector<SeatSpec>& seats = session.spec().seats;
  return (std::ranges::find(seats, "", &SeatSpec::default_player) - seats.begin()) % seats.size();
}

}  // namespace

absl::StatusOr<v1::GoalExplanation> ExplainGoal(const v1::SessionConfig& config,
                                                absl::string_view seat_name,
                                                const SizeLimits& limits) {
  QUARRY_ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, RandomPlay(config, limits));
  QUARRY_ASSIGN_OR_RETURN(const int seat, GoalSeat(*session, seat_name));
  const EnvironmentSpec& spec = session->spec();
  v1::GoalExplanation explanation;
  for (absl::string_view line : absl::StrSplit(spec.goal_declarations, '\n')) {
    if (absl::ConsumePrefix(&line, "# ")) explanation.add_notes(std::string(line));
  }
  const v1::Goal& given = session->config().seats().at(spec.seats[seat].name).goal();
  if (given.text().empty()) {
    QUARRY_RETURN_IF_ERROR(ListVariables(spec, seat, explanation));
    return explanation;
  }
  QUARRY_ASSIGN_OR_RETURN(const fuzzy::Goal goal, fuzzy::Goal::Compile(given.text(), spec, seat));
  QUARRY_ASSIGN_OR_RETURN(
      const Options options,
      Options::Parse(GoalOptions(), {given.options().begin(), given.options().end()}));
  explanation.set_goal(goal.Words());
  explanation.set_mode(options.Text("mode"));
  explanation.set_reward(RewardInWords(explanation.mode()));
  for (const fuzzy::Variable& variable : goal.variables())
    *explanation.add_variables() = DescribeVariable(variable);
  for (const fuzzy::Clause& clause : goal.clauses())
    *explanation.add_clauses() = DescribeClause(goal, clause);
  WarnOfClauses(goal, explanation);
  AddPeak(goal, explanation);
  if (explanation.mode() == "paper") {
    explanation.add_warnings("in mode paper, staying near the goal can pay more than finishing");
  }
  if (session->environment()) QUARRY_RETURN_IF_ERROR(AddBestSeen(*session, seat, explanation));
  return explanation;
}

}  // namespace quarry
