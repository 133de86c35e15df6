#pragma once

#include <span>
#include <vector>

#include "core/map_model.h"
#include "learners/fuzzy_qmap/clusters.h"
#include "learners/fuzzy_qmap/layer.h"
#include "learners/fuzzy_qmap/metric.h"

namespace quarry::fuzzy_qmap {

// The most slopes that a basis holds: its regions times its dimensions.
inline constexpr int kMaxSlopes = 384;

// The features in which every value is linear. With m the memberships of the clusters, and p those
// of a few broad regions centred at k:
//
//   features = [ m;  p_j * (z - k_j) for each region j;  1;  z ]
//
// So a cluster holds a level and a region a slope, around a plane that is common to all.
class Basis {
 public:
  // One cluster, which holds every observation.
  explicit Basis(int dimensions);
  Basis(Metric metric, Clusters clusters, int regions, double steps);

  static constexpr int Width(int clusters, int regions, int dimensions) {
    // An odd number of blocks keeps a matrix's rows from sharing the same few cache sets.
    return Padded(clusters + regions * dimensions + std::max(dimensions + 1, kBlock - 1)) | kBlock;
  }
  static constexpr int CodeWidth(int clusters, int regions, int dimensions) {
    return Padded(clusters) + Padded(regions) + dimensions;
  }

  int dimensions() const { return metric_.dimensions(); }
  int count() const { return fine_.count(); }
  int width() const { return Width(count(), regions_.count(), dimensions()); }
  int code_width() const { return CodeWidth(count(), regions_.count(), dimensions()); }
  const Metric& metric() const { return metric_; }
  const Clusters& clusters() const { return clusters_; }

  // A code holds m, p and z: the costly part of the features, in a fraction of their room.
  void Encode(std::span<const float> observation, float* code) const;
  void Expand(const float* code, float* features) const;
  void Features(std::span<const float> observation, float* features) const;

  // From near 0 where the learner has often been, to 1 where it never has.
  float NoveltyOf(const float* code) const;

  // The model of the functions whose weights are the rows of `weights`, [function][width].
  MapModel Model(std::span<const float> weights) const;

  void Archive(StateArchive archive);

 private:
  Metric metric_;
  Clusters clusters_;
  Layer fine_;
  Layer regions_;
  Floats novelty_;
};

// No basis is wider, nor is its code.
inline constexpr int kMaxWidth = Basis::Width(kMaxClusters, kMaxSlopes, 1) + 2 * kMaxDimensions;

}  // namespace quarry::fuzzy_qmap
