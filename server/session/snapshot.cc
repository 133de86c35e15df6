#include "session/snapshot.h"

#include "absl/strings/match.h"

namespace quarry {

std::string LearnerPath(absl::string_view seat) {
  return absl::StrCat("seats/", seat, "/learner/");
}

std::string LearnerDigest(const Snapshot& snapshot, absl::string_view seat) {
  return Digest(snapshot.state, LearnerPath(seat));
}

std::string LearnerDigest(const Snapshot& snapshot) {
  State digests;
  for (const auto& [seat, player] : snapshot.record.config().seats()) {
    const std::string path = LearnerPath(seat);
    const auto first = snapshot.state.lower_bound(path);
    if (first != snapshot.state.end() && absl::StartsWith(first->first, path)) {
      digests[seat].bytes = Digest(snapshot.state, path);
    }
  }
  return digests.size() == 1 ? digests.begin()->second.bytes : Digest(digests);
}

}  // namespace quarry
