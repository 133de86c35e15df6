#include "learners/fuzzy_qmap/layer.h"

#include <algorithm>
#include <numeric>

namespace quarry::fuzzy_qmap {
namespace {

// Further than any real point, yet its square is finite.
constexpr float kFarAway = 1e15f;
constexpr int kNeighbours = 3;

}  // namespace

Points::Points(std::span<const float> rows, int dimensions)
    : count_(static_cast<int>(rows.size()) / dimensions),
      dimensions_(dimensions),
      coordinates_(width() * dimensions, kFarAway) {
  for (int i = 0; i < count_; ++i) {
    for (int axis = 0; axis < dimensions; ++axis) {
      coordinates_[axis * width() + i] = rows[i * dimensions + axis];
    }
  }
}

std::vector<float> Points::Rows() const {
  std::vector<float> rows;
  for (int i = 0; i < count_; ++i) {
    for (int axis = 0; axis < dimensions_; ++axis) rows.push_back(coordinates_[axis * width() + i]);
  }
  return rows;
}

Layer::Layer(std::span<const float> centre_rows, int dimensions, float overlap)
    : centres(centre_rows, dimensions), sharpness(width(), 1) {
  const int neighbours = std::min(kNeighbours, count() - 1);
  if (neighbours <= 0) return;
  Floats distances(width());
  for (int i = 0; i < count(); ++i) {
    centres.Distances(centre_rows.subspan(i * dimensions, dimensions), distances.data());
    // The nearest of all is the centre itself.
    const auto end = distances.begin() + neighbours + 1;
    std::partial_sort(distances.begin(), end, distances.end());
    const float sum = std::max(1e-6f, std::accumulate(distances.begin(), end, 0.0f));
    sharpness[i] = neighbours / (overlap * overlap * sum);
  }
}

void Layer::Archive(StateArchive archive) {
  const int dimensions = centres.dimensions();
  std::vector<float> rows = centres.Rows();
  archive.Growing("centres", rows, kMaxClusters * dimensions);
  if (!archive.Require(!rows.empty() && rows.size() % dimensions == 0, "centres")) return;
  if (archive.loading()) *this = Layer(rows, dimensions, 1);
  archive.Fixed("sharpness", std::span(sharpness).first(count()));
}

}  // namespace quarry::fuzzy_qmap
