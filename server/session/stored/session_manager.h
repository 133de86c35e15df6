#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "session/live/live_session.h"
#include "session/stored/caller.h"

namespace quarry {

class SessionManager {
 public:
  // Never blocks.
  absl::StatusOr<std::shared_ptr<LiveSession>> Find(const Caller& caller, Right right,
                                                    absl::string_view name) const;
  // Touches no disk, but allocates the session, so call it off gRPC's threads for a large batch.
  // An empty name is made up.
  absl::StatusOr<std::shared_ptr<LiveSession>> FindOrCreateTransient(
      const Caller& caller, const std::string& name, const v1::SessionConfig& config);
  // What Hosting::on_deserted does: deletes a transient session, and has a stored one saved.
  void Desert(LiveSession& session);
};

}  // namespace quarry
