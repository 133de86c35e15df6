#pragma once

#include <poll.h>

#include <chrono>
#include <vector>

#include "store/file_system.h"

namespace quarry {

// What the main thread sleeps on. Make it before any other thread, so that all of them leave the
// stopping signals to it.
class Events {
 public:
  explicit Events(bool watch_stdin);
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events();

  // Files that come to the folder or leave it end a wait.
  void WatchFolder(const Path& folder);
  // So does this descriptor, when it is readable. It stays its owner's to read and close.
  void WatchDescriptor(int descriptor) { sources_.push_back({descriptor, POLLIN}); }

  // Returns the reason to stop, or null if there is none yet.
  const char* Wait(std::chrono::steady_clock::time_point until);

 private:
  enum Source : uint8_t { kSignals, kFolder, kStdin, kOwnSources };

  std::vector<pollfd> sources_;
};

}  // namespace quarry
