#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "session/live/hosting.h"

namespace quarry {

// What the parts of a live session leave for the end of its turn. Replies wait until its progress
// is published, so that a client never hears of a step that a status call would not show yet.
class Outbox {
 public:
  using Clock = Scheduler::Clock;

  // Takes the reply out of `reply`, if there is one.
  template <typename Callback, typename Result>
  void Send(Callback& reply, Result result) {
    if (!reply) return;
    replies_.push_back([reply = std::exchange(reply, nullptr),
                        result = std::move(result)]() mutable { reply(std::move(result)); });
  }

  void Deliver() {
    for (const auto& reply : replies_) reply();
    replies_.clear();
  }

  // Asks for another turn by then. Parts ask again on every turn for as long as they need it.
  void WakeBy(Clock::time_point when) { wake_ = std::min(wake_, when); }
  Clock::time_point TakeWakeTime() { return std::exchange(wake_, Clock::time_point::max()); }

 private:
  std::vector<std::function<void()>> replies_;
  Clock::time_point wake_ = Clock::time_point::max();
};

}  // namespace quarry
