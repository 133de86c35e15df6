#include "fuzzy/batch_goal.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fuzzy/batch_goal.cc"
#include "hwy/foreach_target.h"
// The rest must follow foreach_target.h.
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace quarry::fuzzy::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kCopyPadding>;
using Code = BatchGoal::Operation::Code;

// Also adds 0 to `poison` for a finite value, and NaN for any other.
HWY_INLINE void LoadInput(const BatchGoal::Input& input, const Table<float>& table, int first,
                          int count, float* row, float* poison) {
  const Floats d;
  const float* values = table[first].data() + input.index;
  const int width = table.width();
  for (int i = 0; i < count; ++i) row[i] = values[i * width];
  for (int i = 0; i < count; i += hn::Lanes(d)) {
    const auto x = hn::LoadU(d, row + i);
    hn::StoreU(hn::Add(hn::LoadU(d, poison + i), hn::Sub(x, x)), d, poison + i);
    hn::StoreU(hn::Min(hn::Max(x, hn::Set(d, input.low)), hn::Set(d, input.high)), d, row + i);
  }
}

template <typename V>
HWY_INLINE V ApplyHedge(Hedge hedge, V degree) {
  const Floats d;
  const V rest = hn::Sub(hn::Set(d, 1), degree);
  if (hedge == Hedge::kNot) return rest;
  if (hedge == Hedge::kVery) return hn::Mul(degree, degree);
  if (hedge == Hedge::kSomewhat) return hn::Sqrt(degree);
  return hn::IfThenElse(hn::Le(degree, hn::Set(d, 0.5f)), hn::Mul(hn::Add(degree, degree), degree),
                        hn::Sub(hn::Set(d, 1), hn::Mul(hn::Add(rest, rest), rest)));
}

// Taken by value, so that the stores to `rows` cannot be thought to change it.
HWY_INLINE void RunOperation(const BatchGoal::Operation operation, int count, float* rows) {
  const Floats d;
  float* target = rows + operation.target * BatchGoal::kBlock;
  const float* operand = rows + operation.operand * BatchGoal::kBlock;
  const auto constant = [&](int i) HWY_ATTR { return hn::Set(d, operation.constants[i]); };
  const auto each = [&](const auto& apply) HWY_ATTR {
    for (int i = 0; i < count; i += hn::Lanes(d)) {
      hn::StoreU(apply(hn::LoadU(d, operand + i), hn::LoadU(d, target + i)), d, target + i);
    }
  };
  using V = hn::Vec<Floats>;
  switch (operation.code) {
    case Code::kTrapezoid:
      return each([&](V x, V) HWY_ATTR {
        const V one = hn::Set(d, 1);
        const V rise = hn::Mul(hn::Sub(x, constant(0)), constant(4));
        const V fall = hn::Mul(hn::Sub(constant(3), x), constant(5));
        const V side = hn::IfThenElse(hn::Lt(x, constant(1)), rise,
                                      hn::IfThenElse(hn::Gt(x, constant(2)), fall, one));
        return hn::Min(hn::Max(side, hn::Zero(d)), one);
      });
    case Code::kGaussian:
      return each([&](V x, V) HWY_ATTR {
        // Nine scaled widths out, the degree is 1e-35. Going on would reach slow denormals.
        const V far =
            hn::Min(hn::Abs(hn::Mul(hn::Sub(x, constant(0)), constant(1))), hn::Set(d, 9));
        return hn::Min(hn::Exp(d, hn::Neg(hn::Mul(far, far))), hn::Set(d, 1));
      });
    case Code::kHedge:
      return each([&](V x, V) HWY_ATTR { return ApplyHedge(operation.hedge, x); });
    case Code::kAtLeast:
      return each([&](V x, V) HWY_ATTR { return hn::Max(x, constant(0)); });
    case Code::kAtMost:
      return each([&](V x, V) HWY_ATTR { return hn::Min(x, constant(0)); });
    case Code::kAnd:
      return each([](V x, V so_far) HWY_ATTR { return hn::Min(x, so_far); });
    case Code::kOr:
      return each([](V x, V so_far) HWY_ATTR { return hn::Max(x, so_far); });
  }
}

bool RunGoal(std::span<const BatchGoal::Input> inputs,
             std::span<const BatchGoal::Operation> operations, const Table<float>& observation,
             const Table<float>& info, float* rows, Column<float>& degree) {
  const Floats d;
  const float* result = rows + inputs.size() * BatchGoal::kBlock;
  auto poison = hn::Zero(d);
  for (int first = 0; first < degree.copies(); first += BatchGoal::kBlock) {
    const int count = std::min(BatchGoal::kBlock, degree.copies() - first);
    float* out = degree.data() + first;
    for (int i = 0; i < count; i += hn::Lanes(d)) hn::StoreU(hn::Zero(d), d, out + i);
    for (size_t i = 0; i < inputs.size(); ++i) {
      LoadInput(inputs[i], inputs[i].source == Source::kInfo ? info : observation, first, count,
                rows + i * BatchGoal::kBlock, out);
    }
    for (const BatchGoal::Operation& operation : operations) RunOperation(operation, count, rows);
    for (int i = 0; i < count; i += hn::Lanes(d)) {
      poison = hn::Add(poison, hn::LoadU(d, out + i));
      hn::StoreU(hn::Add(hn::LoadU(d, out + i), hn::LoadU(d, result + i)), d, out + i);
    }
  }
  return hn::AllFalse(d, hn::IsNaN(poison));
}

}  // namespace quarry::fuzzy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quarry::fuzzy {
namespace {

using Code = BatchGoal::Operation::Code;

float FiniteFloat(double value) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  return static_cast<float>(std::clamp(value, -kLargest, kLargest));
}

BatchGoal::Operation TermOperation(const Term& term, int target, int input) {
  if (term.shape == Term::Shape::kGaussian) {
    const float scale = FiniteFloat(std::sqrt(0.5) / term.parameters[1]);
    return {Code::kGaussian, target, input, {}, {FiniteFloat(term.parameters[0]), scale}};
  }
  const auto [a, b, c, d] = term.Corners();
  // A vertical edge has no slope: beyond it the degree is 0.
  const auto slope = [](double from, double to) {
    return from < to ? FiniteFloat(1 / (to - from)) : 0;
  };
  const std::array constants = {FiniteFloat(a), FiniteFloat(b), FiniteFloat(c),
                                FiniteFloat(d), slope(a, b),    slope(c, d)};
  return {Code::kTrapezoid, target, input, {}, constants};
}

}  // namespace

HWY_EXPORT(RunGoal);

BatchGoal::BatchGoal(const Goal& goal) {
  for (const Variable& variable : goal.variables()) {
    // Every term is flat this far out, and differences of such values cannot overflow.
    const Bounds bounds = variable.bounds.value_or(Bounds{-1e37, 1e37});
    inputs_.push_back(
        {variable.source, variable.index, FiniteFloat(bounds.low), FiniteFloat(bounds.high)});
  }
  Emit(goal, goal.expression(), static_cast<int>(inputs_.size()));
  rows_.resize((std::ranges::max(operations_, {}, &Operation::target).target + 1) * kBlock);
}

void BatchGoal::Emit(const Goal& goal, const Expression& expression, int target) {
  if (expression.kind == Expression::Kind::kClause) {
    const Clause& clause = goal.clauses()[expression.clause];
    operations_.push_back(TermOperation(clause.term, target, clause.variable));
    for (size_t i = clause.hedges.size(); i-- > 0;) {
      operations_.push_back({Code::kHedge, target, target, clause.hedges[i]});
    }
    return;
  }
  const bool all = expression.kind == Expression::Kind::kAnd;
  int row = target;
  for (const Expression& operand : expression.operands) {
    Emit(goal, operand, row);
    if (operand.weight != 1) {
      const float limit = FiniteFloat(all ? 1 - operand.weight : operand.weight);
      operations_.push_back({all ? Code::kAtLeast : Code::kAtMost, row, row, {}, {limit}});
    }
    if (row != target) operations_.push_back({all ? Code::kAnd : Code::kOr, target, row});
    row = target + 1;
  }
  if (expression.kind == Expression::Kind::kNot) {
    operations_.push_back({Code::kHedge, target, target, Hedge::kNot});
  }
}

bool BatchGoal::Evaluate(const Table<float>& observation, const Table<float>& info,
                         Column<float>& degree) {
  return HWY_DYNAMIC_DISPATCH(RunGoal)(inputs_, operations_, observation, info, rows_.data(),
                                       degree);
}

}  // namespace quarry::fuzzy
#endif
