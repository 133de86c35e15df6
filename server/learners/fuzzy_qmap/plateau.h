#pragma once

#include <vector>

#include "learners/fuzzy_qmap/metric.h"
#include "learners/fuzzy_qmap/store.h"

namespace quarry::fuzzy_qmap {

// In a long episode on an unbounded plant, the learner can stray to where the reward is flat at its
// worst. Nothing there points the way back, and novelty leads further out for ever. So a plateau on
// which it has been lost is tilted towards the best step seen.
//
// Returns what to add to the reward of each of the first `rows`: negative on the plateau and zero
// off it. Empty if the learner was never lost.
std::vector<float> PlateauTilt(const Store& store, int rows, const Metric& metric);

}  // namespace quarry::fuzzy_qmap
