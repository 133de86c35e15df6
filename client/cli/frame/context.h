#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "cli/frame/json.h"
#include "core/status.h"

namespace quarry::client {
class Client;
class PrivateServer;
}  // namespace quarry::client

namespace quarry::cli {

struct GlobalFlags {
  std::string server;
  std::string credentials;
  bool json = false;
};

// What every command is given: a way to a server, and a way to answer.
class Context {
 public:
  explicit Context(GlobalFlags flags);
  ~Context();

  bool json() const { return flags_.json; }
  bool names_server() const { return !flags_.server.empty() || !flags_.credentials.empty(); }

  // The server that the user named, or else the default address.
  absl::StatusOr<client::Client> StandingServer() const;
  // The server that the user named, or else a private one, with a temporary folder unless given
  // one.
  absl::StatusOr<client::Client> AnyServer(const std::filesystem::path& private_folder = {});
  // Waits until a private server has saved and stopped.
  void StopPrivateServer();

  // Writes the result, or one item of a stream: the object on one line with --json, else the text.
  void Print(const Json& object, absl::string_view text) const;

 private:
  GlobalFlags flags_;
  std::unique_ptr<client::PrivateServer> private_server_;
};

// Writes to stdout as it is, and flushes.
void Write(absl::string_view bytes);
// Writes a line to stderr.
void Note(absl::string_view text);

// From now on Ctrl-C, SIGTERM and SIGHUP only set Interrupted(). One more, a second later, kills.
void CatchInterrupts();
bool Interrupted();

}  // namespace quarry::cli
