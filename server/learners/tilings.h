#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/space.h"
#include "learners/ranges.h"

namespace quarry {

// Grids over the observation, each shifted against the last by 1, 3, 5, ... parts of a tile along
// the dimensions (Miller and Glanz). Every value of a whole dimension is a tile of its own.
class Tilings {
 public:
  static constexpr int kMaxCount = 256;

  // The cells of all the tilings together. Unbounded dimensions count as real ones.
  static double CountCells(const Space& space, int count, int tiles);
  // Refuses more cells than can be numbered. `remedy` names the option to lower.
  static absl::Status CheckCells(double cells, const Space& space, absl::string_view remedy);

  // Every dimension has a usable range.
  Tilings(const Space& space, int count, int tiles);

  int count() const { return count_; }
  const UnitCube& cube() const { return cube_; }
  // In one tiling.
  uint64_t cell_count() const { return cell_count_; }

  // Writes the number of the observation's cell in each tiling.
  void Locate(std::span<const float> observation, std::span<uint64_t> cells) const;

  // The middle of a cell of the first tiling, as an observation.
  std::vector<float> Centre(uint64_t cell) const;

 private:
  struct Axis {
    bool whole;
    float low, high;
    uint64_t tiles;
    uint64_t stride;
  };

  int count_;
  int tiles_;
  UnitCube cube_;
  std::vector<Axis> axes_;
  // By dimension, then tiling: from this part of a tile on, the shifted grid is in the next tile.
  std::vector<uint32_t> thresholds_;
  uint64_t cell_count_ = 1;
};

}  // namespace quarry
