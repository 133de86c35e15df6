#pragma once

#include "core/status.h"
#include "dm_env_rpc/v1/environment_service.pb.h"
#include "quarry/v1/play.pb.h"
#include "rpc/dm_env_rpc/tensors.h"

namespace quarry::dm {

// Serves the properties extension: read-only text about the server and, unless `joined` is null,
// about the stream's seat.
absl::StatusOr<wire::Extension> AnswerExtension(const wire::Extension& request,
                                                const v1::Joined* joined);

}  // namespace quarry::dm
