#pragma once

#include <algorithm>
#include <chrono>

namespace quarry {

// Tells a loop when its time is up. Reading the clock costs a good part of the quickest steps, so
// it is read less often while they stay quick.
class SliceClock {
 public:
  using Clock = std::chrono::steady_clock;

  explicit SliceClock(Clock::time_point until = Clock::time_point::max()) : until_(until) {}

  // Call after each piece of work.
  bool expired() {
    if (--countdown_ > 0) return false;
    const Clock::time_point now = Clock::now();
    const bool quick = now - read_ < std::chrono::microseconds(20);
    countdown_ = stride_ = quick ? std::min(2 * stride_, 64) : std::max(stride_ / 4, 1);
    read_ = now;
    return now >= until_;
  }

  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  Clock::time_point until_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point read_ = start_;
  int stride_ = 1;
  int countdown_ = 1;
};

}  // namespace quarry
