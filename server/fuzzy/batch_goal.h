// A goal compiled to a flat list of vector operations, to be run over every copy at once.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/batch.h"
#include "fuzzy/goal.h"

namespace quarry::fuzzy {

class BatchGoal {
 public:
  // Copies are taken this many at a time, so that the rows in use stay in the first cache.
  static constexpr int kBlock = 256;

  struct Input {
    Source source;
    int index;
    float low, high;
  };

  // Works on rows of kBlock values: first a row for each input, then a stack of degrees.
  struct Operation {
    enum class Code : uint8_t { kTrapezoid, kGaussian, kHedge, kAtLeast, kAtMost, kAnd, kOr };

    Code code;
    int target;
    int operand;
    Hedge hedge;
    std::array<float, 6> constants;
  };

  explicit BatchGoal(const Goal& goal);

  // A copy's degree is NaN if a value that the goal reads there is not finite. Returns false if
  // there may be such a copy.
  bool Evaluate(const Table<float>& observation, const Table<float>& info, Column<float>& degree);

 private:
  void Emit(const Goal& goal, const Expression& expression, int target);

  std::vector<Input> inputs_;
  std::vector<Operation> operations_;
  std::vector<float> rows_;
};

}  // namespace quarry::fuzzy
