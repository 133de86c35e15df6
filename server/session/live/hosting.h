// What a server lends to its live sessions, and what it hears back.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "session/blueprint.h"
#include "session/live/scheduler.h"

namespace quarry {

// Called exactly once, on any thread, perhaps before the call that took it returns. Never blocks.
template <typename T>
using Reply = std::function<void(absl::StatusOr<T>)>;
using Done = std::function<void(absl::Status)>;

// Totals over every session, for metrics.
struct HostingCounters {
  std::atomic<int64_t> steps{0};
  std::atomic<int64_t> episodes{0};
  std::atomic<int64_t> missed_deadlines{0};
  std::atomic<int64_t> watchers_cut_off{0};
  std::atomic<int64_t> sessions_failed{0};
};

class LiveSession;

// Must outlive its sessions and the scheduler's threads.
struct Hosting {
  Scheduler* scheduler = nullptr;
  SizeLimits limits;
  // How long seats are kept for a client whose link is down.
  Scheduler::Clock::duration lease{std::chrono::seconds(60)};
  // How long a reader of every transition may hold a session up before it is cut off.
  Scheduler::Clock::duration stall_limit{std::chrono::seconds(30)};
  // The transitions that one session keeps for its readers.
  size_t transition_log_bytes = size_t{8} << 20;

  // All are called on the session's own turn, and must not block.
  // The session has finished or failed.
  std::function<void(LiveSession&)> on_stopped;
  // Its last client has left, or that client's lease has ended.
  std::function<void(LiveSession&)> on_deserted;
  // Its memory estimate has changed.
  std::function<void(LiveSession&)> on_resized;

  HostingCounters counters;
};

// Messages that a stream pulls one at a time, so that nothing queues for a slow reader.
template <typename Message>
class Feed {
 public:
  virtual ~Feed() = default;

  // Replies when there is a message: null at a proper end. One call at a time.
  virtual void Next(Reply<std::shared_ptr<const Message>> reply) = 0;

  // Lets go of the session. A Next that is waiting gets CANCELLED. The owner must call it, from
  // any thread, once or more.
  virtual void Close() = 0;
};

// One client's stream of requests to a session, as in play.proto. The first must be a join.
template <typename Request, typename Response>
class Link {
 public:
  virtual ~Link() = default;

  // One call at a time. The request must live until the reply, and the response stays as it is
  // until the next call. An error ends the stream; a refusal comes inside a response.
  virtual void Send(const Request& request, Reply<std::shared_ptr<const Response>> reply) = 0;

  // The stream is gone: a Send that is waiting gets CANCELLED, and the client's lease begins. The
  // owner must call it, from any thread, once or more.
  virtual void Drop() = 0;
};

}  // namespace quarry
