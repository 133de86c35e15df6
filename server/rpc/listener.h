#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "rpc/address.h"
#include "rpc/health.h"
#include "rpc/security/certificate.h"
#include "rpc/service.h"
#include "rpc/tcp_acceptor.h"

namespace quarry {

struct ListenerOptions {
  Address address;
  // Null for neither TLS nor tokens.
  const Certificate* certificate = nullptr;
  int max_message_bytes = 0;
  // The budget for sessions, in proportion to which gRPC's buffers are sized.
  uint64_t memory_bytes = 0;
  int most_connections = 0;
  // A quiet peer is pinged after this long, and dropped if it is silent for as long again.
  Scheduler::Clock::duration keepalive{};
  // Hears of each unary call as it ends.
  std::function<void(absl::StatusCode code, double seconds)> on_call;
};

// The gRPC server, with every registered service, reflection and health.
class Listener {
 public:
  // The name under which the health service says whether saving works.
  static constexpr char kStorageHealth[] = "storage";

  static absl::StatusOr<std::unique_ptr<Listener>> Start(Host& host,
                                                         const ListenerOptions& options);

  ~Listener();

  // With the real port.
  const Address& address() const { return address_; }
  // Call Accept whenever one of these is readable. It never blocks.
  const std::vector<int>& sockets() const { return tcp_.sockets(); }
  void Accept();
  void SetHealth(bool serving, bool storing);
  // Reports NOT_SERVING for good and takes no more TCP connections, but still answers calls.
  void BeginStop();
  // Lets calls end for a moment, and cancels the rest.
  void Stop();

 private:
  class SelfCaller;

  Listener(Host& host, const ListenerOptions& options);

  Address address_;
  TcpAcceptor tcp_;
  Health health_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> intake_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
  std::shared_ptr<SelfCaller> self_caller_;
};

}  // namespace quarry
