#pragma once

#include "quarry/v1/rules.pb.h"
#include "session/blueprint.h"

namespace quarry {

// What the config's goal would mean for a seat ("" for the first with no default player). Only the
// environment and the goal are used.
absl::StatusOr<v1::GoalExplanation> ExplainGoal(const v1::SessionConfig& config,
                                                absl::string_view seat = "",
                                                const SizeLimits& limits = {});

}  // namespace quarry
