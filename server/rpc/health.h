#pragma once

#include <grpcpp/generic/async_generic_service.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "rpc/service.h"

namespace quarry {

// grpc.health.v1.Health, and the answer to calls that no service declares. gRPC's own takes in a
// request of any size, and makes room by ending other clients' streams. Check needs no token, so
// here a stranger's request gets only a moment to arrive. Thread-safe.
class Health final : public grpc::CallbackGenericService {
 public:
  explicit Health(Host& host) : host_(host) {}

  // By the name of the service; "" is the whole server.
  void Set(std::map<std::string, bool> serving);
  // Nothing is serving from now on, and the watchers' streams end once they have heard so.
  void Shutdown();

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override;

 private:
  class Call;

  void TellWatchers(std::unique_lock<std::mutex> lock);

  Host& host_;
  std::mutex mutex_;
  std::map<std::string, bool> serving_;
  bool shut_down_ = false;
  std::map<const Call*, std::shared_ptr<Call>> calls_;
};

}  // namespace quarry
