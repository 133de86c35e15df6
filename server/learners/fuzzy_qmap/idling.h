#pragma once

#include "learners/fuzzy_qmap/store.h"

namespace quarry::fuzzy_qmap {

// Where effort costs and the prize is far away, the first thing learned is to do nothing. Returns
// then hardly differ, and curiosity that is measured by their spread cannot pay for a single step.
//
// Idling is the best that is known while some action has always been allowed, has never ended an
// episode and has always earned the same, and no step or ending has beaten it. Then this returns
// how much more the costliest of the first `rows` cost. Otherwise it returns 0.
float CostOfEffort(const Store& store, int rows, int actions, float gamma);

}  // namespace quarry::fuzzy_qmap
