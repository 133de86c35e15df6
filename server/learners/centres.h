// The units of a map, laid out for vector kernels, and the distances from a point to them.
#pragma once

#include <span>
#include <vector>

#include "core/state.h"

namespace quarry {

// One row of floats for each unit. Units are stored in blocks, column by column within a block.
class UnitTable {
 public:
  static constexpr int kBlock = 16;

  // `filler` stands in the last block's unused places.
  explicit UnitTable(int width = 0, float filler = 0) : width_(width), filler_(filler) {}

  int size() const { return size_; }
  int width() const { return width_; }
  int blocks() const { return (size_ + kBlock - 1) / kBlock; }
  // Aligned for any vector.
  const float* data() const { return reinterpret_cast<const float*>(columns_.data()); }

  float& at(int unit, int column) { return columns_[Index(unit, column)].lanes[Lane(unit)]; }
  float at(int unit, int column) const { return columns_[Index(unit, column)].lanes[Lane(unit)]; }
  void Get(int unit, std::span<float> row) const {
    for (int column = 0; column < width_; ++column) row[column] = at(unit, column);
  }
  void Set(int unit, std::span<const float> row) {
    for (int column = 0; column < width_; ++column) at(unit, column) = row[column];
  }
  // New units hold the filler.
  void Grow(int size);
  void Add(std::span<const float> row);
  // Row after row.
  std::vector<float> Rows() const;

  // Takes the stored size, from `min_size` to `max_size`.
  void Archive(StateArchive archive, absl::string_view name, int min_size, int max_size);

 private:
  struct alignas(kBlock * sizeof(float)) BlockColumn {
    float lanes[kBlock];
  };

  static size_t Lane(size_t unit) { return unit % kBlock; }
  size_t Index(size_t unit, size_t column) const { return unit / kBlock * width_ + column; }

  int width_;
  float filler_;
  int size_ = 0;
  std::vector<BlockColumn> columns_;
};

struct Neighbour {
  int unit = 0;
  float squared_distance = 0;
};

// Points in a space whose coordinates, and those of queries, stay far below kFarAway.
class Centres : public UnitTable {
 public:
  static constexpr float kFarAway = 1e15F;

  explicit Centres(int dimensions = 0) : UnitTable(dimensions, kFarAway) {}

  void MoveToward(int unit, std::span<const float> point, float share) {
    for (int i = 0; i < width(); ++i) at(unit, i) += share * (point[i] - at(unit, i));
  }

  // The first of equals. There must be a unit.
  Neighbour Nearest(std::span<const float> point) const;
  // `distances` has room for blocks() * kBlock values.
  void SquaredDistances(std::span<const float> point, std::span<float> distances) const;
  // Replaces `found` with the units that are closer than this, in order.
  void Within(std::span<const float> point, float squared_radius,
              std::vector<Neighbour>& found) const;
};

}  // namespace quarry
