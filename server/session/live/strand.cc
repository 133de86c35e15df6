#include "session/live/strand.h"

#include <utility>

namespace quarry {

void Strand::Post(Scheduler::Task task) {
  {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(task));
    if (std::exchange(busy_, true)) return;
  }
  Release();
}

void Strand::Release() {
  std::vector<Scheduler::Task> tasks;
  {
    const std::lock_guard lock(mutex_);
    tasks.swap(waiting_);
    busy_ = !tasks.empty();
  }
  if (tasks.empty()) return;
  scheduler_.Post([self = shared_from_this(), tasks = std::move(tasks)] {
    for (const Scheduler::Task& task : tasks) task();
    self->Release();
  });
}

}  // namespace quarry
