#include "session/live/scheduler.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <tuple>
#include <utility>

namespace quarry {
namespace {

// Waking a thread takes tens of microseconds, so smaller batches are not worth sharing.
constexpr int kCopiesPerRange = 1024;
constexpr int kLeastSharedCopies = 8 * kCopiesPerRange;

// Where in a batch this thread begins, as a fraction. It then tends to get the same copies at every
// step, which its caches still hold.
thread_local double home_in_batch = 0;

// Ranges that threads claim one at a time. A helper that comes late finds none left, and so never
// touches `work`, which is gone by then.
struct SharedRanges {
  SharedRanges(int copies, const std::function<void(CopyRange)>& work)
      : copies(copies), work(work), claimed((copies + kCopiesPerRange - 1) / kCopiesPerRange) {}

  void Help() {
    const size_t count = claimed.size();
    const auto home = static_cast<size_t>(home_in_batch * count);
    for (size_t i = home; i < home + count; ++i) {
      if (claimed[i % count].exchange(true)) continue;
      const int begin = i % count * kCopiesPerRange;
      const int end = std::min(begin + kCopiesPerRange, copies);
      work({begin, end});
      finished += end - begin;
    }
  }

  const int copies;
  const std::function<void(CopyRange)>& work;
  std::vector<std::atomic<bool>> claimed;
  std::atomic<int> finished{0};
};

}  // namespace

Scheduler::Scheduler(int threads) : thread_count_(threads) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this, home = 1.0 * i / threads] {
      home_in_batch = home;
      Work();
    });
  }
}

void Scheduler::Post(Task task) { Enqueue(urgent_, std::move(task)); }

void Scheduler::PostBackground(Task task) { Enqueue(background_, std::move(task)); }

void Scheduler::Enqueue(std::deque<Task>& queue, Task task) {
  {
    const std::lock_guard lock(mutex_);
    if (stopped_) return;
    queue.push_back(std::move(task));
  }
  wake_.notify_one();
}

void Scheduler::PostAt(Clock::time_point when, Task task) {
  {
    const std::lock_guard lock(mutex_);
    if (stopped_) return;
    const auto posted = timed_.emplace(when, std::move(task));
    if (posted != timed_.begin()) return;
  }
  wake_.notify_all();
}

void Scheduler::RunRanges(int copies, const std::function<void(CopyRange)>& work) {
  const int helpers = std::min({idle_.load(), thread_count_ - 1, copies / kLeastSharedCopies});
  if (helpers == 0) return work({0, copies});
  const auto ranges = std::make_shared<SharedRanges>(copies, work);
  for (int i = 0; i < helpers; ++i) Post([ranges] { ranges->Help(); });
  ranges->Help();
  // At most one range of each helper is left, which is less than a sleep would cost.
  while (ranges->finished < copies) std::this_thread::yield();
}

Scheduler::Task Scheduler::Take(std::unique_lock<std::mutex>& lock) {
  while (!stopped_) {
    const Clock::time_point now = Clock::now();
    while (!timed_.empty() && timed_.begin()->first <= now) {
      urgent_.push_back(std::move(timed_.extract(timed_.begin()).mapped()));
    }
    const bool background_is_starved = now - background_served_ > 4 * kSlice;
    const bool takes_background =
        !background_.empty() && (urgent_.empty() || background_is_starved);
    if (takes_background) background_served_ = now;
    if (std::deque<Task>& queue = takes_background ? background_ : urgent_; !queue.empty()) {
      Task task = std::move(queue.front());
      queue.pop_front();
      if (!urgent_.empty()) wake_.notify_one();
      return task;
    }
    ++idle_;
    if (timed_.empty()) {
      wake_.wait(lock);
    } else {
      wake_.wait_until(lock, Clock::time_point(timed_.begin()->first));
    }
    --idle_;
  }
  return nullptr;
}

void Scheduler::Work() {
  std::unique_lock lock(mutex_);
  while (Task task = Take(lock)) {
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
  }
}

void Scheduler::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  // What a task holds may post as it is destroyed, so that happens outside the lock.
  const auto dropped = std::tuple(std::move(urgent_), std::move(background_), std::move(timed_));
  std::vector<std::thread> threads = std::move(threads_);
  lock.unlock();
  wake_.notify_all();
  for (std::thread& thread : threads) thread.join();
}

}  // namespace quarry
