#pragma once

#include "analysis/trained_seat.h"
#include "quarry/v1/rules.pb.h"

namespace quarry {

// A rule for each of the `most` most used units; 0 for all. Units overlap, so a rule gives the
// action of the whole policy at the unit's centre, not the one that the unit alone would choose.
absl::StatusOr<v1::MapRules> ListMapRules(TrainedSeat& seat, int most = 0);

}  // namespace quarry
