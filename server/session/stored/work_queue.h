#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace quarry {

// The threads for work that blocks, on the disk or on a session's turn. Tasks wait in lanes, one
// for each client. Lanes take turns, and none gets every thread.
class WorkQueue {
 public:
  using Task = std::function<void()>;

  // Clients never get the last thread, so that their slow calls cannot hold saving up.
  enum class For : uint8_t { kClient, kServer };

  // Each thread starts when there is first a task for it.
  explicit WorkQueue(int threads);
  // Finishes every task first.
  ~WorkQueue();

  void Post(const std::string& lane, Task task, For whom = For::kClient);
  size_t Waiting(const std::string& lane);
  // Waits until no task is left.
  void Drain();

 private:
  struct Lane {
    std::string name;
    For whom;
    std::deque<Task> tasks;
    int running = 0;
  };

  void Work();

  const int most_threads_;
  const int threads_per_lane_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable drained_;
  // Those with work, the longest unserved first.
  std::list<Lane> lanes_;
  int unfinished_ = 0;
  bool stopped_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace quarry
