// Where the clusters sit.
#pragma once

#include <span>
#include <vector>

#include "core/random.h"
#include "learners/fuzzy_qmap/layer.h"
#include "learners/fuzzy_qmap/metric.h"

namespace quarry::fuzzy_qmap {

struct Clusters {
  // As observations, [cluster][axis], so that they outlive a change of metric.
  std::vector<float> centres;
  // The share of experience that lies nearest to each.
  std::vector<float> shares;
};

// Observations as points of the metric's space. Both are [point][axis].
std::vector<float> ProjectAll(const Metric& metric, std::span<const float> observations);

// Drops the least useful of `centres`, adds new ones far from the rest until there are `budget` or
// every sampled observation has its own, and moves each to the mean of the sample nearest to it.
Clusters Recluster(std::span<const float> centres, std::span<const float> sample,
                   const Metric& metric, int budget, Random& random);

// For each centre, 1 / sqrt(1 + the visits made near it), of `steps` in all.
std::vector<float> Novelty(const Points& centres, std::span<const float> shares, double steps);

}  // namespace quarry::fuzzy_qmap
