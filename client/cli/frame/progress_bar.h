#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace quarry::cli {

// Progress on stderr, with the time left. A terminal gets one line, redrawn and at last erased; a
// file or pipe gets a plain line every few seconds. Calls are cheap, however frequent.
class ProgressBar {
 public:
  // `unit` is what is counted, such as "steps". A total of 0 is unknown.
  ProgressBar(const char* unit, int64_t total);
  ~ProgressBar();

  void Show(int64_t done, absl::string_view detail = "");

 private:
  using Clock = std::chrono::steady_clock;

  const char* unit_;
  int64_t total_;
  bool terminal_;
  std::optional<int64_t> done_at_start_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_show_ = start_;
};

}  // namespace quarry::cli
