#include "learners/cell_table.h"

#include <algorithm>
#include <limits>

namespace quarry {

OptionSpec CellTable::LimitOption() {
  return IntegerOption("max_cells", 1'000'000, 1, 100'000'000,
                       "The most visited cells to keep apart; later ones share their values");
}

size_t CellTable::EstimateMemory(const Options& options, double cells, size_t width,
                                 size_t bytes_per_weight) {
  constexpr size_t kBytesPerKey = 32;
  // A vector or a hash table may have grown to twice its contents.
  return 2 * static_cast<size_t>(std::min(cells, options.Real("max_cells"))) *
         (kBytesPerKey + width * bytes_per_weight);
}

CellTable::CellTable(const Options& options, int width, int spare_rows)
    : width_(width),
      spare_rows_(spare_rows),
      max_cells_(std::min<size_t>(options.Integer("max_cells"),
                                  std::numeric_limits<int32_t>::max() / width - spare_rows)),
      weights_(static_cast<size_t>(spare_rows) * width) {}

int CellTable::Add(uint64_t cell, int spare) {
  if (cells_.size() == max_cells_) return spare;
  const int row = spare_rows_ + static_cast<int>(cells_.size());
  rows_.emplace(cell, row);
  cells_.push_back(cell);
  weights_.resize(weights_.size() + width_);
  return row;
}

void CellTable::Archive(StateArchive archive) {
  archive.Growing("cells", cells_, max_cells_);
  weights_.resize((spare_rows_ + cells_.size()) * width_);
  archive.Fixed("weights", weights_);
  if (!archive.loading()) return;
  rows_.clear();
  rows_.reserve(cells_.size());
  for (int row = spare_rows_; const uint64_t cell : cells_) rows_.emplace(cell, row++);
  archive.Require(rows_.size() == cells_.size(), "cells");
}

}  // namespace quarry
