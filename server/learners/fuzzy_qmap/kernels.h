// The loops in which the learner spends its time, dispatched to the CPU's widest vectors.
#pragma once

#include <cstddef>
#include <new>
#include <span>
#include <vector>

namespace quarry::fuzzy_qmap {

// Every `width` below is a multiple of this, so that no kernel needs a tail loop.
inline constexpr int kBlock = 16;

constexpr int Padded(int count) { return (count + kBlock - 1) / kBlock * kBlock; }

template <typename T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{64};

  CacheLineAllocator() = default;
  template <typename U>
  explicit CacheLineAllocator(const CacheLineAllocator<U>&) {}

  T* allocate(size_t count) { return static_cast<T*>(operator new(count * sizeof(T), kAlignment)); }
  void deallocate(T* memory, size_t) { operator delete(memory, kAlignment); }
  bool operator==(const CacheLineAllocator&) const = default;
};

using Floats = std::vector<float, CacheLineAllocator<float>>;

// In the next three, `points` is [axis][width] and `z` has one value for each axis.

// out[i] = |z - point i|^2.
void SquaredDistances(std::span<const float> z, const float* points, int width, float* out);

// out[i] is in proportion to max(0, 1 - (u_i - min u) / 16)^16 and sums to 1, where
// u_i = sharpness[i] * |z - point i|^2.
void Memberships(std::span<const float> z, const float* points, const float* sharpness, int width,
                 float* out);

// Writes the `count` weights, then for each axis scale * weights[i] * (z - point i)[axis]. The last
// axis is followed by its padding.
void LevelsAndSlopes(std::span<const float> z, const float* points, const float* weights, int count,
                     float scale, float* out);

// The first index of the least value.
int IndexOfLeast(const float* values, int width);

// out[i * b_rows + j] = (row i of a) . (row j of b).
void Dots(const float* a, int a_rows, const float* b, int b_rows, int width, float* out);

struct WeightedRow {
  const float* row;
  float first_weight;
  float second_weight;
};

// Adds two weighted sums of the same rows to `first` and `second`.
void AddWeightedRows(std::span<const WeightedRow> rows, int width, float* first, float* second);

// Adds row^T row, for each of `count` rows, to the upper triangle of `gram`, [width][width].
void AddOuterProducts(const float* rows, int count, int width, float* gram);

// Replaces a positive semi-definite matrix, given by its upper triangle, with the Cholesky factor
// of matrix + ridge * I. It needs room for width + 1 rows.
void Factor(float* matrix, int width, float ridge);

// Replaces x with (matrix + ridge * I)^-1 x.
void Solve(const float* factor, int width, float* x);

}  // namespace quarry::fuzzy_qmap
