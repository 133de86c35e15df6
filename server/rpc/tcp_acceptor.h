#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "rpc/address.h"

namespace quarry {

// Takes TCP connections in gRPC's stead. gRPC 1.51 sets no limit on them, so that anyone could use
// up the descriptors that saving needs, and it stops listening for good once none is left.
class TcpAcceptor {
 public:
  explicit TcpAcceptor(int most_connections) : most_connections_(most_connections) {}
  TcpAcceptor(const TcpAcceptor&) = delete;
  TcpAcceptor& operator=(const TcpAcceptor&) = delete;
  ~TcpAcceptor() { Close(); }

  // On every address that the host has. Returns the port.
  absl::StatusOr<int> Listen(const Address& address);
  const std::vector<int>& sockets() const { return sockets_; }
  // Gives `take` some of the connections that are waiting, and closes those past the limit.
  void Accept(const std::function<void(int socket, int connection)>& take);
  void Close();

 private:
  void NoteRefusal(int limit);

  const int most_connections_;
  std::vector<int> sockets_;
  std::chrono::steady_clock::time_point next_warning_;
};

}  // namespace quarry
