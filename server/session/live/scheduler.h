#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "core/batch.h"

namespace quarry {

// The fixed pool of threads on which every session runs. Tasks are short and never block.
class Scheduler {
 public:
  using Clock = std::chrono::steady_clock;
  using Task = std::function<void()>;

  // How long a piece of background work should run before it posts the rest.
  static constexpr std::chrono::milliseconds kSlice{2};

  static Clock::duration Seconds(double seconds) {
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  }

  explicit Scheduler(int threads);
  ~Scheduler() { Stop(); }

  // For work that a client is waiting on. It goes ahead of background work, but cannot starve it.
  void Post(Task task);
  // For slices of training, which take turns.
  void PostBackground(Task task);
  void PostAt(Clock::time_point when, Task task);

  // Shares a large batch between the calling thread and any idle ones. A RangeRunner.
  void RunRanges(int copies, const std::function<void(CopyRange)>& work);

  // Waits for the tasks that are running, and drops the rest and any posted later.
  void Stop();

  int threads() const { return thread_count_; }

 private:
  void Work();
  void Enqueue(std::deque<Task>& queue, Task task);
  Task Take(std::unique_lock<std::mutex>& lock);

  const int thread_count_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Task> urgent_;
  std::deque<Task> background_;
  std::multimap<Clock::time_point, Task> timed_;
  Clock::time_point background_served_;
  std::atomic<int> idle_{0};
  bool stopped_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace quarry
