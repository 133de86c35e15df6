#include "learners/membership.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learners/membership.cc"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include <algorithm>

#include "learners/centres-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quarry::HWY_NAMESPACE {
namespace {

HWY_INLINE float SumOf(UnitVector lanes) { return hn::GetLane(hn::SumOfLanes(UnitLanes(), lanes)); }

// A known number of dimensions, rather than 0, keeps the point in registers.
template <int kDimensions, typename Weigh>
HWY_INLINE Membership::Totals BlendWith(const Centres& centres, const UnitTable& values,
                                        const float* point, float* sums, const Weigh& weigh) {
  static_assert(Membership::kGroup == 4);
  const UnitLanes d;
  const int dimensions = kDimensions > 0 ? kDimensions : centres.width(), size = centres.size();
  const ptrdiff_t columns = values.width();
  Membership::Totals totals;
  for (ptrdiff_t column = 0; column < columns; column += Membership::kGroup) {
    NearestSoFar nearest;
    UnitVector total = hn::Zero(d), sum0 = total, sum1 = total, sum2 = total, sum3 = total;
    const float* places = centres.data();
    const float* cells = values.data() + column * kBlock;
    for (int first = 0; first < size; first += kBlock) {
#pragma GCC unroll 2
      for (ptrdiff_t lane = 0; lane < kBlock; lane += kUnitLanes) {
        const UnitVector squares =
            SquaredDistance(places + lane, point, dimensions, Membership::kFloor);
        nearest.Show(squares);
        const UnitVector weight = weigh(squares);
        total = total + weight;
        sum0 = hn::MulAdd(weight, hn::Load(d, cells + lane), sum0);
        sum1 = hn::MulAdd(weight, hn::Load(d, cells + lane + kBlock), sum1);
        sum2 = hn::MulAdd(weight, hn::Load(d, cells + lane + 2 * ptrdiff_t{kBlock}), sum2);
        sum3 = hn::MulAdd(weight, hn::Load(d, cells + lane + 3 * ptrdiff_t{kBlock}), sum3);
      }
      places += ptrdiff_t{dimensions} * kBlock;
      cells += columns * kBlock;
    }
    sums[column] = SumOf(sum0);
    sums[column + 1] = SumOf(sum1);
    sums[column + 2] = SumOf(sum2);
    sums[column + 3] = SumOf(sum3);
    totals = {SumOf(total), nearest.Result()};
  }
  return totals;
}

Membership::Totals BlendUnits(const Centres& centres, const UnitTable& values, const float* point,
                              float* sums, float power, float log_scale) {
  const UnitLanes d;
  if (power != 1) {
    return BlendWith<0>(centres, values, point, sums, [&](UnitVector squares) HWY_ATTR {
      return hn::Exp(d, hn::Set(d, log_scale) - hn::Set(d, power) * hn::Log(d, squares));
    });
  }
  const auto invert = [&](UnitVector squares) HWY_ATTR { return hn::Set(d, 1) / squares; };
  switch (centres.width()) {
    case 2:
      return BlendWith<2>(centres, values, point, sums, invert);
    case 3:
      return BlendWith<3>(centres, values, point, sums, invert);
    case 4:
      return BlendWith<4>(centres, values, point, sums, invert);
    default:
      return BlendWith<0>(centres, values, point, sums, invert);
  }
}

}  // namespace
}  // namespace quarry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quarry {

HWY_EXPORT(BlendUnits);

Membership::Totals Membership::Blend(const Centres& centres, const UnitTable& values,
                                     std::span<const float> point, std::span<float> sums) const {
  return HWY_DYNAMIC_DISPATCH(BlendUnits)(centres, values, point.data(), sums.data(), power_,
                                          log_scale_);
}

}  // namespace quarry
#endif
