// The step that a session last made, as messages.
#pragma once

#include "quarry/v1/play.pb.h"
#include "session/session.h"

namespace quarry {

// What the step did for one seat. Reuses the buffers that `outcome` has.
void PackOutcome(const Session& session, int seat, v1::Outcome& outcome);

// Adds the step's transitions, and returns how many bytes they took.
size_t AppendTransitions(const Session& session, v1::Transitions& transitions,
                         int expected_rows = 0);

}  // namespace quarry
