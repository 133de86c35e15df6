#pragma once

#include <string>

#include "cli/frame/context.h"
#include "session/snapshot.h"

namespace quarry::cli {

inline constexpr char kCheckpointHelp[] =
    "A checkpoint file, a run's folder, or a checkpoint or session on the server";

// Reads what a CHECKPOINT argument names. Only a name that is not a local path asks a server.
absl::StatusOr<Snapshot> LoadCheckpoint(const Context& context, const std::string& argument);

// What a server calls it: "hunt" is "sessions/hunt", that session as it stands, and "hunt/best" is
// "sessions/hunt/checkpoints/best". Whole names stay as they are.
std::string ServerCheckpointName(const std::string& argument);

}  // namespace quarry::cli
