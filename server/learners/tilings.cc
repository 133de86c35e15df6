#include "learners/tilings.h"

#include <algorithm>

namespace quarry {
namespace {

// Shifted tilings reach one tile past the range.
int64_t TilesAlong(const Dimension& dimension, int count, int tiles) {
  if (dimension.whole && HasUsableRange(dimension)) return dimension.count();
  return count > 1 ? tiles + 1 : tiles;
}

}  // namespace

double Tilings::CountCells(const Space& space, int count, int tiles) {
  double cells = count;
  for (const Dimension& dimension : space) {
    cells *= static_cast<double>(TilesAlong(dimension, count, tiles));
  }
  return cells;
}

absl::Status Tilings::CheckCells(double cells, const Space& space, absl::string_view remedy) {
  if (cells < 0x1p63) return absl::OkStatus();
  return InvalidArgument("an observation of ", space.size(),
                         " dimensions makes a grid of more than 2^63 cells; use fewer dimensions "
                         "or fewer ",
                         remedy);
}

Tilings::Tilings(const Space& space, int count, int tiles)
    : count_(count), tiles_(tiles), cube_(space) {
  for (int shift = 1; const Dimension& dimension : space) {
    const uint64_t along = TilesAlong(dimension, count, tiles);
    axes_.push_back({dimension.whole, dimension.low, dimension.high, along, cell_count_});
    cell_count_ *= along;
    for (int tiling = 0; tiling < count; ++tiling) {
      thresholds_.push_back(count - tiling * shift % count);
    }
    if (!dimension.whole) shift += 2;
  }
}

void Tilings::Locate(std::span<const float> observation, std::span<uint64_t> cells) const {
  const uint32_t count = count_, parts = count * tiles_;
  for (uint32_t tiling = 0; tiling < count; ++tiling) cells[tiling] = tiling * cell_count_;
  uint64_t unshifted = 0;
  for (int i = 0; i < std::ssize(axes_); ++i) {
    const Axis axis = axes_[i];
    if (axis.whole) {
      const double value = std::clamp(observation[i], axis.low, axis.high);
      unshifted += axis.stride * static_cast<uint32_t>(value - axis.low);
      continue;
    }
    const uint32_t part = std::min(parts - 1, static_cast<uint32_t>(cube_.Scale(i, observation[i]) *
                                                                    static_cast<float>(parts)));
    unshifted += axis.stride * (part / count);
    const uint32_t within = part % count;
    const uint32_t* thresholds = &thresholds_[size_t{count} * i];
    for (uint32_t tiling = 1; tiling < count; ++tiling) {
      cells[tiling] += axis.stride * (within >= thresholds[tiling]);
    }
  }
  for (uint32_t tiling = 0; tiling < count; ++tiling) cells[tiling] += unshifted;
}

std::vector<float> Tilings::Centre(uint64_t cell) const {
  std::vector<float> centre;
  for (int i = 0; const Axis& axis : axes_) {
    const auto tile = static_cast<float>(cell / axis.stride % axis.tiles);
    centre.push_back(axis.whole ? axis.low + tile
                                : cube_.Unscale(i, (tile + 0.5F) / static_cast<float>(tiles_)));
    ++i;
  }
  return centre;
}

}  // namespace quarry
