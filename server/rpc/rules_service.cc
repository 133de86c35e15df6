#include "analysis/export.h"
#include "analysis/goal_explanation.h"
#include "analysis/map_rules.h"
#include "analysis/word_rules.h"
#include "quarry/v1/rules_service.grpc.pb.h"
#include "rpc/calls.h"
#include "session/client_spec.h"

namespace quarry::rules_service {
namespace {

class RulesService final : public v1::RulesService::CallbackService {
 public:
  explicit RulesService(Host& host) : host_(host) {}

  UnaryReactor* ListMapRules(Context* context, const v1::ListMapRulesRequest* request,
                             v1::MapRules* response) override {
    return AnswerAbout(context, request->policy(), response, [=](TrainedSeat& seat) {
      return quarry::ListMapRules(seat, request->max_rules());
    });
  }

  UnaryReactor* DistilRules(Context* context, const v1::DistilRulesRequest* request,
                            v1::WordRules* response) override {
    return AnswerAbout(context, request->policy(), response,
                       [=](TrainedSeat& seat) -> absl::StatusOr<v1::WordRules> {
                         QUARRY_RETURN_IF_ERROR(CheckEpisodes(request->evaluation()));
                         QUARRY_ASSIGN_OR_RETURN(const std::string text,
                                                 quarry::DistilRules(seat, request->max_rules()));
                         return quarry::EvaluateRules(seat, text, request->evaluation());
                       });
  }

  UnaryReactor* EvaluateRules(Context* context, const v1::EvaluateRulesRequest* request,
                              v1::WordRules* response) override {
    return AnswerAbout(context, request->policy(), response,
                       [=](TrainedSeat& seat) -> absl::StatusOr<v1::WordRules> {
                         QUARRY_RETURN_IF_ERROR(CheckEpisodes(request->evaluation()));
                         return quarry::EvaluateRules(seat, request->rules(),
                                                      request->evaluation());
                       });
  }

  UnaryReactor* ApplyRules(Context* context, const v1::ApplyRulesRequest* request,
                           v1::ApplyRulesResponse* response) override {
    return AnswerFromQueue(
        host_, context, response, [=](const Caller&) -> absl::StatusOr<v1::ApplyRulesResponse> {
          QUARRY_ASSIGN_OR_RETURN(const EnvironmentSpec spec, ReadClientSpec(request->spec()));
          const int levels = request->action_levels() == 0 ? 3 : request->action_levels();
          v1::ApplyRulesResponse applied;
          QUARRY_ASSIGN_OR_RETURN(*applied.mutable_actions(),
                                  quarry::ApplyRules(spec, levels, request->rules(),
                                                     request->observations(), request->masks()));
          return applied;
        });
  }

  UnaryReactor* ExportPolicy(Context* context, const v1::ExportPolicyRequest* request,
                             v1::ExportPolicyResponse* response) override {
    return AnswerAbout(context, request->policy(), response,
                       [=](TrainedSeat& seat) -> absl::StatusOr<v1::ExportPolicyResponse> {
                         v1::ExportPolicyResponse exported;
                         QUARRY_ASSIGN_OR_RETURN(
                             *exported.mutable_text(),
                             Export(seat, {request->format(), request->rules(), request->name()}));
                         return exported;
                       });
  }

  UnaryReactor* ExplainGoal(Context* context, const v1::ExplainGoalRequest* request,
                            v1::GoalExplanation* response) override {
    return AnswerFromQueue(host_, context, response, [=, this](const Caller& caller) {
      return quarry::ExplainGoal(request->config(), request->seat(),
                                 host_.sessions.RoomToRead(caller));
    });
  }

 private:
  // These run in one go, on a queue that other callers share.
  static absl::Status CheckEpisodes(const v1::EvaluationConfig& config) {
    constexpr int kMostEpisodes = 10'000;
    if (config.episodes() <= kMostEpisodes) return absl::OkStatus();
    return InvalidArgument("episodes is ", config.episodes(), "; choose 1 to ", kMostEpisodes);
  }

  absl::StatusOr<TrainedSeat> Load(const Caller& caller, const v1::PolicySource& source) const {
    const SizeLimits room = host_.sessions.RoomToRead(caller);
    QUARRY_ASSIGN_OR_RETURN(const auto snapshot, host_.sessions.Load(caller, source.name()));
    return TrainedSeat::Load(*snapshot, source.seat(), room);
  }

  template <typename Response, typename Answer>
  UnaryReactor* AnswerAbout(Context* context, const v1::PolicySource& source, Response* response,
                            Answer answer) {
    return AnswerFromQueue(
        host_, context, response,
        [this, context, &source, answer](const Caller& caller) -> absl::StatusOr<Response> {
          QUARRY_ASSIGN_OR_RETURN(const Gate::Pass pass, host_.gate.Admit(*context));
          QUARRY_ASSIGN_OR_RETURN(TrainedSeat seat, Load(caller, source));
          const Usage held{.transit_bytes = seat.session().memory_estimate()};
          QUARRY_ASSIGN_OR_RETURN(const auto room, host_.sessions.Borrow(caller, held));
          seat.GiveUpWhen([this, context] { return CheckWanted(host_, *context); });
          QUARRY_RETURN_IF_ERROR(seat.GiveObservations(source.observations()));
          return answer(seat);
        });
  }

  Host& host_;
};

const bool kRegistered = AddService<RulesService>(v1::RulesService::service_full_name(),
                                                  {{"ListMapRules", Right::kMember},
                                                   {"DistilRules", Right::kMember},
                                                   {"EvaluateRules", Right::kMember},
                                                   {"ApplyRules", Right::kMember},
                                                   {"ExportPolicy", Right::kMember},
                                                   {"ExplainGoal", Right::kMember}});

}  // namespace
}  // namespace quarry::rules_service
