#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/state.h"
#include "learners/fuzzy_qmap/kernels.h"

namespace quarry::fuzzy_qmap {

inline constexpr int kMaxClusters = 512;

// Points in the metric's space, laid out for the kernels: axis by axis, padded with far points.
class Points {
 public:
  // `rows` is [point][axis].
  Points(std::span<const float> rows, int dimensions);

  int count() const { return count_; }
  int width() const { return Padded(count_); }
  int dimensions() const { return dimensions_; }
  const float* data() const { return coordinates_.data(); }
  // As [point][axis].
  std::vector<float> Rows() const;

  // Writes width() values.
  void Distances(std::span<const float> z, float* squared) const {
    SquaredDistances(z, data(), width(), squared);
  }
  // The point with the least of those distances, and never the padding.
  int Nearest(const float* squared) const {
    return std::min(IndexOfLeast(squared, width()), count_ - 1);
  }

 private:
  int count_;
  int dimensions_;
  Floats coordinates_;
};

// Fuzzy clusters whose memberships sum to 1 everywhere.
struct Layer {
  // A cluster reaches `overlap` times as far as its three nearest neighbours lie.
  Layer(std::span<const float> centre_rows, int dimensions, float overlap);

  int count() const { return centres.count(); }
  int width() const { return centres.width(); }

  // Writes width() values.
  void Memberships(std::span<const float> z, float* memberships) const {
    fuzzy_qmap::Memberships(z, centres.data(), sharpness.data(), width(), memberships);
  }

  void Archive(StateArchive archive);

  Points centres;
  Floats sharpness;
};

}  // namespace quarry::fuzzy_qmap
