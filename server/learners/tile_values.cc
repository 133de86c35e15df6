#include "learners/tile_values.h"

#include <array>
#include <numeric>

#include "learners/greedy_policy.h"

namespace quarry {
namespace {

class TilePolicy final : public GreedyPolicy {
 public:
  TilePolicy(TileValues values, ActionMenu menu)
      : GreedyPolicy(std::move(menu)), q_(std::move(values)) {}

  void Values(std::span<const float> observation, std::span<float> values) const override {
    std::array<uint64_t, Tilings::kMaxCount> cells;
    std::array<int32_t, Tilings::kMaxCount> rows;
    const int count = q_.tilings.count();
    q_.tilings.Locate(observation, cells);
    for (int i = 0; i < count; ++i) rows[i] = q_.table.Find(cells[i], i);
    q_.Sum(std::span(rows).first(count), values);
  }

  std::vector<Unit> Units() const override {
    std::vector<Unit> units;
    if (q_.tilings.count() > 1) return units;
    const size_t actions = q_.table.width();
    for (const uint64_t cell : q_.table.cells()) {
      const auto visits = std::span(q_.visits).subspan(q_.table.Find(cell, 0) * actions, actions);
      units.push_back({.centre = q_.tilings.Centre(cell),
                       .usage = std::accumulate(visits.begin(), visits.end(), 0.0)});
    }
    return units;
  }

  // An even grid is a nearest-centre map with a unit in every cell.
  std::optional<MapModel> Model() const override {
    constexpr uint64_t kMostUnits = 1 << 16;
    if (q_.tilings.count() > 1 || q_.tilings.cell_count() > kMostUnits) return std::nullopt;
    MapModel model;
    const UnitCube& cube = q_.tilings.cube();
    cube.Describe(model);
    MapModel::Layer& layer = model.layers.emplace_back();
    // Highest first, since a point on a border belongs to the cell above it.
    for (uint64_t cell = q_.tilings.cell_count(); cell-- > 0;) {
      for (int i = 0; const float value : q_.tilings.Centre(cell)) {
        layer.centres.push_back(cube.Scale(i++, value));
      }
      layer.sharpness.push_back(1);
      for (const float weight : q_.table.row(q_.table.Find(cell, 0))) {
        layer.values.push_back(q_.initial_value + weight);
      }
    }
    return model;
  }

 private:
  TileValues q_;
};

}  // namespace

std::shared_ptr<const Policy> MakeTilePolicy(TileValues values, ActionMenu menu) {
  return std::make_shared<TilePolicy>(std::move(values), std::move(menu));
}

}  // namespace quarry
