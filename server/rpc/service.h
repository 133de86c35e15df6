// How a gRPC service joins the server, from its own file:
//
//   const bool kRegistered = AddService<PlayService>(
//       v1::PlayService::service_full_name(), {{"PlaySeat", Right::kSeat}, ...});
//
// The server refuses to start if a call has no right listed. A caller whose role lacks the right
// never reaches the handler. Whose session it is, SessionManager::Find checks.
#pragma once

#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/service_type.h>

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "core/registry.h"
#include "rpc/gate.h"
#include "session/stored/session_manager.h"
#include "session/stored/work_queue.h"

namespace quarry {

// What the server lends to its services. It outlives them.
struct Host {
  SessionManager& sessions;
  Hosting& hosting;
  WorkQueue& work;
  Gate& gate;
};

struct ServiceDescriptor {
  // With its package: "quarry.v1.PlayService".
  std::string name;
  // By the name of the call.
  std::map<std::string, Right> rights;
  std::function<std::unique_ptr<grpc::Service>(Host&)> create;
};

using Services = Registry<ServiceDescriptor>;

template <typename Service>
bool AddService(std::string name, std::map<std::string, Right> rights) {
  return Services::Add({std::move(name), std::move(rights),
                        [](Host& host) { return std::make_unique<Service>(host); }});
}

}  // namespace quarry
