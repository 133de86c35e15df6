// A goal in words, with every name looked up.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/spec.h"
#include "fuzzy/vocabulary.h"

namespace quarry::fuzzy {

struct Clause {
  // Into Goal::variables().
  int variable = 0;
  // As written; the last applies first.
  std::vector<Hedge> hedges;
  Term term;
  // The term as a goal spells it.
  std::string term_words;

  double Degree(double x) const;
};

class Goal {
 public:
  // `text` is the user's, and may use what the environment declares.
  static absl::StatusOr<Goal> Compile(absl::string_view text, const EnvironmentSpec& spec,
                                      int seat);
  // The vocabulary must already hold the program's declarations.
  static absl::StatusOr<Goal> Compile(const Program& program, const Vocabulary& vocabulary);

  // Those that the clauses name, in order of first use.
  const std::vector<Variable>& variables() const { return variables_; }
  const std::vector<Clause>& clauses() const { return clauses_; }
  const Expression& expression() const { return expression_; }

  // Replaces the partition of each variable on this dimension of the observation. No clause
  // changes.
  void SetPartition(int dimension, const Partition& partition);

  // How far the goal is met, from 0 to 1, given the degree of each clause.
  template <typename ClauseDegree>
  double Combine(const ClauseDegree& degree_of) const {
    return CombineIn(expression_, degree_of);
  }

  // The value of one of its variables, within bounds.
  double Read(int variable, std::span<const float> observation, std::span<const float> info) const {
    const Variable& read = variables_[variable];
    return read.Clamp((read.source == Source::kInfo ? info : observation)[read.index]);
  }

  double Degree(std::span<const float> observation, std::span<const float> info) const;

  // "angle is very near 0".
  std::string Words(const Clause& clause) const;
  // The expression, with brackets that show its grouping.
  std::string Words() const { return WordsIn(expression_); }

 private:
  template <typename ClauseDegree>
  static double CombineIn(const Expression& expression, const ClauseDegree& degree_of) {
    if (expression.kind == Expression::Kind::kClause) return degree_of(expression.clause);
    if (expression.kind == Expression::Kind::kNot) {
      return 1 - CombineIn(expression.operands[0], degree_of);
    }
    const bool all = expression.kind == Expression::Kind::kAnd;
    double result = all ? 1 : 0;
    for (const Expression& operand : expression.operands) {
      const double degree = CombineIn(operand, degree_of);
      result = all ? std::min(result, std::max(1 - operand.weight, degree))
                   : std::max(result, std::min(operand.weight, degree));
    }
    return result;
  }

  std::string WordsIn(const Expression& expression) const;

  std::vector<Variable> variables_;
  std::vector<Clause> clauses_;
  Expression expression_;
};

}  // namespace quarry::fuzzy
