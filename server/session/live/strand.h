#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "session/live/scheduler.h"

namespace quarry {

// Runs tasks one at a time and in order, with no thread of its own, so that what they share needs
// no lock.
class Strand : public std::enable_shared_from_this<Strand> {
 public:
  explicit Strand(Scheduler& scheduler) : scheduler_(scheduler) {}

  // On one of the scheduler's threads.
  void Post(Scheduler::Task task);

  // On this thread, now, unless another task is running or waiting.
  template <typename Task>
  void Dispatch(Task task) {
    {
      const std::lock_guard lock(mutex_);
      if (busy_) return waiting_.push_back(std::move(task));
      busy_ = true;
    }
    task();
    Release();
  }

 private:
  // Hands the strand to the tasks that are waiting, if any.
  void Release();

  Scheduler& scheduler_;
  std::mutex mutex_;
  std::vector<Scheduler::Task> waiting_;
  bool busy_ = false;
};

}  // namespace quarry
