#pragma once

#include <coroutine>
#include <cstdint>
#include <utility>

namespace quarry::fuzzy_qmap {

// A computation that is done a piece at a time. After each piece the coroutine yields its cost, in
// multiply-adds or their like. Costs are counted, never timed, so a run's pieces always fall alike.
class Job {
 public:
  struct promise_type {
    int64_t cost = 0;

    Job get_return_object() { return Job(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int64_t piece_cost) {
      cost = piece_cost;
      return {};
    }
    void return_void() { cost = 0; }
    void unhandled_exception() { throw; }
  };

  Job() = default;
  Job(Job&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Job& operator=(Job&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Job() {
    if (handle_) handle_.destroy();
  }

  bool running() const { return handle_ && !handle_.done(); }

  // Does one piece of a running job, and returns its cost.
  int64_t Advance() {
    handle_.resume();
    return handle_.promise().cost;
  }

  void Finish() {
    while (running()) Advance();
  }

 private:
  using Handle = std::coroutine_handle<promise_type>;

  explicit Job(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace quarry::fuzzy_qmap
