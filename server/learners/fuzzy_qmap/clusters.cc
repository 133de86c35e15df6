#include "learners/fuzzy_qmap/clusters.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace quarry::fuzzy_qmap {
namespace {

constexpr float kReplacedShare = 0.05f;
constexpr float kNoveltyRadius = 0.5f;

std::span<const float> RowOf(std::span<const float> rows, int index, int dimensions) {
  return rows.subspan(index * dimensions, dimensions);
}

// For each of `points`, its nearest centre.
std::vector<int> Assign(std::span<const float> points, const Points& centres) {
  std::vector<int> nearest(points.size() / centres.dimensions());
  Floats distances(centres.width());
  for (int i = 0; i < nearest.size(); ++i) {
    centres.Distances(RowOf(points, i, centres.dimensions()), distances.data());
    nearest[i] = centres.Nearest(distances.data());
  }
  return nearest;
}

// Moves each centre to the mean of the points nearest to it, and returns their shares.
std::vector<float> MoveToMeans(std::span<const float> points, std::span<const int> nearest,
                               std::span<float> centres) {
  const size_t dimensions = points.size() / nearest.size();
  std::vector<double> sums(centres.size());
  std::vector<float> counts(centres.size() / dimensions);
  for (size_t i = 0; i < nearest.size(); ++i) {
    ++counts[nearest[i]];
    for (size_t axis = 0; axis < dimensions; ++axis) {
      sums[nearest[i] * dimensions + axis] += points[i * dimensions + axis];
    }
  }
  for (size_t i = 0; i < centres.size(); ++i) {
    if (counts[i / dimensions] > 0) centres[i] = sums[i] / counts[i / dimensions];
  }
  for (float& count : counts) count /= nearest.size();
  return counts;
}

// The centres that are left once those with few points and a close neighbour have gone. That
// neighbour is spared, so that no region loses both.
std::vector<float> DropLeastUseful(std::span<const float> centres, const Metric& metric,
                                   std::span<const float> projected_sample) {
  const int dimensions = metric.dimensions();
  const std::vector<float> projected = ProjectAll(metric, centres);
  const Points points(projected, dimensions);
  int to_drop = static_cast<int>(kReplacedShare * points.count());
  if (to_drop == 0) return {centres.begin(), centres.end()};

  std::vector<float> worth(points.count(), 0.1f);
  for (const int nearest : Assign(projected_sample, points)) ++worth[nearest];
  std::vector<int> neighbour(points.count());
  Floats distances(points.width());
  for (int i = 0; i < points.count(); ++i) {
    points.Distances(RowOf(projected, i, dimensions), distances.data());
    distances[i] = std::numeric_limits<float>::max();
    neighbour[i] = points.Nearest(distances.data());
    worth[i] *= distances[neighbour[i]];
  }
  std::vector<int> order(points.count());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return worth[a] < worth[b]; });
  std::vector<uint8_t> dropped(points.count()), spared(points.count());
  for (const int i : order) {
    if (spared[i]) continue;
    dropped[i] = spared[neighbour[i]] = 1;
    if (--to_drop == 0) break;
  }

  std::vector<float> kept;
  for (size_t i = 0; i < centres.size(); ++i) {
    if (!dropped[i / dimensions]) kept.push_back(centres[i]);
  }
  return kept;
}

// An index drawn in proportion to its weight, or -1 if the weights are all but zero.
int DrawByWeight(std::span<const float> weights, Random& random) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (!(total > 1e-6)) return -1;
  double left = random.Uniform() * total;
  int index = 0;
  while (index + 1 < weights.size() && (left -= weights[index]) >= 0) ++index;
  return index;
}

}  // namespace

std::vector<float> ProjectAll(const Metric& metric, std::span<const float> observations) {
  std::vector<float> projected(observations.size());
  for (size_t at = 0; at < observations.size(); at += metric.dimensions()) {
    metric.Project(observations.subspan(at, metric.dimensions()), &projected[at]);
  }
  return projected;
}

Clusters Recluster(std::span<const float> centres, std::span<const float> sample,
                   const Metric& metric, int budget, Random& random) {
  const int dimensions = metric.dimensions();
  const std::vector<float> projected = ProjectAll(metric, sample);
  const Points points(projected, dimensions);
  Clusters clusters{DropLeastUseful(centres, metric, projected)};
  if (centres.empty()) clusters.centres.assign(sample.begin(), sample.begin() + dimensions);

  const Points kept(ProjectAll(metric, clusters.centres), dimensions);
  std::vector<int> nearest(points.count());
  std::vector<float> uncovered(points.count());
  Floats distances(std::max(points.width(), kept.width()));
  for (int i = 0; i < points.count(); ++i) {
    kept.Distances(RowOf(projected, i, dimensions), distances.data());
    nearest[i] = kept.Nearest(distances.data());
    uncovered[i] = distances[nearest[i]];
  }
  for (int added = kept.count(); added < budget; ++added) {
    const int drawn = DrawByWeight(uncovered, random);
    if (drawn < 0) break;
    const std::span<const float> centre = RowOf(sample, drawn, dimensions);
    clusters.centres.insert(clusters.centres.end(), centre.begin(), centre.end());
    points.Distances(RowOf(projected, drawn, dimensions), distances.data());
    for (int i = 0; i < points.count(); ++i) {
      if (distances[i] < uncovered[i]) uncovered[i] = distances[i], nearest[i] = added;
    }
  }

  clusters.shares = MoveToMeans(sample, nearest, clusters.centres);
  return clusters;
}

std::vector<float> Novelty(const Points& centres, std::span<const float> shares, double steps) {
  const std::vector<float> rows = centres.Rows();
  std::vector<float> novelty(centres.count());
  Floats distances(centres.width());
  for (int i = 0; i < centres.count(); ++i) {
    centres.Distances(RowOf(rows, i, centres.dimensions()), distances.data());
    double nearby = 0;
    for (int j = 0; j < centres.count(); ++j) {
      const float exponent = distances[j] / (kNoveltyRadius * kNoveltyRadius);
      if (exponent < 12) nearby += shares[j] * std::exp(-exponent);
    }
    novelty[i] = 1 / std::sqrt(1 + steps * nearby);
  }
  return novelty;
}

}  // namespace quarry::fuzzy_qmap
