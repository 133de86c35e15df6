#include "bench/remote/echo_server.h"

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/grpcpp.h>

#include <iostream>
#include <limits>

#include "quarry/v1/play.pb.h"

namespace quarry::bench {
namespace {

class Echo : public grpc::ServerGenericBidiReactor {
 public:
  explicit Echo(grpc::GenericCallbackServerContext& context)
      : endless_(context.client_metadata().contains(kEndlessKey)) {
    v1::PlaySeatResponse response;
    const auto& metadata = context.client_metadata();
    if (const auto size = metadata.find(kAnswerBytesKey); size != metadata.end()) {
      response.add_views()->mutable_observations()->resize(
          std::stoul(std::string(size->second.begin(), size->second.end())));
    }
    const grpc::Slice bytes(response.SerializeAsString());
    answer_ = grpc::ByteBuffer(&bytes, 1);
    StartRead(&request_);
  }

  void OnReadDone(bool ok) override { ok ? StartWrite(&answer_) : Finish(grpc::Status::OK); }
  void OnWriteDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::CANCELLED);
    endless_ ? StartWrite(&answer_) : StartRead(&request_);
  }
  void OnDone() override { delete this; }

 private:
  const bool endless_;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer answer_;
};

class EchoService : public grpc::CallbackGenericService {
  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    return new Echo(*context);
  }
};

}  // namespace

void ServeEcho(const std::string& address) {
  EchoService service;
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort(address, grpc::InsecureServerCredentials())
                          .RegisterCallbackGenericService(&service)
                          .BuildAndStart();
  if (!server) return;
  std::cout << address << "\n" << std::flush;
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
  server->Shutdown(std::chrono::system_clock::now());
}

}  // namespace quarry::bench
