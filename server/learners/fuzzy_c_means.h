#pragma once

#include <span>

#include "core/random.h"
#include "learners/centres.h"

namespace quarry {

// One round of Bezdek's batch fuzzy c-means: moves each centre to the mean of the `points` (row
// after row), weighted by membership^fuzziness. Returns the longest move along any dimension.
float FuzzyCMeansRound(std::span<const float> points, double fuzziness, Centres& centres);

// Scatters the centres near points drawn at random, then makes rounds until they settle or a
// bounded amount of work is done. Points are in the unit cube, and there is at least one.
void FitFuzzyCMeans(std::span<const float> points, double fuzziness, Random& random,
                    Centres& centres);

}  // namespace quarry
