#include "fuzzy/goal.h"

#include "absl/strings/str_join.h"

namespace quarry::fuzzy {

double Clause::Degree(double x) const {
  double degree = term.Degree(x);
  for (size_t i = hedges.size(); i-- > 0;) degree = Hedged(hedges[i], degree);
  return degree;
}

absl::StatusOr<Goal> Goal::Compile(absl::string_view text, const EnvironmentSpec& spec, int seat) {
  QUARRY_ASSIGN_OR_RETURN(const Program program, Parse(text));
  QUARRY_ASSIGN_OR_RETURN(const Vocabulary vocabulary,
                          Vocabulary::Create(spec.seats[seat].observation, spec.info,
                                             spec.goal_declarations, program.declarations));
  return Compile(program, vocabulary);
}

absl::StatusOr<Goal> Goal::Compile(const Program& program, const Vocabulary& vocabulary) {
  if (!program.goal) {
    return ErrorAt(program.end, "expected a goal, such as \"position is near 1\"");
  }
  Goal goal;
  goal.expression_ = *program.goal;
  for (const ClauseSyntax& clause : program.clauses) {
    QUARRY_ASSIGN_OR_RETURN(Variable variable, vocabulary.Find(clause.variable));
    QUARRY_ASSIGN_OR_RETURN(Term term, FindTerm(variable, clause));
    const int index = std::ranges::find(goal.variables_, variable.name, &Variable::name) -
                      goal.variables_.begin();
    if (index == std::ssize(goal.variables_)) goal.variables_.push_back(std::move(variable));
    std::string words = clause.near ? term.name : Spelling(term.name);
    goal.clauses_.push_back({index, clause.hedges, std::move(term), std::move(words)});
  }
  return goal;
}

void Goal::SetPartition(int dimension, const Partition& partition) {
  for (Variable& variable : variables_) {
    if (variable.source == Source::kObservation && variable.index == dimension)
      variable.partition = partition;
  }
}

double Goal::Degree(std::span<const float> observation, std::span<const float> info) const {
  return Combine([&](int index) {
    const Clause& clause = clauses_[index];
    return clause.Degree(Read(clause.variable, observation, info));
  });
}

std::string Goal::Words(const Clause& clause) const {
  std::string words = Spelling(variables_[clause.variable].name) + " is ";
  for (const Hedge hedge : clause.hedges) {
    absl::StrAppend(&words, kHedgeNames[static_cast<int>(hedge)], " ");
  }
  return words + clause.term_words;
}

std::string Goal::WordsIn(const Expression& expression) const {
  if (expression.kind == Expression::Kind::kClause) return Words(clauses_[expression.clause]);
  if (expression.kind == Expression::Kind::kNot) {
    return absl::StrCat("not (", WordsIn(expression.operands[0]), ")");
  }
  std::vector<std::string> parts;
  for (const Expression& operand : expression.operands) {
    const bool list =
        operand.kind == Expression::Kind::kAnd || operand.kind == Expression::Kind::kOr;
    parts.push_back(list ? absl::StrCat("(", WordsIn(operand), ")") : WordsIn(operand));
    if (operand.weight != 1) absl::StrAppend(&parts.back(), " with ", operand.weight);
  }
  return absl::StrJoin(parts, expression.kind == Expression::Kind::kAnd ? " and " : " or ");
}

}  // namespace quarry::fuzzy
