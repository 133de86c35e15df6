#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/state.h"
#include "learners/fuzzy_qmap/store.h"

namespace quarry::fuzzy_qmap {

inline constexpr int kMaxDimensions = 32;

using ValueFunction = std::function<float(std::span<const float> observation)>;

// The space in which distances are measured: z = matrix * (clamp(x, low, high) - offset). It is
// learned from experience alone, so an observation's units and declared bounds play no part.
struct Metric {
  // Sends every observation to zero.
  explicit Metric(int dimensions);

  // Whitens the sampled rows, then stretches the directions along which `value` changes, so that
  // useless inputs shrink. `value` may be empty. The range comes from the store's first `rows`.
  Metric Refitted(const Store& store, int rows, std::span<const int> sample,
                  const ValueFunction& value) const;

  int dimensions() const { return static_cast<int>(offset.size()); }
  void Clamp(std::span<const float> observation, float* clamped) const;
  void Project(std::span<const float> observation, float* z) const;

  void Archive(StateArchive archive);

  std::vector<float> low, high;
  std::vector<float> offset;
  // Row-major.
  std::vector<float> matrix;
  // The running mean of g g^T, for the value's unit gradients g in standardised coordinates.
  std::vector<double> relevance;
};

}  // namespace quarry::fuzzy_qmap
