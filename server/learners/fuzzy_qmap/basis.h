#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/map_model.h"
#include "learners/fuzzy_qmap/clusters.h"
#include "learners/fuzzy_qmap/layer.h"
#include "learners/fuzzy_qmap/metric.h"

namespace quarry::fuzzy_qmap {

// No basis has more levels and slopes than this.
inline constexpr int kMaxFeatures = 1024;

// The features in which every value is linear. With m the memberships of clusters centred at c:
//
//   features = [ m;  m_i * (z - c_i) for each cluster i;  1;  z ]
//
// So each cluster holds a level and a slope, around a plane that is common to all.
class Basis {
 public:
  // One cluster, which holds every observation.
  explicit Basis(int dimensions);
  // `steps` is how many the clusters' shares are shares of.
  Basis(Metric metric, Clusters clusters, double steps);

  static constexpr int Width(int clusters, int dimensions) {
    // An odd number of blocks keeps a matrix's rows from sharing the same few cache sets.
    return Padded(clusters * dimensions + std::max(Padded(clusters), clusters + dimensions + 1)) |
           kBlock;
  }
  static constexpr int CodeWidth(int clusters, int dimensions) {
    return Padded(clusters) + dimensions;
  }

  int dimensions() const { return metric_.dimensions(); }
  int count() const { return layer_.count(); }
  int width() const { return Width(count(), dimensions()); }
  int code_width() const { return CodeWidth(count(), dimensions()); }
  const Metric& metric() const { return metric_; }
  const Clusters& clusters() const { return clusters_; }

  // A code holds m and z: the costly part of the features, in a fraction of their room.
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
  Layer layer_;
  Floats novelty_;
};

// No basis is wider, nor is its code.
inline constexpr int kMaxWidth = kMaxFeatures + kMaxDimensions + 3 * kBlock;

}  // namespace quarry::fuzzy_qmap
