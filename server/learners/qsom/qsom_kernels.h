// The vector loops of qsom.
#pragma once

#include <cstddef>
#include <cstdint>

#include "learners/centres.h"
#include "learners/qsom/value_function.h"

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

// Each neuron's linear consequents are a row of weights that all actions share, then a row for each
// action. A reading has a winner, and a row of inputs, for each layer and module.
struct Layout {
  int width;
  int rows;
  int actions;
  int modules;

  size_t neuron_size() const { return static_cast<size_t>(width) * rows; }
};

// Sets each winner's inputs to its module's point less the winner's anchor.
void TakeOffsets(const Layout& layout, const float* anchors, const float* points, Reading& reading);

// values[a] = the sum over winners of (shared row + row a) . inputs, divided by the modules.
void SumConsequents(const Layout& layout, const float* weights, const Reading& reading,
                    float* values);

// Adds step * rates * inputs to each winner's weights: the share `spill` to the shared row, and the
// rest to the action's. `rates` is laid out as the inputs are. The step is error * pace, or less if
// that could overshoot, and is returned.
float CorrectConsequents(const Layout& layout, float* weights, const Reading& reading,
                         const float* rates, int action, float error, float pace, float spill);

}  // namespace quarry::qsom
