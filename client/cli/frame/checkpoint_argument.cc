#include "cli/frame/checkpoint_argument.h"

#include "absl/strings/match.h"
#include "cli/frame/run_folder.h"
#include "quarry/client/client.h"
#include "session/stored/checkpoint_file.h"

namespace quarry::cli {
namespace {

bool IsWholeServerName(const std::string& argument) {
  return absl::StartsWith(argument, "sessions/") || absl::StartsWith(argument, "uploads/");
}

}  // namespace

absl::StatusOr<Snapshot> LoadCheckpoint(const Context& context, const std::string& argument) {
  std::error_code ignored;
  if (std::filesystem::is_directory(argument, ignored)) {
    QUARRY_ASSIGN_OR_RETURN(const Path file, FindRunCheckpoint(argument));
    return ReadCheckpoint(file);
  }
  if (std::filesystem::exists(argument, ignored)) return ReadCheckpoint(argument);

  const std::string not_local = absl::StrCat("there is no file or folder ", argument);
  const bool is_path = absl::StrContains(argument, '.') || absl::StartsWith(argument, "/");
  if (!IsWholeServerName(argument) && (is_path || !context.names_server())) {
    return absl::NotFoundError(not_local);
  }
  QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
  const absl::StatusOr<std::string> bytes =
      server.DownloadCheckpoint(ServerCheckpointName(argument));
  if (bytes.ok()) return DecodeCheckpoint(*bytes);
  if (IsWholeServerName(argument)) return bytes.status();
  return WithContext(bytes.status(), not_local + ", and the server says");
}

std::string ServerCheckpointName(const std::string& argument) {
  if (IsWholeServerName(argument)) return argument;
  const size_t slash = argument.find('/');
  if (slash == std::string::npos) return "sessions/" + argument;
  return absl::StrCat("sessions/", argument.substr(0, slash), "/checkpoints",
                      argument.substr(slash));
}

}  // namespace quarry::cli
