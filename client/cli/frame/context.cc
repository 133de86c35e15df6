#include "cli/frame/context.h"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>

#include "absl/strings/match.h"
#include "quarry/client/client.h"
#include "quarry/client/private_server.h"
#include "text/layout.h"

namespace quarry::cli {
namespace {

std::atomic<int64_t> first_interrupt_ms{0};

// `timeout` and terminals may deliver one interrupt twice, so a quick second is not insistence.
void OnInterrupt(int signal) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  int64_t first = 0;
  if (first_interrupt_ms.compare_exchange_strong(first, now_ms) || now_ms - first < 1000) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

Context::Context(GlobalFlags flags) : flags_(std::move(flags)) {}
Context::~Context() = default;

absl::StatusOr<client::Client> Context::StandingServer() const {
  client::Endpoint endpoint;
  if (!flags_.credentials.empty()) {
    QUARRY_ASSIGN_OR_RETURN(endpoint, client::ReadCredentials(flags_.credentials));
  }
  if (!flags_.server.empty()) endpoint.address = flags_.server;
  client::Client server(endpoint);
  // The line before in a script may have been `quarryd &`.
  server.channel().AwaitServer(std::chrono::milliseconds(500));
  return server;
}

absl::StatusOr<client::Client> Context::AnyServer(const std::filesystem::path& private_folder) {
  if (names_server()) return StandingServer();
  if (!private_server_) {
    QUARRY_ASSIGN_OR_RETURN(private_server_, client::PrivateServer::Start(private_folder));
  }
  return client::Client(private_server_->endpoint());
}

void Context::StopPrivateServer() { private_server_.reset(); }

void Context::Print(const Json& object, absl::string_view text) const {
  if (json()) {
    Write(object.Dump() + "\n");
  } else if (!text.empty()) {
    Write(Printable(text) + (absl::EndsWith(text, "\n") ? "" : "\n"));
  }
}

void Write(absl::string_view bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  std::fflush(stdout);
}

void Note(absl::string_view text) { std::fprintf(stderr, "%s\n", Printable(text).c_str()); }

void CatchInterrupts() {
  std::signal(SIGINT, OnInterrupt);
  std::signal(SIGTERM, OnInterrupt);
  // Under nohup it stays ignored.
  if (std::signal(SIGHUP, OnInterrupt) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
}

bool Interrupted() { return first_interrupt_ms != 0; }

}  // namespace quarry::cli
