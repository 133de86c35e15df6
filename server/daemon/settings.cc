#include "daemon/settings.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <thread>

namespace quarry {

Path DefaultDataFolder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return Path(value == nullptr ? "" : value);
  };
  if (const Path state = variable("XDG_STATE_HOME"); state.is_absolute()) return state / "quarry";
  const Path home = variable("HOME");
  return home.empty() ? home : home / ".local/state/quarry";
}

uint64_t DefaultMemoryBudget() {
  uint64_t bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  if (uint64_t container = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> container) {
    bytes = std::min(bytes, container);
  }
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) {
    bytes = std::min<uint64_t>(bytes, limit.rlim_cur);
  }
  return bytes / 2;
}

int DefaultThreads() { return static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U)); }

}  // namespace quarry
