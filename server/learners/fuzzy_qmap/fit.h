#pragma once

#include <vector>

#include "learners/fuzzy_qmap/job.h"
#include "learners/fuzzy_qmap/map.h"
#include "learners/fuzzy_qmap/regression.h"
#include "learners/fuzzy_qmap/store.h"

namespace quarry::fuzzy_qmap {

struct FitSettings {
  float gamma;
  // Values are measured from earning this for ever, so that constant rewards give exact zeros.
  float usual_reward;
  // The bonus for a step of novelty 1, in standard deviations of the return. With 0 there is no
  // exploring head.
  float bonus;
  int sweeps;
  // How many steps the learner has seen.
  double steps;
};

// Policy iteration on the rows that `regression` holds, starting from the values of `before`. Each
// sweep works out returns from the newest row back, and fits the heads of `after` to them.
Job Fit(const Store& store, Regression& regression, const Map& before, bool same_basis,
        FitSettings settings, Map& after);

}  // namespace quarry::fuzzy_qmap
