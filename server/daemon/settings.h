// Everything that quarryd's flags set, with the defaults.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rpc/gate.h"
#include "rpc/security/keyring.h"
#include "session/stored/quota.h"

namespace quarry {

inline constexpr char kOff[] = "off";

// $XDG_STATE_HOME/quarry, or empty if there is no telling where that is.
Path DefaultDataFolder();
// Half of the machine's memory, or of a container's or `ulimit -v`'s if that is less. The rest is
// for the copies that saving makes, and for messages.
uint64_t DefaultMemoryBudget();
int DefaultThreads();

struct Settings {
  std::string version;
  std::string listen = "127.0.0.1:50051";
  std::string metrics_listen = "127.0.0.1:9464";
  std::string web_listen = "127.0.0.1:8080";
  std::vector<std::string> web_hosts;
  int metrics_sessions = 32;
  Path monitor_folder;
  Path data_folder = DefaultDataFolder();
  int threads = DefaultThreads();
  bool exit_with_stdin = false;

  double autosave_seconds = 30;
  double lease_seconds = 60;
  double stall_seconds = 30;
  double keepalive_seconds = 30;
  double stop_seconds = 30;

  bool secure = false;
  bool insecure = false;
  GivenSecrets secrets;

  Quotas quotas = {.server = {10'000, DefaultMemoryBudget(), 102'400 * kMebibyte},
                   .member = {64, 2048 * kMebibyte, 4096 * kMebibyte}};
  StreamLimits streams;
  int connections = 20'000;
  uint64_t session_memory_bytes = 4096 * kMebibyte;
  uint64_t message_bytes = 64 * kMebibyte;
};

}  // namespace quarry
