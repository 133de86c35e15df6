#include "analysis/goal_peak.h"

#include <cmath>

#include "core/random.h"

namespace quarry {
namespace {

constexpr int kPeakGrid = 240;
// Each costs a degree of the whole goal.
constexpr int kPeakTrials = 40'000;

// A grid over the range, and the points where a clause may peak.
std::vector<double> PeakCandidates(const fuzzy::Goal& goal, int index) {
  const fuzzy::Variable& variable = goal.variables()[index];
  const auto [low, high] = RangeOfInterest(goal, index);
  std::vector<double> values;
  for (const fuzzy::Clause& clause : goal.clauses()) {
    if (clause.variable == index) values.push_back(variable.Clamp(clause.term.Peak()));
  }
  for (int i = 0; i <= kPeakGrid; ++i) values.push_back(std::lerp(low, high, 1.0 * i / kPeakGrid));
  if (variable.dimension.whole) {
    for (double& value : values) value = variable.Clamp(std::round(value));
  }
  return values;
}

// Follows the goal's own structure, but with means for `and`. A minimum is flat in all but its
// weakest operand, which would leave a search with no way up.
double SmoothDegree(const fuzzy::Goal& goal, const fuzzy::Expression& expression,
                    std::span<const double> values, bool negated) {
  using Kind = fuzzy::Expression::Kind;
  if (expression.kind == Kind::kClause) {
    const fuzzy::Clause& clause = goal.clauses()[expression.clause];
    const double degree = clause.Degree(values[clause.variable]);
    return negated ? 1 - degree : degree;
  }
  negated ^= expression.kind == Kind::kNot;
  const bool all = (expression.kind == Kind::kAnd) != negated;
  double result = 0;
  for (const fuzzy::Expression& operand : expression.operands) {
    const double degree = operand.weight * SmoothDegree(goal, operand, values, negated);
    result = all ? result + degree / expression.operands.size() : std::max(result, degree);
  }
  return result;
}

}  // namespace

fuzzy::Bounds RangeOfInterest(const fuzzy::Goal& goal, int variable) {
  if (goal.variables()[variable].bounds) return *goal.variables()[variable].bounds;
  std::vector<double> marks;
  for (const fuzzy::Clause& clause : goal.clauses()) {
    const std::vector<double>& p = clause.term.parameters;
    if (clause.variable != variable) continue;
    if (clause.term.shape == fuzzy::Term::Shape::kGaussian) {
      marks.insert(marks.end(), {p[0] - 3 * p[1], p[0] + 3 * p[1]});
    } else {
      marks.insert(marks.end(), p.begin(), p.end());
    }
  }
  const auto [low, high] = std::ranges::minmax(marks);
  const double margin = high > low ? (high - low) / 6 : 1;
  return {low - margin, high + margin};
}

double DegreeAt(const fuzzy::Goal& goal, std::span<const double> values) {
  return goal.Combine([&](int index) {
    const fuzzy::Clause& clause = goal.clauses()[index];
    return clause.Degree(values[clause.variable]);
  });
}

std::vector<double> FindGoalPeak(const fuzzy::Goal& goal) {
  const int count = static_cast<int>(goal.variables().size());
  std::vector<std::vector<double>> candidates(count);
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) {
    candidates[i] = PeakCandidates(goal, i);
    values[i] = candidates[i].front();
  }
  const auto merit = [&] {
    return std::pair(DegreeAt(goal, values), SmoothDegree(goal, goal.expression(), values, false));
  };
  Random random(0);
  std::vector<double> best = values;
  auto best_merit = merit();
  // Climbs one variable at a time, from the clauses' own peaks and then from random starts.
  for (int trials = 0; trials < kPeakTrials && (trials == 0 || best_merit.first < 1);) {
    auto current = merit();
    for (int turn = 0; turn < 2 * count; ++turn) {
      double& value = values[turn % count];
      for (const double candidate : candidates[turn % count]) {
        const double before = std::exchange(value, candidate);
        ++trials;
        const auto tried = merit();
        if (tried > current) {
          current = tried;
        } else {
          value = before;
        }
      }
    }
    if (current > best_merit) {
      best_merit = current;
      best = values;
    }
    for (int i = 0; i < count; ++i) values[i] = candidates[i][random.Below(candidates[i].size())];
  }
  return best;
}

}  // namespace quarry
