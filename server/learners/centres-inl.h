// The inner loop of every kernel over Centres. Highway compiles this once for each instruction set.
#if defined(QUARRY_LEARNERS_CENTRES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QUARRY_LEARNERS_CENTRES_INL_H_
#undef QUARRY_LEARNERS_CENTRES_INL_H_
#else
#define QUARRY_LEARNERS_CENTRES_INL_H_
#endif

#include <hwy/highway.h>

#include <limits>

#include "learners/centres.h"

HWY_BEFORE_NAMESPACE();
namespace quarry::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr int kBlock = UnitTable::kBlock;
using UnitLanes = hn::CappedTag<float, kBlock>;
using UnitVector = hn::Vec<UnitLanes>;
inline constexpr int kUnitLanes = hn::MaxLanes(UnitLanes());

// `floor` plus the squared distances to the units whose first coordinates are at `units`.
HWY_INLINE UnitVector SquaredDistance(const float* units, const float* point, int dimensions,
                                      float floor = 0) {
  const UnitLanes d;
  UnitVector sum = hn::Set(d, floor);
#pragma GCC unroll 4
  for (ptrdiff_t i = 0; i < dimensions; ++i) {
    const UnitVector gap = hn::Set(d, point[i]) - hn::Load(d, units + i * kBlock);
    sum = hn::MulAdd(gap, gap, sum);
  }
  return sum;
}

// Is shown the distances of every unit in order, and tells which was least.
class NearestSoFar {
 public:
  HWY_INLINE NearestSoFar()
      : least_(hn::Set(UnitLanes(), std::numeric_limits<float>::infinity())),
        winners_(hn::Zero(UnitLanes())),
        units_(hn::Iota(UnitLanes(), 0)) {}

  HWY_INLINE void Show(UnitVector distances) {
    winners_ = hn::IfThenElse(distances < least_, units_, winners_);
    least_ = hn::Min(distances, least_);
    units_ = units_ + hn::Set(UnitLanes(), kUnitLanes);
  }

  HWY_INLINE Neighbour Result() const {
    const UnitVector least = hn::MinOfLanes(UnitLanes(), least_);
    const UnitVector first =
        hn::MinOfLanes(UnitLanes(), hn::IfThenElse(least_ > least, units_, winners_));
    return {static_cast<int>(hn::GetLane(first)), hn::GetLane(least)};
  }

 private:
  UnitVector least_, winners_, units_;
};

}  // namespace quarry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
