#include "dm_env_rpc/v1/environment_service.grpc.pb.h"
#include "rpc/calls.h"
#include "rpc/dm_env_rpc/agent.h"

namespace quarry::dm {
namespace {

using ProcessReactor = grpc::ServerBidiReactor<wire::EnvironmentRequest, wire::EnvironmentResponse>;

class ProcessStream final : public ProcessReactor {
 public:
  ProcessStream(Host& host, Worlds& worlds, Context* context) : host_(host) {
    absl::StatusOr<Gate::Pass> pass = host.gate.Admit(*context);
    if (!pass.ok()) {
      Finish(ToGrpc(pass.status()));
      return;
    }
    pass_ = *std::move(pass);
    agent_ = std::make_shared<Agent>(*pass_, worlds, host.sessions, *host.hosting.scheduler);
    StartRead(&request_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    const auto answer = [this] {
      // Writing the response may end the call, and so delete this, before Answer returns.
      std::shared_ptr(agent_)->Answer(request_, response_, [this] { StartWrite(&response_); });
    };
    request_.has_step() ? answer() : host_.hosting.scheduler->Post(answer);
  }

  void OnWriteDone(bool ok) override {
    ok ? StartRead(&request_) : Finish(grpc::Status::CANCELLED);
  }

  void OnCancel() override {
    if (agent_) agent_->Cancel();
  }

  void OnDone() override {
    if (agent_) agent_->Close();
    delete this;
  }

 private:
  Host& host_;
  Gate::Pass pass_;
  std::shared_ptr<Agent> agent_;
  wire::EnvironmentRequest request_;
  wire::EnvironmentResponse response_;
};

class EnvironmentService final : public wire::Environment::CallbackService {
 public:
  explicit EnvironmentService(Host& host) : host_(host) {}

  ProcessReactor* Process(Context* context) override {
    return new ProcessStream(host_, worlds_, context);
  }

 private:
  Host& host_;
  Worlds worlds_;
};

const bool kRegistered = AddService<EnvironmentService>(wire::Environment::service_full_name(),
                                                        {{"Process", Right::kSeat}});

}  // namespace
}  // namespace quarry::dm
