// A C++ peer's side of the exchange that judge.py describes.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace peers {

constexpr int kEpisodes = 100;

// Offers the policy after `steps` steps for a check, and returns the step of the next one.
// `act` maps kEpisodes observations to their actions.
template <typename Task>
int64_t Check(int64_t steps, auto act) {
  const auto send = [](const auto& value) {
    std::fwrite(&value, sizeof value, 1, stdout);
    std::fflush(stdout);
  };
  const auto receive = [](auto& value) {
    if (std::fread(&value, sizeof value, 1, stdin) != 1) std::exit(0);
  };
  send(steps);
  while (true) {
    int64_t next = 0;
    receive(next);
    if (next > 0) return next;
    std::array<std::array<float, Task::kObservations>, kEpisodes> observations;
    receive(observations);
    send(act(observations));
  }
}

}  // namespace peers
