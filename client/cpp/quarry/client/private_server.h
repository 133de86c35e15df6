#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>

#include "quarry/client/channel.h"

namespace quarry::client {

// A quarryd for this process alone, on a Unix socket that only this user can reach. It saves and
// stops when the object is destroyed or the process dies.
class PrivateServer {
 public:
  // Runs the quarryd beside this program, or else the one on PATH. With no data folder it gets a
  // temporary one.
  static absl::StatusOr<std::unique_ptr<PrivateServer>> Start(
      const std::filesystem::path& data_folder = {});
  // Waits for the server to stop.
  ~PrivateServer();

  Endpoint endpoint() const { return {.address = "unix:" + (scratch_ / "socket").string()}; }

 private:
  explicit PrivateServer(std::filesystem::path scratch) : scratch_(std::move(scratch)) {}

  absl::Status Spawn(const std::filesystem::path& data_folder);
  absl::Status AwaitReady() const;

  std::filesystem::path scratch_;
  pid_t process_ = 0;
  // The server's standard input and output.
  int link_ = -1;
};

}  // namespace quarry::client
