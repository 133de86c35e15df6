#include "learners/local_regression.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace quarry {
namespace {

// These three are squared distances, in bandwidths. Past the first, a kernel weight is under 0.1.
constexpr float kSquaredReach = 2.3F;
constexpr float kSquaredSpacing = 0.25F;
// Added to each variance, so that examples on a line or at one point still give a fit.
constexpr float kSlopeRidge = 0.01F;

constexpr int kMost = LocalRegression::kMaxDimensions;
using SmallVector = Eigen::Matrix<float, Eigen::Dynamic, 1, Eigen::DontAlign, kMost, 1>;
using SmallMatrix =
    Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::DontAlign, kMost, kMost>;

}  // namespace

std::optional<float> LocalRegression::Predict(std::span<const float> point,
                                              std::vector<Neighbour>& near) const {
  points_.Within(point, kSquaredReach * squared_bandwidth_, near);
  if (near.empty()) return std::nullopt;

  // Places are taken from the query and values from the first example, to keep the sums small.
  const int dimensions = points_.width();
  const auto place_of = [&](const Neighbour& example) {
    SmallVector place(dimensions);
    for (int i = 0; i < dimensions; ++i) place[i] = points_.at(example.unit, i) - point[i];
    return place;
  };
  const float base = values_[near[0].unit];
  float total = 0, mean_value = 0, least = base, most = base;
  SmallVector mean = SmallVector::Zero(dimensions), trend = mean;
  SmallMatrix spread = SmallMatrix::Zero(dimensions, dimensions);
  for (const Neighbour& example : near) {
    const float kernel = Kernel(example), weight = kernel * kernel, value = values_[example.unit];
    const SmallVector place = place_of(example);
    total += weight;
    mean_value += weight * (value - base);
    for (int i = 0; i < dimensions; ++i) {
      const float pull = weight * place[i];
      mean[i] += pull;
      trend[i] += pull * (value - base);
      for (int j = 0; j <= i; ++j) spread(i, j) += pull * place[j];
    }
    least = std::min(least, value);
    most = std::max(most, value);
  }
  mean_value /= total;
  for (int i = 0; i < dimensions; ++i) {
    mean[i] /= total;
    trend[i] = trend[i] / total - mean[i] * mean_value;
    for (int j = 0; j <= i; ++j) spread(i, j) = spread(i, j) / total - mean[i] * mean[j];
    spread(i, i) += kSlopeRidge * squared_bandwidth_;
  }

  const Eigen::LLT<SmallMatrix> factors(spread);
  const auto whiten = [&](SmallVector vector) {
    factors.matrixL().solveInPlace(vector);
    return vector;
  };
  const SmallVector query = whiten(-mean);
  const bool inside = std::ranges::any_of(near, [&](const Neighbour& example) {
    return whiten(place_of(example) - mean).squaredNorm() >= query.squaredNorm();
  });
  return std::clamp(base + mean_value + (inside ? whiten(trend).dot(query) : 0), least, most);
}

void LocalRegression::Pull(std::span<const Neighbour> near, float value) {
  for (const Neighbour& example : near) {
    values_[example.unit] += Kernel(example) * (value - values_[example.unit]);
  }
}

void LocalRegression::Shift(std::span<const Neighbour> near, float change) {
  for (const Neighbour& example : near) values_[example.unit] += Kernel(example) * change;
}

void LocalRegression::Offer(std::span<const float> point, float value,
                            std::span<const Neighbour> near) {
  const auto crowds = [this](const Neighbour& example) {
    return example.squared_distance < kSquaredSpacing * squared_bandwidth_;
  };
  if (points_.size() == capacity_ || std::ranges::any_of(near, crowds)) return;
  points_.Add(point);
  values_.push_back(value);
}

void LocalRegression::Archive(StateArchive archive) {
  points_.Archive(archive, "points", 0, capacity_);
  values_.resize(points_.size());
  archive.Fixed("values", values_);
}

float LocalRegression::Kernel(const Neighbour& neighbour) const {
  return std::exp(-neighbour.squared_distance / squared_bandwidth_);
}

}  // namespace quarry
