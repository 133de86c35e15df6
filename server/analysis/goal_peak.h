#pragma once

#include <vector>

#include "fuzzy/goal.h"

namespace quarry {

// The variable's bounds or, where it has none, a range that shows all of its clauses' shapes.
fuzzy::Bounds RangeOfInterest(const fuzzy::Goal& goal, int variable);

// A value for each of the goal's variables.
double DegreeAt(const fuzzy::Goal& goal, std::span<const double> values);

// The best values that a search finds. Other values may be as good.
std::vector<double> FindGoalPeak(const fuzzy::Goal& goal);

}  // namespace quarry
