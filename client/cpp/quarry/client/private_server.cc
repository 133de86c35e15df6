#include "quarry/client/private_server.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace quarry::client {
namespace {

std::string ServerProgram() {
  std::error_code ignored;
  const auto beside =
      std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("quarryd");
  return beside.is_absolute() && access(beside.c_str(), X_OK) == 0 ? beside.string() : "quarryd";
}

// The path of a Unix socket may have only about a hundred bytes.
std::filesystem::path TemporaryFolder() {
  std::error_code error;
  std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  return error || folder.native().size() > 80 ? "/tmp" : folder;
}

// Without the variables that would have it demand credentials, which are a standing server's.
std::vector<char*> ServerEnvironment() {
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const auto is_named = [&](const char* start) { return absl::StartsWith(*variable, start); };
    if (std::ranges::none_of(std::array{"QUARRY_SECURE=", "QUARRY_TLS_",
                                        "QUARRY_ADMIN_TOKEN_FILE=", "QUARRY_MONITOR_DIR="},
                             is_named)) {
      variables.push_back(*variable);
    }
  }
  variables.push_back(nullptr);
  return variables;
}

}  // namespace

absl::StatusOr<std::unique_ptr<PrivateServer>> PrivateServer::Start(
    const std::filesystem::path& data_folder) {
  std::string scratch = TemporaryFolder() / "quarry-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) {
    return FailedPrecondition("cannot make ", scratch, ": ", std::strerror(errno));
  }
  std::unique_ptr<PrivateServer> server(new PrivateServer(scratch));
  QUARRY_RETURN_IF_ERROR(
      server->Spawn(data_folder.empty() ? server->scratch_ / "data" : data_folder));
  QUARRY_RETURN_IF_ERROR(server->AwaitReady());
  return server;
}

PrivateServer::~PrivateServer() {
  if (link_ >= 0) shutdown(link_, SHUT_WR);
  while (process_ != 0 && waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
  if (link_ >= 0) close(link_);
  std::error_code ignored;
  std::filesystem::remove_all(scratch_, ignored);
}

absl::Status PrivateServer::Spawn(const std::filesystem::path& data_folder) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return FailedPrecondition("cannot start quarryd: ", std::strerror(errno));
  }
  link_ = ends[0];
  std::vector<std::string> words = {
      ServerProgram(),    "--listen=" + endpoint().address,     "--metrics-listen=off",
      "--web-listen=off", "--data-dir=" + data_folder.string(), "--exit-with-stdin"};
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, (scratch_ / "log").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  // In a process group of its own it outlives a Ctrl-C, so that the caller can still save.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&process_, arguments[0], &files, &attributes, arguments.data(),
                                 ServerEnvironment().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  if (error == 0) return absl::OkStatus();
  process_ = 0;
  return FailedPrecondition("cannot start quarryd: ", std::strerror(error),
                            "; put it beside this program or on PATH, or name a running server");
}

// The server prints one line once it is listening.
absl::Status PrivateServer::AwaitReady() const {
  char text[512];
  while (true) {
    const ssize_t size = read(link_, text, sizeof text);
    if (size > 0 && text[size - 1] == '\n') return absl::OkStatus();
    if (size == 0 || (size < 0 && errno != EINTR)) break;
  }
  std::ostringstream log;
  log << std::ifstream(scratch_ / "log").rdbuf();
  return FailedPrecondition("quarryd did not start: ", absl::StripAsciiWhitespace(log.str()));
}

}  // namespace quarry::client
