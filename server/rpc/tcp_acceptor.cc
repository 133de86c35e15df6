#include "rpc/tcp_acceptor.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <set>
#include <thread>

#include "absl/strings/strip.h"
#include "log/log.h"

namespace quarry {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr int kAcceptedAtOnce = 64;
constexpr int64_t kMostDescriptorsKeptBack = 1024;

void SetOption(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof(value));
}

// If `port` is 0 it gets the one that was taken.
absl::StatusOr<int> ListenOn(const addrinfo& place, int& port) {
  sockaddr_storage address{};
  socklen_t size = place.ai_addrlen;
  std::memcpy(&address, place.ai_addr, size);
  // Both families keep the port in the same place.
  in_port_t& its_port = reinterpret_cast<sockaddr_in&>(address).sin_port;
  its_port = htons(port);
  const int made = socket(place.ai_family, SOCK_STREAM | kSocketFlags, 0);
  if (made < 0) return absl::ErrnoToStatus(errno, "socket");
  SetOption(made, SOL_SOCKET, SO_REUSEADDR, 1);
  SetOption(made, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  // Connections inherit this.
  SetOption(made, IPPROTO_TCP, TCP_NODELAY, 1);
  auto* plain = reinterpret_cast<sockaddr*>(&address);
  if (bind(made, plain, size) != 0 || listen(made, SOMAXCONN) != 0 ||
      getsockname(made, plain, &size) != 0) {
    const int error = errno;
    close(made);
    return error == EADDRINUSE ? absl::AlreadyExistsError("it is in use")
                               : absl::FailedPreconditionError(std::strerror(error));
  }
  port = ntohs(its_port);
  return made;
}

}  // namespace

absl::StatusOr<int> TcpAcceptor::Listen(const Address& address) {
  // Either wildcard means both families, as it does to gRPC, and one IPv6 socket serves them.
  const bool wildcard = address.is_wildcard();
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.host, "["), "]"));
  const addrinfo wanted{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(wildcard ? nullptr : host.c_str(), "0", &wanted, &first)) {
    return absl::NotFoundError(gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(first, freeaddrinfo);
  std::vector<const addrinfo*> places;
  std::set<std::string> seen;
  for (const addrinfo* place = first; place != nullptr; place = place->ai_next) {
    if (!seen.emplace(reinterpret_cast<char*>(place->ai_addr), place->ai_addrlen).second) continue;
    places.insert(place->ai_family == AF_INET6 ? places.begin() : places.end(), place);
  }

  int port = address.port;
  absl::StatusOr<int> socket;
  for (const addrinfo* place : places) {
    socket = ListenOn(*place, port);
    // A family that the machine lacks is passed over, but not one that another server has.
    if (absl::IsAlreadyExists(socket.status())) return socket.status();
    if (socket.ok()) sockets_.push_back(*socket);
    if (socket.ok() && wildcard) break;
  }
  if (sockets_.empty()) return socket.status();
  return port;
}

void TcpAcceptor::Accept(const std::function<void(int socket, int connection)>& take) {
  const int64_t descriptors = sysconf(_SC_OPEN_MAX);
  const int limit = std::min<int64_t>(
      most_connections_, descriptors - std::min(descriptors / 4, kMostDescriptorsKeptBack));
  for (const int socket : sockets_) {
    for (int count = 0; count < kAcceptedAtOnce; ++count) {
      const int connection = accept4(socket, nullptr, nullptr, kSocketFlags);
      if (connection < 0) {
        // Without a descriptor the connection stays waiting, and the caller would spin.
        if (errno != EAGAIN) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        break;
      }
      // A new descriptor has the lowest free number, which tells how many are open.
      if (connection < limit) {
        take(socket, connection);
      } else {
        close(connection);
        NoteRefusal(limit);
      }
    }
  }
}

void TcpAcceptor::NoteRefusal(int limit) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_warning_) return;
  next_warning_ = now + std::chrono::minutes(1);
  Log(LogLevel::kWarning, "connections refused; raise --max-connections or ulimit -n",
      {{"limit", limit}});
}

void TcpAcceptor::Close() {
  for (const int socket : sockets_) close(socket);
  sockets_.clear();
}

}  // namespace quarry
