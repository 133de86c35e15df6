#include "quarry/v1/session_service.grpc.pb.h"
#include "rpc/calls.h"

namespace quarry::session_service {
namespace {

// A page ends early once it is this large, since clients take 4 MiB unless told otherwise.
constexpr size_t kFullPageBytes = 2 << 20;

template <typename Request>
std::optional<v1::Target> TargetOf(const Request& request) {
  return request.has_target() ? std::optional(request.target()) : std::nullopt;
}

using Handlers =
    v1::SessionService::WithRawCallbackMethod_WatchTransitions<v1::SessionService::CallbackService>;

class SessionService : public Handlers {
 public:
  explicit SessionService(Host& host) : host_(host), sessions_(host.sessions) {}

  UnaryReactor* CreateSession(Context* context, const v1::CreateSessionRequest* request,
                              v1::Session* response) override {
    return AnswerFromQueue(host_, context, response, [this, request](const Caller& caller) {
      return sessions_.Create(caller,
                              {.name = request->name(),
                               .config = request->has_config() ? &request->config() : nullptr,
                               .checkpoint = request->checkpoint(),
                               .learner_of_seat = request->learner_of_seat(),
                               .target = TargetOf(*request),
                               .paused = request->paused(),
                               .request_id = request->request_id()});
    });
  }

  UnaryReactor* GetSession(Context* context, const v1::GetSessionRequest* request,
                           v1::Session* response) override {
    return AnswerNow(context, response, [&]() -> absl::StatusOr<v1::Session> {
      QUARRY_ASSIGN_OR_RETURN(const auto kept, sessions_.FindKept(host_.gate.Identify(*context),
                                                                  Right::kWatch, request->name()));
      return kept->Describe();
    });
  }

  UnaryReactor* ListSessions(Context* context, const v1::ListSessionsRequest* request,
                             v1::ListSessionsResponse* response) override {
    return AnswerNow(context, response,
                     [&] { return List(host_.gate.Identify(*context), *request); });
  }

  UnaryReactor* DeleteSession(Context* context, const v1::DeleteSessionRequest* request,
                              v1::DeleteSessionResponse* response) override {
    return AnswerFromQueue(
        host_, context, response,
        [this, request](const Caller& caller) -> absl::StatusOr<v1::DeleteSessionResponse> {
          QUARRY_RETURN_IF_ERROR(sessions_.Delete(caller, request->name()));
          return v1::DeleteSessionResponse();
        });
  }

  UnaryReactor* PauseSession(Context* context, const v1::PauseSessionRequest* request,
                             v1::Session* response) override {
    return AnswerFromQueue(host_, context, response, [this, request](const Caller& caller) {
      return sessions_.Pause(caller, request->name());
    });
  }

  UnaryReactor* ResumeSession(Context* context, const v1::ResumeSessionRequest* request,
                              v1::Session* response) override {
    return AnswerFromQueue(host_, context, response, [this, request](const Caller& caller) {
      return sessions_.Resume(caller, request->name(), TargetOf(*request));
    });
  }

  UnaryReactor* EvaluateSession(Context* context, const v1::EvaluateSessionRequest* request,
                                v1::Score* response) override {
    return AnswerLater(context, response, [&](const Reply<v1::Score>& reply) {
      QUARRY_ASSIGN_OR_RETURN(Gate::Pass pass, host_.gate.Admit(*context));
      QUARRY_ASSIGN_OR_RETURN(const auto live,
                              sessions_.Find(*pass, Right::kMember, request->name()));
      QUARRY_ASSIGN_OR_RETURN(auto room,
                              sessions_.Borrow(*pass, {.transit_bytes = live->memory_estimate()}));
      // The reply may be copied, and both must be given back before the call ends.
      const auto held = std::make_shared<std::pair<Gate::Pass, std::shared_ptr<void>>>(
          std::move(pass), std::move(room));
      live->Evaluate(
          request->config(), [context] { return context->IsCancelled(); },
          [reply, held](absl::StatusOr<v1::Score> score) {
            *held = {};
            reply(std::move(score));
          });
      return absl::OkStatus();
    });
  }

  UnaryReactor* DrawSession(Context* context, const v1::DrawSessionRequest* request,
                            v1::Scene* response) override {
    return AnswerLater(context, response, [&](const Reply<v1::Scene>& reply) {
      QUARRY_ASSIGN_OR_RETURN(const auto live, sessions_.Find(host_.gate.Identify(*context),
                                                              Right::kWatch, request->name()));
      live->Draw(request->copy(), reply);
      return absl::OkStatus();
    });
  }

  grpc::ServerWriteReactor<v1::WatchMetricsResponse>* WatchMetrics(
      Context* context, const v1::WatchMetricsRequest* request) override {
    using Message = v1::WatchMetricsResponse;
    const auto open = [&](const Caller& caller) -> absl::StatusOr<std::shared_ptr<Feed<Message>>> {
      QUARRY_ASSIGN_OR_RETURN(const auto live,
                              sessions_.Find(caller, Right::kWatch, request->name()));
      return live->WatchMetrics(*request);
    };
    return new FeedWriter<Message>(host_, context, open);
  }

  grpc::ServerWriteReactor<grpc::ByteBuffer>* WatchTransitions(
      Context* context, const grpc::ByteBuffer* bytes) override {
    using Message = v1::WatchTransitionsResponse;
    const auto open = [&](const Caller& caller) -> absl::StatusOr<std::shared_ptr<Feed<Message>>> {
      v1::WatchTransitionsRequest request;
      grpc::ByteBuffer unread = *bytes;
      QUARRY_RETURN_IF_ERROR(Parse(unread, request));
      // A reader of every transition can hold the session up.
      const Right right = request.sampled() ? Right::kWatch : Right::kMember;
      QUARRY_ASSIGN_OR_RETURN(const auto live, sessions_.Find(caller, right, request.name()));
      return live->WatchTransitions(request);
    };
    return new FeedWriter<Message, grpc::ByteBuffer>(host_, context, open);
  }

 private:
  absl::StatusOr<v1::ListSessionsResponse> List(const Caller& caller,
                                                const v1::ListSessionsRequest& request) const {
    QUARRY_ASSIGN_OR_RETURN(const size_t most, PageSize(request.page_size()));
    const auto page = sessions_.List(caller, request.page_token(), most);
    v1::ListSessionsResponse response;
    response.set_next_page_token(page.next_token);
    size_t bytes = 0;
    for (const auto& kept : page.items) {
      bytes += (*response.add_sessions() = kept->Describe()).ByteSizeLong();
      if (bytes >= kFullPageBytes) {
        response.set_next_page_token(kept->name());
        break;
      }
    }
    return response;
  }

  Host& host_;
  SessionManager& sessions_;
};

const bool kRegistered = AddService<SessionService>(v1::SessionService::service_full_name(),
                                                    {{"CreateSession", Right::kMember},
                                                     {"GetSession", Right::kWatch},
                                                     {"ListSessions", Right::kWatch},
                                                     {"DeleteSession", Right::kMember},
                                                     {"PauseSession", Right::kMember},
                                                     {"ResumeSession", Right::kMember},
                                                     {"EvaluateSession", Right::kMember},
                                                     {"DrawSession", Right::kWatch},
                                                     {"WatchMetrics", Right::kWatch},
                                                     {"WatchTransitions", Right::kWatch}});

}  // namespace
}  // namespace quarry::session_service
