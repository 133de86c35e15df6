#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/policy.h"
#include "learners/cell_table.h"
#include "learners/tilings.h"

namespace quarry {

// Action values as sums of one weight from each tiling. A weight's index is row * actions + action.
struct TileValues {
  Tilings tilings;
  CellTable table;
  float initial_value;
  // By weight, and only with one tiling.
  std::vector<float> visits;

  float Sum(std::span<const int32_t> rows, size_t action) const {
    float sum = 0;
    for (const int32_t row : rows) sum += table.row(row)[action];
    return initial_value + sum;
  }

  void Sum(std::span<const int32_t> rows, std::span<float> values) const {
    for (size_t action = 0; action < values.size(); ++action) values[action] = Sum(rows, action);
  }
};

// With one tiling, its units are the cells that were visited.
std::shared_ptr<const Policy> MakeTilePolicy(TileValues values, ActionMenu menu);

}  // namespace quarry
