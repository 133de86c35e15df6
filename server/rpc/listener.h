#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "rpc/address.h"
#include "rpc/security/certificate.h"
#include "rpc/service.h"

namespace quarry {

struct ListenerOptions {
  Address address;
  // Null for neither TLS nor tokens.
  const Certificate* certificate = nullptr;
  int max_message_bytes = 0;
  // A quiet peer is pinged after this long, and dropped if it is silent for as long again.
  std::chrono::milliseconds keepalive{};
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

  // With the real port.
  const Address& address() const { return address_; }
  void SetHealth(bool serving, bool storing);
  // Reports NOT_SERVING for good, but still answers calls.
  void BeginStop();
  // Lets calls end for a moment, and cancels the rest.
  void Stop();

 private:
  explicit Listener(Address address) : address_(std::move(address)) {}

  Address address_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
  // Keeps the server's threads awake for as long as it lives.
  std::shared_ptr<void> own_client_;
  // The same client, as held by the calls that use it.
  std::shared_ptr<void> lent_client_;
};

}  // namespace quarry
