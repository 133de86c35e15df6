// What the control tasks' kernels share. Highway compiles this once for each instruction set.
// Nothing here fuses a multiply with an add, so every CPU steps a task to the same bits.
#if defined(QUARRY_ENVS_PHYSICS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QUARRY_ENVS_PHYSICS_INL_H_
#undef QUARRY_ENVS_PHYSICS_INL_H_
#else
#define QUARRY_ENVS_PHYSICS_INL_H_
#endif

#include <hwy/highway.h>

#include "envs/control_task.h"

HWY_BEFORE_NAMESPACE();
namespace quarry::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, kCopyPadding>;
using Floats = hn::Rebind<float, Doubles>;
using Ints = hn::Rebind<int32_t, Doubles>;
using Bytes = hn::Rebind<uint8_t, Doubles>;

// One number, or one truth value, for each of several copies.
using Reals = hn::Vec<Doubles>;
using Flags = hn::Mask<Doubles>;
inline constexpr int kLanes = hn::MaxLanes(Doubles());

HWY_INLINE Reals All(double value) { return hn::Set(Doubles(), value); }
HWY_INLINE Reals operator+(Reals a, double b) { return a + All(b); }
HWY_INLINE Reals operator+(double a, Reals b) { return All(a) + b; }
HWY_INLINE Reals operator-(Reals a, double b) { return a - All(b); }
HWY_INLINE Reals operator-(double a, Reals b) { return All(a) - b; }
HWY_INLINE Reals operator*(double a, Reals b) { return All(a) * b; }

HWY_INLINE Reals Clip(Reals x, double low, double high) {
  return hn::Min(hn::Max(x, All(low)), All(high));
}

HWY_INLINE Reals RoundToFloat(Reals x) {
  return hn::PromoteTo(Doubles(), hn::DemoteTo(Floats(), x));
}

// The same angle, from -pi to pi.
HWY_INLINE Reals WrapAngle(Reals angle) { return angle - 2 * kPi * hn::Round(0.5 / kPi * angle); }

struct SinCos {
  Reals sin, cos;
};

// 1/n! - y/(n+2)! + y^2/(n+4)! - ..., to eight terms, paired up to shorten the dependency chain.
template <int kN>
HWY_INLINE Reals TaylorTerms(Reals y) {
  constexpr auto kC = InverseFactorials<kN + 15>();
  const Reals y2 = y * y;
  return ((kC[kN] - kC[kN + 2] * y) + y2 * (kC[kN + 4] - kC[kN + 6] * y)) +
         (y2 * y2) * ((kC[kN + 8] - kC[kN + 10] * y) + y2 * (kC[kN + 12] - kC[kN + 14] * y));
}

HWY_INLINE SinCos SinCosWithinAnEighthTurn(Reals angle) {
  const Reals y = angle * angle;
  return {angle - (angle * y) * TaylorTerms<3>(y), 1.0 - y * TaylorTerms<2>(y)};
}

// Within 3e-16 of the truth for angles up to a million.
HWY_INLINE SinCos SinCosOf(Reals angle) {
  // pi/2 in two parts. The first is short enough for its multiples to be exact.
  constexpr double kQuarterHigh = 0x1.921fb544p0, kQuarterLow = 0x1.0b4611a626331p-34;
  // Adding this rounds to a whole number, which is left in the lowest bits.
  constexpr double kRounder = 0x1.8p52;
  const Reals shifted = 2 / kPi * angle + kRounder;
  const Reals quarters = shifted - kRounder;
  const SinCos rest =
      SinCosWithinAnEighthTurn((angle - kQuarterHigh * quarters) - kQuarterLow * quarters);

  const hn::RebindToUnsigned<Doubles> words;
  const auto turn = hn::BitCast(words, shifted);
  const Flags odd = hn::RebindMask(Doubles(), hn::TestBit(turn, hn::Set(words, 1)));
  const Reals sign = hn::BitCast(Doubles(), hn::ShiftLeft<63>(hn::ShiftRight<1>(turn)));
  return {hn::Xor(hn::IfThenElse(odd, rest.cos, rest.sin), sign),
          hn::Xor(hn::IfThenElse(odd, hn::Neg(rest.sin), rest.cos), sign)};
}

// The copies that fill one vector, from `copy` on.
class CopyLanes {
 public:
  HWY_INLINE CopyLanes(const ControlBuffers& buffers, int copy) : buffers_(buffers), copy_(copy) {}

  HWY_INLINE Reals Action() const {
    return hn::PromoteTo(Doubles(), hn::LoadU(Floats(), buffers_.action + copy_));
  }

  HWY_INLINE Reals State(int variable) const { return hn::LoadU(Doubles(), Address(variable)); }

  // A copy between episodes keeps its state, which could otherwise run away to infinity.
  template <typename... Values>
  HWY_INLINE void SetState(Values... values) const {
    const auto bytes = hn::PromoteTo(Ints(), hn::LoadU(Bytes(), buffers_.live + copy_));
    const Flags live = hn::PromoteTo(Doubles(), bytes) > All(0);
    int variable = 0;
    ((hn::StoreU(hn::IfThenElse(live, values, State(variable)), Doubles(), Address(variable)),
      ++variable),
     ...);
  }

  template <typename... Values>
  HWY_INLINE void SetObservation(Values... values) const {
    constexpr int kWidth = sizeof...(values);
    float* rows = buffers_.observation + ptrdiff_t{copy_} * kWidth;
    if constexpr (kWidth == 2) {
      hn::StoreInterleaved2(hn::DemoteTo(Floats(), values)..., Floats(), rows);
    } else if constexpr (kWidth == 3) {
      hn::StoreInterleaved3(hn::DemoteTo(Floats(), values)..., Floats(), rows);
    } else if constexpr (kWidth == 4) {
      hn::StoreInterleaved4(hn::DemoteTo(Floats(), values)..., Floats(), rows);
    } else {
      float columns[kWidth][kLanes];
      int column = 0;
      (hn::StoreU(hn::DemoteTo(Floats(), values), Floats(), columns[column++]), ...);
      for (int lane = 0; lane < kLanes; ++lane) {
        for (int i = 0; i < kWidth; ++i) rows[lane * kWidth + i] = columns[i][lane];
      }
    }
  }

  HWY_INLINE void SetInfo(Reals info) const {
    hn::StoreU(hn::DemoteTo(Floats(), info), Floats(), buffers_.info + copy_);
  }

  HWY_INLINE void SetReward(Reals reward) const {
    hn::StoreU(hn::DemoteTo(Floats(), reward), Floats(), buffers_.reward + copy_);
  }

  HWY_INLINE void SetEnding(Flags terminated, Verdict verdict) const {
    const auto ones = hn::DemoteTo(Ints(), hn::IfThenElseZero(terminated, All(1)));
    hn::StoreU(hn::DemoteTo(Bytes(), ones), Bytes(), buffers_.terminated + copy_);
    const auto verdicts = hn::And(hn::Neg(ones), hn::Set(Ints(), static_cast<int>(verdict)));
    hn::StoreU(hn::DemoteTo(Bytes(), verdicts), Bytes(), buffers_.verdict + copy_);
  }

 private:
  HWY_INLINE double* Address(int variable) const {
    return buffers_.state + variable * buffers_.stride + copy_;
  }

  const ControlBuffers& buffers_;
  int copy_;
};

}  // namespace quarry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
