#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/options.h"
#include "core/state.h"

namespace quarry {

// A row of weights for each cell of a large grid. Rows start as zeros and are made on the first
// visit, so memory follows experience. A cell with no row uses one of the first, spare rows, which
// stay zero until the table is full.
class CellTable {
 public:
  // The option "max_cells".
  static OptionSpec LimitOption();
  // For a grid of this many cells, with this many bytes held for each weight by anyone.
  static size_t EstimateMemory(const Options& options, double cells, size_t width,
                               size_t bytes_per_weight);

  CellTable(const Options& options, int width, int spare_rows);

  int Find(uint64_t cell, int spare) const {
    const auto found = rows_.find(cell);
    return found == rows_.end() ? spare : found->second;
  }
  int FindOrAdd(uint64_t cell, int spare) {
    const auto found = rows_.find(cell);
    return found == rows_.end() ? Add(cell, spare) : found->second;
  }

  int width() const { return width_; }
  // Row after row. Adding a row moves them.
  std::span<float> weights() { return weights_; }
  std::span<const float> row(size_t index) const {
    return {&weights_[index * width_], static_cast<size_t>(width_)};
  }
  // In the order of their rows.
  std::span<const uint64_t> cells() const { return cells_; }

  void Archive(StateArchive archive);

 private:
  int Add(uint64_t cell, int spare);

  int width_;
  int spare_rows_;
  size_t max_cells_;
  std::vector<uint64_t> cells_;
  absl::flat_hash_map<uint64_t, int32_t> rows_;
  std::vector<float> weights_;
};

}  // namespace quarry
