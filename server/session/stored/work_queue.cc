#include "session/stored/work_queue.h"

#include <algorithm>

namespace quarry {

WorkQueue::WorkQueue(int threads) : most_threads_(threads), threads_per_lane_((threads + 1) / 2) {}

WorkQueue::~WorkQueue() {
  Drain();
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  wake_.notify_all();
}

void WorkQueue::Post(const std::string& lane, Task task, For whom) {
  const std::lock_guard lock(mutex_);
  auto found = std::ranges::find(lanes_, lane, &Lane::name);
  if (found == lanes_.end()) found = lanes_.insert(found, {.name = lane, .whom = whom});
  found->tasks.push_back(std::move(task));
  if (std::ssize(threads_) < std::min(++unfinished_, most_threads_))
    threads_.emplace_back([this] { Work(); });
  wake_.notify_one();
}

size_t WorkQueue::Waiting(const std::string& lane) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(lanes_, lane, &Lane::name);
  return found == lanes_.end() ? 0 : found->tasks.size();
}

void WorkQueue::Drain() {
  std::unique_lock lock(mutex_);
  drained_.wait(lock, [this] { return lanes_.empty(); });
}

void WorkQueue::Work() {
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    int left_for_clients = std::max(most_threads_ - 1, 1);
    for (const Lane& busy : lanes_)
      left_for_clients -= busy.whom == For::kServer ? 0 : busy.running;
    const auto lane = std::ranges::find_if(lanes_, [&](const Lane& candidate) {
      return !candidate.tasks.empty() && candidate.running < threads_per_lane_ &&
             (left_for_clients > 0 || candidate.whom == For::kServer);
    });
    if (lane == lanes_.end()) {
      wake_.wait(lock);
      continue;
    }
    Task task = std::move(lane->tasks.front());
    lane->tasks.pop_front();
    ++lane->running;
    lanes_.splice(lanes_.end(), lanes_, lane);
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    --unfinished_;
    if (--lane->running == 0 && lane->tasks.empty()) lanes_.erase(lane);
    // This thread may turn to another lane, and leave room in this one.
    if (lanes_.size() > 1) wake_.notify_one();
    if (lanes_.empty()) drained_.notify_all();
  }
}

}  // namespace quarry
