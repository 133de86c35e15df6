#include "learners/fuzzy_qmap/kernels.h"

#include <algorithm>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learners/fuzzy_qmap/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quarry::fuzzy_qmap::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kBlock>;
using Vector = hn::Vec<Tag>;

// The rows of a matrix that one pass of AddPanelProduct updates.
constexpr int kPanelRows = 8;

HWY_INLINE int Lanes() { return static_cast<int>(hn::Lanes(Tag())); }
HWY_INLINE Vector Splat(float value) { return hn::Set(Tag(), value); }
HWY_INLINE Vector Read(const float* from) { return hn::LoadU(Tag(), from); }
HWY_INLINE void Write(Vector values, float* to) { hn::StoreU(values, Tag(), to); }
HWY_INLINE float Total(Vector values) { return hn::GetLane(hn::SumOfLanes(Tag(), values)); }
HWY_INLINE int BlockStart(int index) { return index / kBlock * kBlock; }

HWY_INLINE Vector SquaredDistance(std::span<const float> z, const float* points, int width) {
  Vector sum = Splat(0);
  for (const float coordinate : z) {
    const Vector offset = hn::Sub(Splat(coordinate), Read(points));
    sum = hn::MulAdd(offset, offset, sum);
    points += width;
  }
  return sum;
}

void SquaredDistances(std::span<const float> z, const float* points, int width, float* out) {
  for (int i = 0; i < width; i += Lanes()) Write(SquaredDistance(z, points + i, width), out + i);
}

void Memberships(std::span<const float> z, const float* points, const float* sharpness, int width,
                 float* out) {
  Vector least = Splat(std::numeric_limits<float>::max());
  for (int i = 0; i < width; i += Lanes()) {
    const Vector u = hn::Mul(SquaredDistance(z, points + i, width), Read(sharpness + i));
    least = hn::Min(least, u);
    Write(u, out + i);
  }
  least = hn::MinOfLanes(Tag(), least);
  Vector sum = Splat(0);
  for (int i = 0; i < width; i += Lanes()) {
    Vector weight = hn::NegMulAdd(hn::Sub(Read(out + i), least), Splat(1.0f / 16), Splat(1));
    // A weight below rounding error becomes zero, since its products would be slow subnormals.
    weight = hn::IfThenElseZero(hn::Gt(weight, Splat(0.35f)), weight);
    weight = hn::Mul(weight, weight);
    weight = hn::Mul(weight, weight);
    weight = hn::Mul(weight, weight);
    weight = hn::Mul(weight, weight);
    sum = hn::Add(sum, weight);
    Write(weight, out + i);
  }
  const Vector scale = Splat(1 / Total(sum));
  for (int i = 0; i < width; i += Lanes()) Write(hn::Mul(Read(out + i), scale), out + i);
}

void LevelsAndSlopes(std::span<const float> z, const float* points, const float* weights, int count,
                     float scale, float* out) {
  const int width = Padded(count);
  for (int i = 0; i < width; i += Lanes()) Write(Read(weights + i), out + i);
  for (const float coordinate : z) {
    out += count;
    for (int i = 0; i < width; i += Lanes()) {
      const Vector offset = hn::Sub(Splat(coordinate), Read(points + i));
      Write(hn::Mul(hn::Mul(Read(weights + i), Splat(scale)), offset), out + i);
    }
    points += width;
  }
}

int IndexOfLeast(const float* values, int width) {
  Vector least = Read(values);
  for (int i = Lanes(); i < width; i += Lanes()) least = hn::Min(least, Read(values + i));
  least = hn::MinOfLanes(Tag(), least);
  for (int i = 0; i < width; i += Lanes()) {
    const auto lane = hn::FindFirstTrue(Tag(), hn::Eq(Read(values + i), least));
    if (lane >= 0) return i + static_cast<int>(lane);
  }
  return 0;
}

// Four rows of `a` meet two of `b` at a time. Past the end, the last row stands in.
void Dots(const float* a, int a_rows, const float* b, int b_rows, int width, float* out) {
  for (int i0 = 0; i0 < a_rows; i0 += 4) {
    const int i1 = std::min(i0 + 1, a_rows - 1);
    const int i2 = std::min(i0 + 2, a_rows - 1);
    const int i3 = std::min(i0 + 3, a_rows - 1);
    for (int j0 = 0; j0 < b_rows; j0 += 2) {
      const int j1 = std::min(j0 + 1, b_rows - 1);
      Vector s00 = Splat(0), s01 = s00, s10 = s00, s11 = s00;
      Vector s20 = s00, s21 = s00, s30 = s00, s31 = s00;
      for (ptrdiff_t k = 0; k < width; k += Lanes()) {
        const Vector b0 = Read(b + j0 * width + k), b1 = Read(b + j1 * width + k);
        const Vector a0 = Read(a + i0 * width + k), a1 = Read(a + i1 * width + k);
        const Vector a2 = Read(a + i2 * width + k), a3 = Read(a + i3 * width + k);
        s00 = hn::MulAdd(a0, b0, s00), s01 = hn::MulAdd(a0, b1, s01);
        s10 = hn::MulAdd(a1, b0, s10), s11 = hn::MulAdd(a1, b1, s11);
        s20 = hn::MulAdd(a2, b0, s20), s21 = hn::MulAdd(a2, b1, s21);
        s30 = hn::MulAdd(a3, b0, s30), s31 = hn::MulAdd(a3, b1, s31);
      }
      out[i0 * b_rows + j0] = Total(s00), out[i0 * b_rows + j1] = Total(s01);
      out[i1 * b_rows + j0] = Total(s10), out[i1 * b_rows + j1] = Total(s11);
      out[i2 * b_rows + j0] = Total(s20), out[i2 * b_rows + j1] = Total(s21);
      out[i3 * b_rows + j0] = Total(s30), out[i3 * b_rows + j1] = Total(s31);
    }
  }
}

void AddWeightedRows(std::span<const WeightedRow> rows, int width, float* first, float* second) {
  for (size_t i = 0; i < rows.size(); i += 4) {
    const WeightedRow r0 = rows[i];
    const WeightedRow nothing{r0.row, 0, 0};
    const WeightedRow r1 = i + 1 < rows.size() ? rows[i + 1] : nothing;
    const WeightedRow r2 = i + 2 < rows.size() ? rows[i + 2] : nothing;
    const WeightedRow r3 = i + 3 < rows.size() ? rows[i + 3] : nothing;
    for (ptrdiff_t k = 0; k < width; k += Lanes()) {
      const Vector f0 = Read(r0.row + k), f1 = Read(r1.row + k);
      const Vector f2 = Read(r2.row + k), f3 = Read(r3.row + k);
      Vector x = Read(first + k), y = Read(second + k);
      x = hn::MulAdd(f0, Splat(r0.first_weight), x), y = hn::MulAdd(f0, Splat(r0.second_weight), y);
      x = hn::MulAdd(f1, Splat(r1.first_weight), x), y = hn::MulAdd(f1, Splat(r1.second_weight), y);
      x = hn::MulAdd(f2, Splat(r2.first_weight), x), y = hn::MulAdd(f2, Splat(r2.second_weight), y);
      x = hn::MulAdd(f3, Splat(r3.first_weight), x), y = hn::MulAdd(f3, Splat(r3.second_weight), y);
      Write(x, first + k);
      Write(y, second + k);
    }
  }
}

HWY_INLINE void AddScaled(Vector values, float scale, float* to) {
  Write(hn::MulAdd(values, Splat(scale), Read(to)), to);
}

// Adds sign * rows^T rows to kPanelRows rows of `matrix` from `top`, from their diagonal block on.
void AddPanelProduct(const float* rows, int count, ptrdiff_t width, int top, float sign,
                     float* matrix) {
  for (int column = BlockStart(top); column < width; column += Lanes()) {
    Vector s0 = Splat(0), s1 = s0, s2 = s0, s3 = s0, s4 = s0, s5 = s0, s6 = s0, s7 = s0;
    const float* left = rows + top;
    const float* right = rows + column;
    for (int k = 0; k < count; ++k, left += width, right += width) {
      const Vector f = Read(right);
      s0 = hn::MulAdd(Splat(left[0]), f, s0), s1 = hn::MulAdd(Splat(left[1]), f, s1);
      s2 = hn::MulAdd(Splat(left[2]), f, s2), s3 = hn::MulAdd(Splat(left[3]), f, s3);
      s4 = hn::MulAdd(Splat(left[4]), f, s4), s5 = hn::MulAdd(Splat(left[5]), f, s5);
      s6 = hn::MulAdd(Splat(left[6]), f, s6), s7 = hn::MulAdd(Splat(left[7]), f, s7);
    }
    float* to = matrix + top * width + column;
    AddScaled(s0, sign, to), AddScaled(s1, sign, to + width);
    AddScaled(s2, sign, to + 2 * width), AddScaled(s3, sign, to + 3 * width);
    AddScaled(s4, sign, to + 4 * width), AddScaled(s5, sign, to + 5 * width);
    AddScaled(s6, sign, to + 6 * width), AddScaled(s7, sign, to + 7 * width);
  }
}

void AddOuterProducts(const float* rows, int count, int width, float* gram) {
  for (int top = 0; top < width; top += kPanelRows) {
    AddPanelProduct(rows, count, width, top, 1, gram);
  }
}

HWY_INLINE void AddRow(const float* row, float scale, int begin, int end, float* to) {
  for (int k = begin; k < end; k += Lanes()) AddScaled(Read(row + k), scale, to + k);
}

// Leaves U strictly above the diagonal, zeros in the rest of each diagonal block, and the
// reciprocals of U's diagonal in the extra row.
void Factor(float* matrix, int width, float ridge) {
  // Covers the rounding in the matrix's sums, which can outweigh a small ridge.
  constexpr float kDiagonalMargin = 1.00002f;
  float* reciprocals = matrix + width * width;
  for (int i = 0; i < width; ++i) {
    matrix[i * width + i] = matrix[i * width + i] * kDiagonalMargin + ridge;
  }
  for (int top = 0; top < width; top += kPanelRows) {
    AddPanelProduct(matrix, top, width, top, -1, matrix);
    const int begin = BlockStart(top);
    for (int i = top; i < top + kPanelRows; ++i) {
      float* row = matrix + i * width;
      for (int k = top; k < i; ++k) {
        AddRow(matrix + k * width, -matrix[k * width + i], begin, width, row);
      }
      // An exact pivot is at least the ridge. One far below it is noise: drop that unknown.
      reciprocals[i] = row[i] > ridge / 4 ? 1 / std::sqrt(row[i]) : 0;
      std::fill(row + begin, row + i + 1, 0.0f);
      const Vector scale = Splat(reciprocals[i]);
      for (int k = begin; k < width; k += Lanes()) Write(hn::Mul(Read(row + k), scale), row + k);
    }
  }
}

void Solve(const float* factor, int width, float* x) {
  const float* reciprocals = factor + width * width;
  for (int i = 0; i < width; ++i) {
    const float solved = x[i] * reciprocals[i];
    AddRow(factor + i * width, -solved, BlockStart(i), width, x);
    x[i] = solved;
  }
  for (int i = width - 1; i >= 0; --i) {
    Vector sum = Splat(0);
    for (int k = width - Lanes(); k >= BlockStart(i); k -= Lanes()) {
      sum = hn::MulAdd(Read(factor + i * width + k), Read(x + k), sum);
    }
    x[i] = (x[i] - Total(sum)) * reciprocals[i];
  }
}

}  // namespace quarry::fuzzy_qmap::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quarry::fuzzy_qmap {

HWY_EXPORT(SquaredDistances);
HWY_EXPORT(Memberships);
HWY_EXPORT(LevelsAndSlopes);
HWY_EXPORT(IndexOfLeast);
HWY_EXPORT(Dots);
HWY_EXPORT(AddWeightedRows);
HWY_EXPORT(AddOuterProducts);
HWY_EXPORT(Factor);
HWY_EXPORT(Solve);

void SquaredDistances(std::span<const float> z, const float* points, int width, float* out) {
  HWY_DYNAMIC_DISPATCH(SquaredDistances)(z, points, width, out);
}

void Memberships(std::span<const float> z, const float* points, const float* sharpness, int width,
                 float* out) {
  HWY_DYNAMIC_DISPATCH(Memberships)(z, points, sharpness, width, out);
}

void LevelsAndSlopes(std::span<const float> z, const float* points, const float* weights, int count,
                     float scale, float* out) {
  HWY_DYNAMIC_DISPATCH(LevelsAndSlopes)(z, points, weights, count, scale, out);
}

int IndexOfLeast(const float* values, int width) {
  return HWY_DYNAMIC_DISPATCH(IndexOfLeast)(values, width);
}

void Dots(const float* a, int a_rows, const float* b, int b_rows, int width, float* out) {
  HWY_DYNAMIC_DISPATCH(Dots)(a, a_rows, b, b_rows, width, out);
}

void AddWeightedRows(std::span<const WeightedRow> rows, int width, float* first, float* second) {
  HWY_DYNAMIC_DISPATCH(AddWeightedRows)(rows, width, first, second);
}

void AddOuterProducts(const float* rows, int count, int width, float* gram) {
  HWY_DYNAMIC_DISPATCH(AddOuterProducts)(rows, count, width, gram);
}

void Factor(float* matrix, int width, float ridge) {
  HWY_DYNAMIC_DISPATCH(Factor)(matrix, width, ridge);
}

void Solve(const float* factor, int width, float* x) {
  HWY_DYNAMIC_DISPATCH(Solve)(factor, width, x);
}

}  // namespace quarry::fuzzy_qmap
#endif
