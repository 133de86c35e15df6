#pragma once

#include <functional>
#include <vector>

#include "analysis/plots/plane.h"

namespace quarry {

// How a map came to be: "centres", "settling" and, for a lattice, "lattice-actions" and
// "lattice-values". A session follows from its config, so its past is found by training it again,
// for a limited time. Nothing is added for one that a client played or taught.
absl::Status AddHistoryPlots(const Snapshot& snapshot, const TrainedSeat& seat, const Plane& plane,
                             const std::function<bool()>& cancelled, std::vector<v1::Plot>& plots);

}  // namespace quarry
