#include "daemon/events.h"

#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace quarry {

Events::Events(bool watch_stdin) : sources_(kOwnSources) {
  sigset_t stopping;
  sigemptyset(&stopping);
  sigaddset(&stopping, SIGTERM);
  sigaddset(&stopping, SIGINT);
  // Under nohup a hang-up is ignored, and blocking it would let it through.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {
    std::signal(SIGHUP, SIG_DFL);
    sigaddset(&stopping, SIGHUP);
  }
  pthread_sigmask(SIG_BLOCK, &stopping, nullptr);
  sources_[kSignals] = {signalfd(-1, &stopping, SFD_CLOEXEC), POLLIN};
  sources_[kFolder] = {-1, POLLIN};
  sources_[kStdin] = {watch_stdin ? STDIN_FILENO : -1, POLLIN};
}

Events::~Events() {
  close(sources_[kSignals].fd);
  close(sources_[kFolder].fd);
}

void Events::WatchFolder(const Path& folder) {
  sources_[kFolder].fd = inotify_init1(IN_CLOEXEC);
  inotify_add_watch(sources_[kFolder].fd, folder.c_str(), IN_MOVE | IN_DELETE);
}

const char* Events::Wait(std::chrono::steady_clock::time_point until) {
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(until - std::chrono::steady_clock::now());
  if (poll(sources_.data(), sources_.size(), std::max<int>(left.count(), 0)) <= 0) return nullptr;
  const auto drain = [this](Source source) {
    std::array<char, 4096> ignored;
    return read(sources_[source].fd, ignored.data(), ignored.size());
  };
  if (sources_[kSignals].revents != 0) return "signal";
  if (sources_[kStdin].revents != 0 && drain(kStdin) <= 0) return "stdin closed";
  if (sources_[kFolder].revents != 0) drain(kFolder);
  return nullptr;
}

}  // namespace quarry
