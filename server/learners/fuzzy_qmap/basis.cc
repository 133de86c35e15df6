#include "learners/fuzzy_qmap/basis.h"

#include <algorithm>
#include <array>

namespace quarry::fuzzy_qmap {
namespace {

constexpr float kClusterOverlap = 1.3f;
constexpr float kRegionOverlap = 1.6f;
// A feature's scale sets how hard the fit's one ridge holds its weight back.
constexpr float kSlopeScale = 0.3f;
constexpr float kPlaneScale = 0.1f;

MapModel::Layer ModelOf(const Layer& layer) {
  return {.membership = MapModel::Membership::kCompact,
          .centres = layer.centres.Rows(),
          .sharpness = {layer.sharpness.begin(), layer.sharpness.begin() + layer.count()}};
}

}  // namespace

Basis::Basis(int dimensions)
    : Basis(Metric(dimensions), {std::vector<float>(dimensions), {1}}, 1, 0) {}

Basis::Basis(Metric metric, Clusters clusters, int regions, double steps)
    : metric_(std::move(metric)),
      clusters_(std::move(clusters)),
      fine_(ProjectAll(metric_, clusters_.centres), dimensions(), kClusterOverlap),
      regions_(Coarsen(fine_.centres.Rows(), clusters_.shares, regions), dimensions(),
               kRegionOverlap),
      novelty_(fine_.width()) {
  std::ranges::copy(Novelty(fine_.centres, clusters_.shares, steps), novelty_.begin());
}

void Basis::Encode(std::span<const float> observation, float* code) const {
  const std::span z(code + fine_.width() + regions_.width(), dimensions());
  metric_.Project(observation, z.data());
  fine_.Memberships(z, code);
  regions_.Memberships(z, code + fine_.width());
}

void Basis::Expand(const float* code, float* features) const {
  const std::span z(code + fine_.width() + regions_.width(), dimensions());
  float* const end = features + width();
  features = std::copy_n(code, count(), features);
  float* plane = features + regions_.count() * dimensions();
  std::fill(plane, end, 0.0f);
  WeightedOffsets(z, regions_.centres.data(), code + fine_.width(), regions_.count(), kSlopeScale,
                  features);
  *plane++ = kPlaneScale;
  for (const float coordinate : z) *plane++ = kPlaneScale * coordinate;
}

void Basis::Features(std::span<const float> observation, float* features) const {
  alignas(64) std::array<float, kMaxWidth> code;
  Encode(observation, code.data());
  Expand(code.data(), features);
}

float Basis::NoveltyOf(const float* code) const {
  float novelty;
  Dots(code, 1, novelty_.data(), 1, fine_.width(), &novelty);
  return novelty;
}

// Memberships sum to 1, so the plane folds into the regions.
MapModel Basis::Model(std::span<const float> weights) const {
  const int functions = static_cast<int>(weights.size()) / width();
  MapModel::Layer levels = ModelOf(fine_), slopes = ModelOf(regions_);
  for (int i = 0; i < count(); ++i) {
    for (int f = 0; f < functions; ++f) levels.values.push_back(weights[f * width() + i]);
  }
  for (int j = 0; j < regions_.count(); ++j) {
    for (int f = 0; f < functions; ++f) {
      const float* own = &weights[f * width() + count()];
      const float* plane = own + regions_.count() * dimensions();
      float level = kPlaneScale * plane[0];
      for (int axis = 0; axis < dimensions(); ++axis) {
        const float common = kPlaneScale * plane[1 + axis];
        level += common * slopes.centres[j * dimensions() + axis];
        slopes.slopes.push_back(common + kSlopeScale * own[axis * regions_.count() + j]);
      }
      slopes.values.push_back(level);
    }
  }
  return {metric_.low, metric_.high, metric_.offset, metric_.matrix, {levels, slopes}};
}

void Basis::Archive(StateArchive archive) {
  metric_.Archive(archive.Part("metric"));
  fine_.Archive(archive.Part("clusters"));
  regions_.Archive(archive.Part("regions"));
  archive.Require(regions_.count() * dimensions() <= kMaxSlopes, "regions");
  clusters_.centres.resize(count() * dimensions());
  clusters_.shares.resize(count());
  novelty_.resize(fine_.width());
  archive.Fixed("centres", clusters_.centres);
  archive.Fixed("shares", clusters_.shares);
  archive.Fixed("novelty", novelty_);
}

}  // namespace quarry::fuzzy_qmap
