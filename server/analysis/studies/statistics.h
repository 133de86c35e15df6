// Summaries of a few noisy runs, as in Agarwal et al., "Deep Reinforcement Learning at the Edge of
// the Statistical Precipice".
#pragma once

#include <span>
#include <vector>

#include "quarry/v1/study.pb.h"

namespace quarry {

// The mean of the middle half. Where a quarter falls inside a value, that value counts in part.
double InterquartileMean(std::vector<double> values);

// With a percentile bootstrap on fixed draws, so the same values in any order give the same
// interval. There must be at least one value.
v1::Estimate EstimateFrom(std::vector<double> values, int resamples = 2000);

}  // namespace quarry
