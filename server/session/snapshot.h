#pragma once

#include <string>

#include "core/state.h"
#include "quarry/v1/stored.pb.h"

namespace quarry {

// A whole session between two steps: what a checkpoint holds.
struct Snapshot {
  v1::SessionRecord record;
  State state;
};

// Where in the state a seat's learner is: "seats/agent/learner/".
std::string LearnerPath(absl::string_view seat);

// Of one seat's learner, whatever the seat is called.
std::string LearnerDigest(const Snapshot& snapshot, absl::string_view seat);

// Of all the learners' state and nothing else. With one learner, that learner's own digest.
std::string LearnerDigest(const Snapshot& snapshot);

}  // namespace quarry
