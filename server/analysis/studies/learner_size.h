#pragma once

#include "absl/strings/match.h"
#include "session/snapshot.h"

namespace quarry {

// The size of all that a seat's learner stores.
inline size_t LearnerBytes(const Snapshot& snapshot, absl::string_view seat) {
  const std::string prefix = LearnerPath(seat);
  size_t bytes = 0;
  for (const auto& [path, array] : snapshot.state) {
    if (absl::StartsWith(path, prefix)) bytes += array.bytes.size();
  }
  return bytes;
}

}  // namespace quarry
