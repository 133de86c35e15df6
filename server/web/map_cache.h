#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "session/live/live_session.h"
#include "session/stored/work_queue.h"

namespace quarry {

// The latest MapView of the seats that people are looking at. Views are made in the background, one
// at a time, with rests that keep them to a fixed share of one core however many pages are open.
// Thread-safe.
class MapCache : public std::enable_shared_from_this<MapCache> {
 public:
  struct Edition {
    // 0 until the first view is made.
    int64_t number = 0;
    std::shared_ptr<const std::string> view;
  };

  explicit MapCache(WorkQueue& work) : work_(work) {}

  // Returns at once, having asked for a newer view if one is due.
  Edition Get(const std::shared_ptr<LiveSession>& session, const std::string& seat);

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    std::weak_ptr<LiveSession> session;
    std::string seat;
    Edition edition;
    // The session's, when its view was asked for.
    uint64_t version = 0;
    Clock::time_point made;
  };

  bool IsDue(const Entry& entry, const LiveSession& session) const;
  void Make(LiveSession& session, Entry& entry);

  WorkQueue& work_;
  std::mutex mutex_;
  // The most recently asked for first.
  std::list<std::shared_ptr<Entry>> entries_;
  int64_t editions_ = 0;
  bool making_ = false;
  Clock::time_point rested_at_;
};

}  // namespace quarry
