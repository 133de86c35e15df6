// Scripted hunters and prey. Each sees only its seat's observation and mask, in any view.
#pragma once

#include <memory>
#include <vector>

#include "core/environment.h"
#include "envs/hunt/view.h"

namespace quarry::hunt {

std::vector<ScriptDescriptor> Scripts();

absl::StatusOr<std::shared_ptr<const Policy>> MakeScript(absl::string_view name, const View& view,
                                                         bool plays_prey);

}  // namespace quarry::hunt
