// What a walker senses of a board, and the words that a goal has for it.
#pragma once

#include <string>
#include <vector>

#include "core/batch.h"
#include "core/space.h"
#include "envs/grid/grid_map.h"

namespace quarry::grid {

struct GridView {
  // `name` is "offsets", "axes", "distance", "benefit_cost" or "cell". Benefit and cost fade to 0
  // at `radius` cells from a goal or a trap; 0 stands for the board's longer side, less one.
  GridView(const GridMap& map, absl::string_view name, double radius);

  Space observation;
  // Every measure that the observation leaves out.
  Space info;
  // A row for each cell.
  Table<float> observations;
  Table<float> infos;
  std::string declarations;
  // In words, using only what is observed where that can be done.
  std::string goal;
};

}  // namespace quarry::grid
