#include "learners/qsom/qsom_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learners/qsom/qsom_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace quarry::qsom::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Lanes = hn::CappedTag<float, kRowPadding>;
using Vector = hn::Vec<Lanes>;
using KeyLanes = hn::RebindToSigned<Lanes>;
using Keys = hn::Vec<KeyLanes>;
constexpr int kLanes = hn::MaxLanes(Lanes());
constexpr int kBlock = UnitTable::kBlock;

// One coordinate of, or the squared distances to, two vectors of centres.
struct Pair {
  Vector low, high;
};

HWY_INLINE Pair LoadPair(const float* centres) {
  return {hn::Load(Lanes(), centres), hn::Load(Lanes(), centres + kLanes)};
}

HWY_INLINE void AddSquaredGap(const Pair& centres, float coordinate, Pair& sum) {
  const Vector low = centres.low - hn::Set(Lanes(), coordinate);
  const Vector high = centres.high - hn::Set(Lanes(), coordinate);
  sum = {hn::MulAdd(low, low, sum.low), hn::MulAdd(high, high, sum.high)};
}

// Searches for three points in one pass over the centres. A distance's last bits are replaced by
// its centre's number, so a single integer minimum keeps both.
HWY_INLINE void FindThree(const Centres& centres, const float* a, const float* b, const float* c,
                          int shared, int32_t* winners) {
  const KeyLanes k;
  const int size = centres.size();
  const int width = centres.width();
  const auto number_bits =
      static_cast<int32_t>(std::bit_ceil<uint32_t>(std::max(size, kBlock)) - 1);
  const Keys distance_bits = hn::Set(k, ~number_bits);
  Keys numbers = hn::Iota(k, 0);
  Keys least_a = hn::Set(k, std::numeric_limits<int32_t>::max());
  Keys least_b = least_a;
  Keys least_c = least_a;
  const auto lower = [&](const Pair& sum, Keys least) HWY_ATTR {
    const Keys low = hn::And(hn::BitCast(k, sum.low), distance_bits);
    const Keys high = hn::OrAnd(hn::Set(k, kLanes), hn::BitCast(k, sum.high), distance_bits);
    return hn::Min(least, hn::Or(hn::Min(low, high), numbers));
  };
  const float* block = centres.data();
  for (int first = 0; first < size; first += kBlock, block += width * kBlock) {
    for (int lane = 0; lane < kBlock; lane += 2 * kLanes) {
      Pair sum_a = {hn::Zero(Lanes()), hn::Zero(Lanes())};
      int i = 0;
      for (; i < shared; ++i) AddSquaredGap(LoadPair(block + i * kBlock + lane), a[i], sum_a);
      Pair sum_b = sum_a;
      Pair sum_c = sum_a;
      for (; i < width; ++i) {
        const Pair coordinates = LoadPair(block + i * kBlock + lane);
        AddSquaredGap(coordinates, a[i], sum_a);
        AddSquaredGap(coordinates, b[i], sum_b);
        AddSquaredGap(coordinates, c[i], sum_c);
      }
      least_a = lower(sum_a, least_a);
      least_b = lower(sum_b, least_b);
      least_c = lower(sum_c, least_c);
      numbers = numbers + hn::Set(k, 2 * kLanes);
    }
  }
  // An unused place can win only against centres that were loaded from a damaged state.
  const auto winner = [&](Keys least) HWY_ATTR {
    return std::min(hn::GetLane(hn::MinOfLanes(k, least)) & number_bits, size - 1);
  };
  winners[0] = winner(least_a);
  winners[1] = winner(least_b);
  winners[2] = winner(least_c);
}

void Find(const Centres& centres, const float* points, int count, int stride, int shared,
          int32_t* winners) {
  const auto point = [&](int i) { return points + std::min(i, count - 1) * stride; };
  for (int first = 0; first < count; first += 3) {
    int32_t found[3];
    FindThree(centres, point(first), point(first + 1), point(first + 2), shared, found);
    for (int i = 0; i < 3 && first + i < count; ++i) winners[first + i] = found[i];
  }
}

void Offsets(int width, const float* anchors, const float* points, int count,
             std::span<const int32_t> winners, float* inputs) {
  const Lanes d;
  const float* point = points;
  for (const ptrdiff_t winner : winners) {
    for (int i = 0; i < width; i += kLanes) {
      hn::StoreU(hn::LoadU(d, point + i) - hn::LoadU(d, anchors + winner * width + i), d,
                 inputs + i);
    }
    inputs += width;
    point = point + width == points + count * width ? points : point + width;
  }
}

HWY_INLINE float Total(Vector sum) { return hn::GetLane(hn::SumOfLanes(Lanes(), sum)); }

void Sum(Consequents shape, const float* weights, std::span<const int32_t> winners,
         const float* inputs, float scale, std::span<float> values) {
  const Lanes d;
  const ptrdiff_t width = shape.width;
  const int actions = static_cast<int>(values.size());
  float common = 0;
  for (int row = 0; row <= actions; row += kRowsAtOnce) {
    Vector first = hn::Zero(d), second = first, third = first;
    for (ptrdiff_t i = 0; i < width; i += kLanes) {
      const float* input = inputs + i;
      for (const int32_t winner : winners) {
        const float* rows = weights + winner * shape.neuron_size() + row * width + i;
        const Vector x = hn::LoadU(d, input);
        first = hn::MulAdd(x, hn::LoadU(d, rows), first);
        second = hn::MulAdd(x, hn::LoadU(d, rows + width), second);
        third = hn::MulAdd(x, hn::LoadU(d, rows + 2 * width), third);
        input += width;
      }
    }
    if (row == 0) common = Total(first);
    if (row > 0) values[row - 1] = scale * (common + Total(first));
    if (row < actions) values[row] = scale * (common + Total(second));
    if (row + 1 < actions) values[row + 1] = scale * (common + Total(third));
  }
}

float SumSquares(int width, const float* rates, const float* inputs, int count) {
  const Lanes d;
  Vector sum = hn::Zero(d);
  for (int i = 0; i < width; i += kLanes) {
    for (ptrdiff_t row = 0; row < count; ++row) {
      const Vector x = hn::LoadU(d, inputs + row * width + i);
      sum = hn::MulAdd(x * hn::LoadU(d, rates + i), x, sum);
    }
  }
  return Total(sum);
}

void Correct(Consequents shape, float* weights, std::span<const Share> shares, const float* input,
             const float* rates, int action, float to_all, float to_action) {
  const Lanes d;
  const size_t neuron_size = shape.neuron_size();
  const ptrdiff_t action_row = (1 + action) * shape.width;
  for (int i = 0; i < shape.width; i += kLanes) {
    const Vector direction = hn::LoadU(d, input + i) * hn::LoadU(d, rates + i);
    const Vector all = direction * hn::Set(d, to_all);
    const Vector one = direction * hn::Set(d, to_action);
    for (const Share& share : shares) {
      float* row = weights + share.unit * neuron_size + i;
      const Vector weight = hn::Set(d, share.weight);
      hn::StoreU(hn::MulAdd(weight, all, hn::LoadU(d, row)), d, row);
      hn::StoreU(hn::MulAdd(weight, one, hn::LoadU(d, row + action_row)), d, row + action_row);
    }
  }
}

}  // namespace
}  // namespace quarry::qsom::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quarry::qsom {

HWY_EXPORT(Find);
HWY_EXPORT(Offsets);
HWY_EXPORT(Sum);
HWY_EXPORT(SumSquares);
HWY_EXPORT(Correct);

void FindWinners(const Centres& centres, const float* points, int count, int stride, int shared,
                 int32_t* winners) {
  HWY_DYNAMIC_DISPATCH(Find)(centres, points, count, stride, shared, winners);
}

void TakeOffsets(int width, const float* anchors, const float* points, int count,
                 std::span<const int32_t> winners, float* inputs) {
  HWY_DYNAMIC_DISPATCH(Offsets)(width, anchors, points, count, winners, inputs);
}

void SumConsequents(Consequents shape, const float* weights, std::span<const int32_t> winners,
                    const float* inputs, float scale, std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(Sum)(shape, weights, winners, inputs, scale, values);
}

float Sensitivity(int width, const float* rates, const float* inputs, int count) {
  return HWY_DYNAMIC_DISPATCH(SumSquares)(width, rates, inputs, count);
}

void CorrectConsequents(Consequents shape, float* weights, std::span<const Share> shares,
                        const float* input, const float* rates, int action, float to_all,
                        float to_action) {
  HWY_DYNAMIC_DISPATCH(Correct)(shape, weights, shares, input, rates, action, to_all, to_action);
}

}  // namespace quarry::qsom
#endif
