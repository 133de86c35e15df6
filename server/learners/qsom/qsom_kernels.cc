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
                          int shared, int width, int32_t* winners) {
  const KeyLanes k;
  const int size = centres.size();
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
#pragma GCC unroll 2
      for (int i = 0; i < shared; ++i)
        AddSquaredGap(LoadPair(block + i * kBlock + lane), a[i], sum_a);
      Pair sum_b = sum_a;
      Pair sum_c = sum_a;
#pragma GCC unroll 2
      for (int i = shared; i < width; ++i) {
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
    const float *a = point(first), *b = point(first + 1), *c = point(first + 2);
    if (shared == 2 && centres.width() == 4) {
      // Points in a plane are common enough to get loops of a known length.
      FindThree(centres, a, b, c, 2, 4, found);
    } else {
      FindThree(centres, a, b, c, shared, centres.width(), found);
    }
    winners[first] = found[0];
    if (first + 1 < count) winners[first + 1] = found[1];
    if (first + 2 < count) winners[first + 2] = found[2];
  }
}

void Offsets(const Layout& layout, const float* anchors, const float* points, Reading& reading) {
  const Lanes d;
  const ptrdiff_t width = layout.width;
  const float* const last_point = points + (layout.modules - 1) * width;
  for (ptrdiff_t i = 0; i < width; i += kLanes) {
    const float* point = points;
    float* input = reading.inputs.data() + i;
    for (const int32_t winner : reading.units) {
      hn::StoreU(hn::LoadU(d, point + i) - hn::LoadU(d, anchors + winner * width + i), d, input);
      input += width;
      point = point == last_point ? points : point + width;
    }
  }
}

HWY_INLINE float Total(Vector sum) { return hn::GetLane(hn::SumOfLanes(Lanes(), sum)); }

void Sum(const Layout& layout, const float* weights, const Reading& reading, float* values) {
  const Lanes d;
  const ptrdiff_t width = layout.width;
  const size_t neuron_size = layout.neuron_size();
  const int actions = layout.actions;
  const float scale = 1 / static_cast<float>(layout.modules);
  Vector common = hn::Zero(d);
  for (int row = 0; row <= actions; row += kRowsAtOnce) {
    Vector first = hn::Zero(d), second = first, third = first;
    for (ptrdiff_t i = 0; i < width; i += kLanes) {
      const float* input = reading.inputs.data() + i;
      for (const int32_t winner : reading.units) {
        const float* rows = weights + winner * neuron_size + row * width + i;
        const Vector x = hn::LoadU(d, input);
        first = hn::MulAdd(x, hn::LoadU(d, rows), first);
        second = hn::MulAdd(x, hn::LoadU(d, rows + width), second);
        third = hn::MulAdd(x, hn::LoadU(d, rows + 2 * width), third);
        input += width;
      }
    }
    if (row == 0) common = first;
    if (row > 0) values[row - 1] = scale * Total(common + first);
    if (row < actions) values[row] = scale * Total(common + second);
    if (row + 1 < actions) values[row + 1] = scale * Total(common + third);
  }
}

float Correct(const Layout& layout, float* weights, const Reading& reading, const float* rates,
              int action, float error, float pace, float spill) {
  const Lanes d;
  const ptrdiff_t width = layout.width;
  const float* inputs = reading.inputs.data();
  // Q moves by at most this times the step, even if every module has the same winner.
  Vector sensitivity = hn::Zero(d);
  for (ptrdiff_t i = 0; i < std::ssize(reading.units) * width; i += kLanes) {
    const Vector x = hn::LoadU(d, inputs + i);
    sensitivity = hn::MulAdd(x * hn::LoadU(d, rates + i), x, sensitivity);
  }
  const float step = error * pace / std::max(1.0F, pace * Total(sensitivity));
  const Vector to_all = hn::Set(d, spill * step);
  const Vector to_action = hn::Set(d, (1 - spill) * step);
  const size_t neuron_size = layout.neuron_size();
  const ptrdiff_t action_row = (1 + action) * width;
  for (ptrdiff_t i = 0; i < width; i += kLanes) {
    ptrdiff_t at = i;
    for (const int32_t winner : reading.units) {
      const Vector direction = hn::LoadU(d, inputs + at) * hn::LoadU(d, rates + at);
      float* row = weights + winner * neuron_size + i;
      hn::StoreU(hn::MulAdd(direction, to_all, hn::LoadU(d, row)), d, row);
      row += action_row;
      hn::StoreU(hn::MulAdd(direction, to_action, hn::LoadU(d, row)), d, row);
      at += width;
    }
  }
  return step;
}

}  // namespace
}  // namespace quarry::qsom::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quarry::qsom {

HWY_EXPORT(Find);
HWY_EXPORT(Offsets);
HWY_EXPORT(Sum);
HWY_EXPORT(Correct);

void FindWinners(const Centres& centres, const float* points, int count, int stride, int shared,
                 int32_t* winners) {
  HWY_DYNAMIC_DISPATCH(Find)(centres, points, count, stride, shared, winners);
}

void TakeOffsets(const Layout& layout, const float* anchors, const float* points,
                 Reading& reading) {
  HWY_DYNAMIC_DISPATCH(Offsets)(layout, anchors, points, reading);
}

void SumConsequents(const Layout& layout, const float* weights, const Reading& reading,
                    float* values) {
  HWY_DYNAMIC_DISPATCH(Sum)(layout, weights, reading, values);
}

float CorrectConsequents(const Layout& layout, float* weights, const Reading& reading,
                         const float* rates, int action, float error, float pace, float spill) {
  return HWY_DYNAMIC_DISPATCH(Correct)(layout, weights, reading, rates, action, error, pace, spill);
}

}  // namespace quarry::qsom
#endif
