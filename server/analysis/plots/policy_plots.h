// Pictures of a policy as it stands.
#pragma once

#include <vector>

#include "analysis/plots/plane.h"

namespace quarry {

// The greedy value of an observation; kNoValue for a policy that has none.
double BestValue(const Policy& policy, const Situation& situation);

Colouring ActionColouring(const ActionMenu& menu);

// "policy" and "value" over the plane and, for a map, "centre-values".
void AddPolicyPlots(TrainedSeat& seat, const Plane& plane, std::vector<v1::Plot>& plots);

// "starts": how long greedy play takes from each cell. Nothing where episodes cannot be started
// from an observation.
absl::Status AddStartsPlot(const TrainedSeat& seat, const Plane& plane,
                           std::vector<v1::Plot>& plots);

// "path": one greedy episode, on the board if there is one and else in the plane.
absl::Status AddPathPlot(const TrainedSeat& seat, const Plane& plane, std::vector<v1::Plot>& plots);

}  // namespace quarry
