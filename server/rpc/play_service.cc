#include <mutex>

#include "quarry/v1/play_service.grpc.pb.h"
#include "rpc/calls.h"

namespace quarry {
namespace {

using RawStream = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// Carries one client's requests to its session and the responses back, strictly in turn.
template <typename Request, typename Response>
class PlayStream final : public RawStream {
 public:
  using OpenLink = std::shared_ptr<Link<Request, Response>> (LiveSession::*)();

  PlayStream(Host& host, Context* context, OpenLink open_link)
      : host_(host), open_link_(open_link) {
    absl::StatusOr<Gate::Pass> pass = host.gate.Admit(*context);
    if (!pass.ok()) {
      Finish(ToGrpc(pass.status()));
      return;
    }
    pass_ = *std::move(pass);
    StartRead(&received_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    if (const absl::Status parsed = Parse(received_, request_); !parsed.ok()) {
      return Finish(ToGrpc(parsed));
    }
    if (link_) return Forward();
    // Joining may have to build a session, which is too slow for gRPC's threads.
    host_.hosting.scheduler->Post([this] {
      const absl::Status opened = Open();
      opened.ok() ? Forward() : Finish(ToGrpc(opened));
    });
  }

  void OnWriteDone(bool ok) override {
    // The session can then write its next response in the same buffers.
    response_.Clear();
    ok ? StartRead(&received_) : Finish(grpc::Status::CANCELLED);
  }

  void OnCancel() override {
    const std::lock_guard lock(link_mutex_);
    if (link_) link_->Drop();
  }

  void OnDone() override {
    if (link_) link_->Drop();
    delete this;
  }

 private:
  absl::Status Open() {
    if (!request_.has_join()) return InvalidArgument("the first request must be a join");
    const v1::Join& join = request_.join();
    // Naming no seat asks for them all, which a guest of one seat may not.
    if (join.seats().empty()) QUARRY_RETURN_IF_ERROR(pass_->RequireSeat(""));
    for (const std::string& seat : join.seats()) QUARRY_RETURN_IF_ERROR(pass_->RequireSeat(seat));
    QUARRY_ASSIGN_OR_RETURN(
        const std::shared_ptr<LiveSession> session,
        join.has_create()
            ? host_.sessions.FindOrCreateTransient(*pass_, join.session(), join.create())
            : host_.sessions.Find(*pass_, Right::kSeat, join.session()));
    const std::lock_guard lock(link_mutex_);
    link_ = (*session.*open_link_)();
    return absl::OkStatus();
  }

  void Forward() {
    // The seats were checked for the first join only.
    if (std::exchange(joined_, true) && request_.has_join()) {
      return Finish(ToGrpc(FailedPrecondition("this stream has already joined")));
    }
    // The reply may end the call, and so delete this, before Send returns.
    std::shared_ptr(link_)->Send(request_,
                                 [this](absl::StatusOr<std::shared_ptr<const Response>> response) {
                                   if (!response.ok()) return Finish(ToGrpc(response.status()));
                                   response_ = Lend(*std::move(response));
                                   if (request_.has_leave()) {
                                     StartWriteAndFinish(&response_, {}, grpc::Status::OK);
                                   } else {
                                     StartWrite(&response_);
                                   }
                                 });
  }

  Host& host_;
  const OpenLink open_link_;
  Gate::Pass pass_;
  // OnCancel may overlap the one write to link_.
  std::mutex link_mutex_;
  std::shared_ptr<Link<Request, Response>> link_;
  bool joined_ = false;
  grpc::ByteBuffer received_;
  Request request_;
  grpc::ByteBuffer response_;
};

using Generated = v1::PlayService;
using UnaryHandlers =
    Generated::WithCallbackMethod_Predict<Generated::WithCallbackMethod_Teach<Generated::Service>>;
using Handlers = Generated::WithRawCallbackMethod_PlaySeat<
    Generated::WithRawCallbackMethod_PlayEnvironment<UnaryHandlers>>;

class PlayService final : public Handlers {
 public:
  explicit PlayService(Host& host) : host_(host) {}

  RawStream* PlaySeat(Context* context) override {
    return new PlayStream<v1::PlaySeatRequest, v1::PlaySeatResponse>(host_, context,
                                                                     &LiveSession::LinkSeat);
  }

  RawStream* PlayEnvironment(Context* context) override {
    return new PlayStream<v1::PlayEnvironmentRequest, v1::PlayEnvironmentResponse>(
        host_, context, &LiveSession::LinkEnvironment);
  }

  UnaryReactor* Predict(Context* context, const v1::PredictRequest* request,
                        v1::PredictResponse* response) override {
    return Delegate(context, *request, response, &LiveSession::Predict);
  }

  UnaryReactor* Teach(Context* context, const v1::TeachRequest* request,
                      v1::TeachResponse* response) override {
    return Delegate(context, *request, response, &LiveSession::Teach);
  }

 private:
  template <typename Request, typename Response>
  UnaryReactor* Delegate(Context* context, const Request& request, Response* response,
                         void (LiveSession::*call)(const Request&, Reply<Response>)) {
    return AnswerLater(context, response, [&](const Reply<Response>& reply) {
      QUARRY_ASSIGN_OR_RETURN(
          const std::shared_ptr<LiveSession> session,
          host_.sessions.Find(host_.gate.Identify(*context), Right::kMember, request.session()));
      (*session.*call)(request, reply);
      return absl::OkStatus();
    });
  }

  Host& host_;
};

const bool kPlayRegistered = AddService<PlayService>(v1::PlayService::service_full_name(),
                                                     {{"PlaySeat", Right::kSeat},
                                                      {"PlayEnvironment", Right::kMember},
                                                      {"Predict", Right::kMember},
                                                      {"Teach", Right::kMember}});

}  // namespace
}  // namespace quarry
