#include "learners/qsom/qcon_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learners/qsom/qcon_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quarry::qcon::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Lanes = hn::CappedTag<float, kHiddenPadding>;
using Vector = hn::Vec<Lanes>;
constexpr int kLanes = hn::MaxLanes(Lanes());

HWY_INLINE Vector Activate(const float* weights, int hidden, std::span<const float> inputs) {
  const Lanes d;
  Vector sum = hn::Zero(d);
#pragma GCC unroll 4
  for (const float input : inputs) {
    sum = hn::MulAdd(hn::Set(d, input), hn::LoadU(d, weights), sum);
    weights += hidden;
  }
  return hn::Max(sum, hn::Zero(d));
}

float Output(const float* network, int hidden, std::span<const float> inputs) {
  const Lanes d;
  const float* outputs = network + inputs.size() * hidden;
  Vector sum = hn::Zero(d);
  for (int unit = 0; unit < hidden; unit += kLanes) {
    sum = hn::MulAdd(Activate(network + unit, hidden, inputs), hn::LoadU(d, outputs + unit), sum);
  }
  return hn::GetLane(hn::SumOfLanes(d, sum));
}

void Adjust(float* network, int hidden, std::span<const float> inputs, float hidden_step,
            float output_step) {
  const Lanes d;
  float* outputs = network + inputs.size() * hidden;
  for (int unit = 0; unit < hidden; unit += kLanes) {
    const Vector activity = Activate(network + unit, hidden, inputs);
    const Vector output = hn::LoadU(d, outputs + unit);
    const Vector step =
        hn::IfThenElseZero(activity > hn::Zero(d), output * hn::Set(d, hidden_step));
    hn::StoreU(hn::MulAdd(activity, hn::Set(d, output_step), output), d, outputs + unit);
    float* weights = network + unit;
    for (const float input : inputs) {
      hn::StoreU(hn::MulAdd(step, hn::Set(d, input), hn::LoadU(d, weights)), d, weights);
      weights += hidden;
    }
  }
}

}  // namespace
}  // namespace quarry::qcon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quarry::qcon {

HWY_EXPORT(Output);
HWY_EXPORT(Adjust);

float Forward(const float* network, int hidden, std::span<const float> inputs) {
  return HWY_DYNAMIC_DISPATCH(Output)(network, hidden, inputs);
}

void Climb(float* network, int hidden, std::span<const float> inputs, float hidden_step,
           float output_step) {
  HWY_DYNAMIC_DISPATCH(Adjust)(network, hidden, inputs, hidden_step, output_step);
}

}  // namespace quarry::qcon
#endif
