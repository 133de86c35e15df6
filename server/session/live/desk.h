#pragma once

#include <functional>

#include "session/live/outbox.h"
#include "session/training.h"

namespace quarry {

// What a live session shares with its desk.
struct DeskContext {
  Training& training;
  Hosting& hosting;
  Outbox& outbox;
  // Call after each step of the session, and after any other change to it.
  std::function<void()> stepped;
  std::function<void()> changed;
  // Up to date, for a client that joins.
  std::function<v1::Session()> describe;
};

// Where clients take part in a session. It is driven on the session's own turn.
class Desk {
 public:
  virtual ~Desk() = default;

  // Does all that can be done now. An error fails the session.
  virtual absl::Status Advance(bool may_step) = 0;
  // The link is gone. Its client keeps its seats until the lease ends.
  virtual void Drop(uint64_t link) = 0;
  virtual void DismissAll(const absl::Status& reason) = 0;

  virtual bool empty() const = 0;
  // Whether the session cannot go on until some client comes.
  virtual bool lacks_players() const = 0;
  virtual void Report(v1::Progress& progress) const = 0;
};

inline absl::Status TargetReached() {
  return absl::OutOfRangeError("the session has reached its target");
}

}  // namespace quarry
