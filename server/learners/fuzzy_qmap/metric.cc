#include "learners/fuzzy_qmap/metric.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace quarry::fuzzy_qmap {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr float kRangeMargin = 0.25f;
constexpr float kWhiteningFloor = 0.05f;
constexpr int kGradientRows = 200;
// In standard deviations.
constexpr float kGradientStep = 0.25f;
constexpr float kRelevanceRate = 0.3f;
// What a direction keeps when the value does not change along it.
constexpr float kRelevanceFloor = 0.04f;

// The range of one input, without its wild readings: a value counts only if it is the median of
// three in a row. An input that only ever moves in single pulses keeps its whole range.
std::pair<float, float> TrustedRange(const Store& store, int rows, int axis) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  float low = kLargest, high = -kLargest, median_low = kLargest, median_high = -kLargest;
  float older = store.observation(0)[axis], old = older;
  for (int row = 0; row < rows; ++row) {
    const float value = store.observation(row)[axis];
    low = std::min(low, value);
    high = std::max(high, value);
    if (row >= 2) {
      const float median = std::max(std::min(older, old), std::min(std::max(older, old), value));
      median_low = std::min(median_low, median);
      median_high = std::max(median_high, median);
    }
    older = std::exchange(old, value);
  }
  if (median_low >= median_high) return {low, high};
  const double margin = kRangeMargin * (double{median_high} - median_low);
  return {std::max<double>(median_low - margin, -kLargest),
          std::min<double>(median_high + margin, kLargest)};
}

MatrixXd Product(const MatrixXd& a, const MatrixXd& b) { return a.lazyProduct(b); }

// (symmetric + floor * I)^power.
MatrixXd Power(const MatrixXd& symmetric, double floor, double power) {
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(symmetric);
  MatrixXd scaled = solver.eigenvectors();
  for (int i = 0; i < scaled.cols(); ++i) {
    scaled.col(i) *= std::pow(std::max(solver.eigenvalues()[i], 0.0) + floor, power);
  }
  return Product(scaled, solver.eigenvectors().transpose());
}

// The mean of g g^T over the unit gradients g at the first columns of `points`.
MatrixXd GradientMoments(const MatrixXd& points, const VectorXd& deviation,
                         const ValueFunction& value) {
  const int count = std::min<int>(kGradientRows, points.cols());
  MatrixXd gradients(points.rows(), count);
  std::vector<float> probe(points.rows());
  for (int i = 0; i < count; ++i) {
    const auto point = points.col(i * points.cols() / count);
    std::copy(point.begin(), point.end(), probe.begin());
    for (int axis = 0; axis < points.rows(); ++axis) {
      probe[axis] = point[axis] + kGradientStep * deviation[axis];
      const double above = value(probe);
      probe[axis] = point[axis] - kGradientStep * deviation[axis];
      gradients(axis, i) = above - value(probe);
      probe[axis] = point[axis];
    }
    gradients.col(i).normalize();
  }
  return Product(gradients, gradients.transpose()) / count;
}

}  // namespace

Metric::Metric(int dimensions)
    : low(dimensions),
      high(dimensions),
      offset(dimensions),
      matrix(dimensions * dimensions),
      relevance(dimensions * dimensions) {}

Metric Metric::Refitted(const Store& store, int rows, std::span<const int> sample,
                        const ValueFunction& value) const {
  const int size = dimensions();
  Metric next = *this;
  for (int axis = 0; axis < size; ++axis) {
    std::tie(next.low[axis], next.high[axis]) = TrustedRange(store, rows, axis);
  }
  MatrixXd points(size, sample.size());
  for (int i = 0; i < points.cols(); ++i) {
    std::array<float, kMaxDimensions> clamped;
    next.Clamp(store.observation(sample[i]), clamped.data());
    std::copy_n(clamped.begin(), size, points.col(i).begin());
  }
  const VectorXd mean = points.rowwise().mean();
  const MatrixXd centred = (points.colwise() - mean).transpose();
  const MatrixXd covariance = centred.transpose().lazyProduct(centred) / points.cols();
  const VectorXd deviation = covariance.diagonal().cwiseSqrt();
  MatrixXd standardise = MatrixXd::Zero(size, size);
  int varying = 0;
  for (int axis = 0; axis < size; ++axis) {
    if (deviation[axis] <= 1e-7 * std::abs(mean[axis]) + 1e-30) continue;
    standardise(axis, axis) = 1 / deviation[axis];
    ++varying;
  }
  const MatrixXd correlation = Product(Product(standardise, covariance), standardise);

  Eigen::Map<MatrixXd> moments(next.relevance.data(), size, size);
  if (value) moments += kRelevanceRate * (GradientMoments(points, deviation, value) - moments);
  MatrixXd stretch = Power(correlation, kWhiteningFloor, -0.5);
  if (moments.trace() > 0) {
    const MatrixXd unwhiten = Power(correlation, kWhiteningFloor, 0.5);
    const MatrixXd whitened = Product(Product(unwhiten, moments), unwhiten);
    stretch = Product(Power(whitened, kRelevanceFloor * whitened.trace(), 0.5), stretch);
  }
  const double variance = Product(Product(stretch, correlation), stretch.transpose()).trace();
  if (variance > 0) stretch *= std::sqrt(varying / variance);

  const MatrixXd transposed = Product(stretch, standardise).transpose();
  std::copy_n(transposed.data(), transposed.size(), next.matrix.begin());
  std::copy(mean.begin(), mean.end(), next.offset.begin());
  return next;
}

void Metric::Clamp(std::span<const float> observation, float* clamped) const {
  for (int axis = 0; axis < dimensions(); ++axis) {
    clamped[axis] = std::min(std::max(observation[axis], low[axis]), high[axis]);
  }
}

void Metric::Project(std::span<const float> observation, float* z) const {
  const int size = dimensions();
  std::array<float, kMaxDimensions> centred;
  Clamp(observation, centred.data());
  for (int axis = 0; axis < size; ++axis) centred[axis] -= offset[axis];
  for (int i = 0; i < size; ++i) {
    float sum = 0;
    for (int axis = 0; axis < size; ++axis) sum += matrix[i * size + axis] * centred[axis];
    z[i] = sum;
  }
}

void Metric::Archive(StateArchive archive) {
  archive.Fixed("low", low);
  archive.Fixed("high", high);
  archive.Fixed("offset", offset);
  archive.Fixed("matrix", matrix);
  archive.Fixed("relevance", relevance);
}

}  // namespace quarry::fuzzy_qmap
