// The vector loops of qcon.
#pragma once

#include <span>

namespace quarry::qcon {

// The number of hidden units is a multiple of this.
inline constexpr int kHiddenPadding = 16;

// A network is a row of `hidden` weights for each input, and then a row of output weights.
float Forward(const float* network, int hidden, std::span<const float> inputs);

// One step up the gradient of the output, of a different length for each layer.
void Climb(float* network, int hidden, std::span<const float> inputs, float hidden_step,
           float output_step);

}  // namespace quarry::qcon
