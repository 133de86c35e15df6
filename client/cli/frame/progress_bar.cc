#include "cli/frame/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>

#include "absl/strings/str_cat.h"
#include "text/layout.h"

namespace quarry::cli {
namespace {

constexpr int kBarWidth = 16;
constexpr char kEraseLine[] = "\r\033[K";

size_t TerminalColumns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar(const char* unit, int64_t total)
    : unit_(unit), total_(total), terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (terminal_) std::fputs(kEraseLine, stderr);
}

void ProgressBar::Show(int64_t done, absl::string_view detail) {
  const Clock::time_point now = Clock::now();
  if (now < next_show_) return;
  next_show_ = now + std::chrono::milliseconds(terminal_ ? 50 : 2000);
  if (!done_at_start_) done_at_start_ = done;

  std::string line = FormatCount(done);
  if (total_ > 0) {
    const int filled = std::min(1.0, static_cast<double>(done) / total_) * kBarWidth;
    line = absl::StrCat("[", std::string(filled, '#'), std::string(kBarWidth - filled, '.'), "] ",
                        line, "/", FormatCount(total_));
  }
  absl::StrAppend(&line, " ", unit_, detail.empty() ? "" : "  ", detail);
  if (done > *done_at_start_ && done < total_) {
    const double each =
        std::chrono::duration<double>(now - start_).count() / (done - *done_at_start_);
    absl::StrAppend(&line, "  ", FormatSeconds(std::ceil(each * (total_ - done))), " left");
  }
  if (terminal_) {
    std::fprintf(stderr, "%s%s", kEraseLine, line.substr(0, TerminalColumns() - 1).c_str());
  } else {
    std::fprintf(stderr, "%s\n", line.c_str());
  }
}

}  // namespace quarry::cli
