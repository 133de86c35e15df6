#include "learners/fuzzy_qmap/basis.h"

#include <array>

namespace quarry::fuzzy_qmap {
namespace {

constexpr float kOverlap = 1.25f;
// A feature's scale sets how hard the fit's one ridge holds its weight back.
constexpr float kSlopeScale = 0.4f;
constexpr float kPlaneScale = 0.1f;

}  // namespace

Basis::Basis(int dimensions)
    : Basis(Metric(dimensions), {std::vector<float>(dimensions), {1}}, 0) {}

Basis::Basis(Metric metric, Clusters clusters, double steps)
    : metric_(std::move(metric)),
      clusters_(std::move(clusters)),
      layer_(ProjectAll(metric_, clusters_.centres), dimensions(), kOverlap),
      novelty_(layer_.width()) {
  std::ranges::copy(Novelty(layer_.centres, clusters_.shares, steps), novelty_.begin());
}

void Basis::Encode(std::span<const float> observation, float* code) const {
  const std::span z(code + layer_.width(), dimensions());
  metric_.Project(observation, z.data());
  layer_.Memberships(z, code);
}

void Basis::Expand(const float* code, float* features) const {
  const std::span z(code + layer_.width(), dimensions());
  float* plane = features + count() * (1 + dimensions());
  std::fill(plane, features + width(), 0.0f);
  LevelsAndSlopes(z, layer_.centres.data(), code, count(), kSlopeScale, features);
  *plane++ = kPlaneScale;
  for (const float coordinate : z) *plane++ = kPlaneScale * coordinate;
}

void Basis::Features(std::span<const float> observation, float* features) const {
  alignas(64) std::array<float, kMaxClusters + kMaxDimensions> code;
  Encode(observation, code.data());
  Expand(code.data(), features);
}

float Basis::NoveltyOf(const float* code) const {
  float novelty;
  Dots(code, 1, novelty_.data(), 1, layer_.width(), &novelty);
  return novelty;
}

// Memberships sum to 1, so the plane folds into the clusters.
MapModel Basis::Model(std::span<const float> weights) const {
  MapModel::Layer rules{
      .membership = MapModel::Membership::kCompact,
      .centres = layer_.centres.Rows(),
      .sharpness = {layer_.sharpness.begin(), layer_.sharpness.begin() + count()}};
  for (int i = 0; i < count(); ++i) {
    for (size_t first = 0; first < weights.size(); first += width()) {
      const float* own = &weights[first + i];
      const float* plane = &weights[first + count() * (1 + dimensions())];
      float level = own[0] + kPlaneScale * plane[0];
      for (int axis = 0; axis < dimensions(); ++axis) {
        const float common = kPlaneScale * plane[1 + axis];
        level += common * rules.centres[i * dimensions() + axis];
        rules.slopes.push_back(common + kSlopeScale * own[(1 + axis) * count()]);
      }
      rules.values.push_back(level);
    }
  }
  return {metric_.low, metric_.high, metric_.offset, metric_.matrix, {rules}};
}

void Basis::Archive(StateArchive archive) {
  metric_.Archive(archive.Part("metric"));
  layer_.Archive(archive.Part("layer"));
  clusters_.centres.resize(count() * dimensions());
  clusters_.shares.resize(count());
  novelty_.resize(layer_.width());
  archive.Fixed("centres", clusters_.centres);
  archive.Fixed("shares", clusters_.shares);
  archive.Fixed("novelty", novelty_);
}

}  // namespace quarry::fuzzy_qmap
