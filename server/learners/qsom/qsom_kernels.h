// The vector loops of qsom.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "learners/centres.h"

namespace quarry::qsom {

// Rows of inputs and of weights are padded with zeros to a multiple of this.
inline constexpr int kRowPadding = 8;
// A neuron's rows of weights are padded to a multiple of this.
inline constexpr int kRowsAtOnce = 3;

// For each of `count` points, `stride` apart, finds the nearest centre. The points have the same
// first `shared` coordinates. Distances count as equal if they agree in all but their last bits,
// and the first of equals wins.
void FindWinners(const Centres& centres, const float* points, int count, int stride, int shared,
                 int32_t* winners);

// Every neuron's linear consequents: a row that all actions share, then one for each action.
struct Consequents {
  int width;
  int rows;

  size_t neuron_size() const { return static_cast<size_t>(width) * rows; }
};

// For each winner i, inputs[i] = points[i % count] - anchors[winner].
void TakeOffsets(int width, const float* anchors, const float* points, int count,
                 std::span<const int32_t> winners, float* inputs);

// values[a] = scale * sum over i of (shared row + row a of winner i) . inputs[i]
void SumConsequents(Consequents shape, const float* weights, std::span<const int32_t> winners,
                    const float* inputs, float scale, std::span<float> values);

// One neuron that shares in a winner's correction.
struct Share {
  int32_t unit;
  float weight;
};

// The sum over i of rates . inputs[i]^2.
float Sensitivity(int width, const float* rates, const float* inputs, int count);

// Adds weight * rates * input to two rows of each neuron, times `to_all` and `to_action`.
void CorrectConsequents(Consequents shape, float* weights, std::span<const Share> shares,
                        const float* input, const float* rates, int action, float to_all,
                        float to_action);

}  // namespace quarry::qsom
