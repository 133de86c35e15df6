#include "rpc/dm_env_rpc/agent.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "rpc/dm_env_rpc/properties.h"
#include "session/describe.h"
#include "session/packed.h"

namespace quarry::dm {
namespace {

constexpr uint64_t kActionId = 1;
constexpr uint64_t kObservationId = 1;
constexpr uint64_t kRewardId = 2;
constexpr uint64_t kMaskId = 3;

absl::Status NotJoined() { return FailedPrecondition("this stream has not joined a world"); }

absl::Status RefusalOf(const v1::PlaySeatResponse& response) {
  return {static_cast<absl::StatusCode>(response.refusal().code()), response.refusal().message()};
}

std::optional<std::string> TakeSetting(OptionValues& settings, const std::string& name) {
  auto node = settings.extract(name);
  return node ? std::optional(std::move(node.mapped())) : std::nullopt;
}

absl::StatusOr<std::optional<uint64_t>> ParseSeed(const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  if (uint64_t seed = 0; absl::SimpleAtoi(*text, &seed)) return seed;
  return InvalidArgument("seed is ", Quoted(*text), "; give a whole number from 0");
}

// For a call that has just one setting, which is optional.
absl::StatusOr<std::optional<std::string>> OnlySetting(const Settings& given,
                                                       const std::string& name) {
  QUARRY_ASSIGN_OR_RETURN(OptionValues settings, ReadSettings(given));
  std::optional<std::string> value = TakeSetting(settings, name);
  if (!settings.empty()) return UnknownName("setting", settings.begin()->first, {&name, 1});
  return value;
}

absl::StatusOr<std::optional<uint64_t>> OnlySeed(const Settings& given) {
  QUARRY_ASSIGN_OR_RETURN(const auto text, OnlySetting(given, "seed"));
  return ParseSeed(text);
}

std::vector<std::string> RemoteSeatNames(const v1::SessionConfig& config) {
  std::vector<std::string> names;
  for (const auto& [name, player] : config.seats()) {
    if (player.name() == kRemotePlayer) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

absl::StatusOr<std::string> ChooseSeat(const v1::SessionConfig& config,
                                       const std::optional<std::string>& wanted) {
  if (config.copies() > 1 || config.restart() > v1::RESTART_SAME_STEP) {
    return FailedPrecondition("dm_env_rpc plays sessions of one copy that restarts at once");
  }
  if (wanted) return *wanted;
  const std::vector<std::string> names = RemoteSeatNames(config);
  if (names.size() == 1) return names[0];
  return InvalidArgument("the setting \"seat\" must name one of the remote seats: ",
                         names.empty() ? "there are none" : absl::StrJoin(names, ", "));
}

wire::Specs DescribeSeat(const SeatSpec& seat) {
  wire::Specs specs;
  (*specs.mutable_actions())[kActionId] = DescribeSpace("action", seat.action);
  auto& observations = *specs.mutable_observations();
  observations[kObservationId] = DescribeSpace("observation", seat.observation);
  observations[kRewardId].set_name("reward");
  observations[kRewardId].set_dtype(wire::DATA_TYPE_DOUBLE);
  if (seat.masked) {
    observations[kMaskId].set_name("action_mask");
    observations[kMaskId].set_dtype(wire::DATA_TYPE_BOOL);
    observations[kMaskId].add_shape(seat.mask_width());
  }
  return specs;
}

bool IsSet(const std::string& flags) { return !flags.empty() && flags[0] != 0; }

}  // namespace

void Agent::Answer(const wire::EnvironmentRequest& request, wire::EnvironmentResponse& response,
                   std::function<void()> done) {
  request_ = &request;
  response_ = &response;
  done_ = std::move(done);
  response.Clear();
  if (const absl::Status refusal = Dispatch(); !refusal.ok()) Finish(refusal).IgnoreError();
}

absl::Status Agent::Finish(const absl::Status& status) {
  if (!status.ok()) {
    response_->mutable_error()->set_code(static_cast<int>(status.code()));
    response_->mutable_error()->set_message(std::string(status.message()));
  }
  std::exchange(done_, nullptr)();
  return absl::OkStatus();
}

absl::Status Agent::Later(absl::Status (Agent::*work)()) {
  scheduler_.Post([this, self = shared_from_this(), work] {
    if (const absl::Status refusal = (this->*work)(); !refusal.ok()) Finish(refusal).IgnoreError();
  });
  return absl::OkStatus();
}

absl::Status Agent::Dispatch() {
  QuitEndedRound();
  switch (request_->payload_case()) {
    case wire::EnvironmentRequest::kCreateWorld:
      return CreateWorld(request_->create_world());
    case wire::EnvironmentRequest::kJoinWorld:
      return JoinWorld(request_->join_world());
    case wire::EnvironmentRequest::kStep:
      return Step(request_->step());
    case wire::EnvironmentRequest::kReset:
      return Reset(request_->reset());
    case wire::EnvironmentRequest::kResetWorld:
      return ResetWorld(request_->reset_world());
    case wire::EnvironmentRequest::kLeaveWorld:
      return LeaveWorld();
    case wire::EnvironmentRequest::kDestroyWorld:
      return DestroyWorld(request_->destroy_world());
    case wire::EnvironmentRequest::kExtension:
      return Extend(request_->extension());
    default:
      return absl::UnimplementedError("the request is empty, or of a kind that is not served");
  }
}

absl::Status Agent::CreateWorld(const wire::CreateWorldRequest& request) {
  QUARRY_RETURN_IF_ERROR(caller_.Require(Right::kMember));
  QUARRY_ASSIGN_OR_RETURN(OptionValues settings, ReadSettings(request.settings()));
  const std::optional<std::string> env = TakeSetting(settings, "env");
  if (!env) return InvalidArgument("the setting \"env\" must name an environment");
  QUARRY_ASSIGN_OR_RETURN(const auto seed, ParseSeed(TakeSetting(settings, "seed")));

  v1::SessionConfig config;
  config.set_env(*env);
  config.set_seed(seed.value_or(SecretNumber()));
  if (const auto goal = TakeSetting(settings, "goal")) config.mutable_goal()->set_text(*goal);
  config.mutable_env_options()->insert(settings.begin(), settings.end());
  QUARRY_ASSIGN_OR_RETURN(SessionParts parts, BuildParts(config, sessions_.RoomToRead(caller_)));
  QUARRY_ASSIGN_OR_RETURN(const auto world,
                          worlds_.Add(caller_, std::move(parts.blueprint.config)));
  response_->mutable_create_world()->set_world_name(world->name());
  return Finish();
}

absl::Status Agent::JoinWorld(const wire::WorldRequest& request) {
  if (seat_) return FailedPrecondition("this stream has already joined a world; leave it first");
  QUARRY_ASSIGN_OR_RETURN(const auto wanted, OnlySetting(request.settings(), "seat"));
  Seat seat;
  std::shared_ptr<LiveSession> session;
  if (auto world = worlds_.Find(caller_, request.world_name()); !absl::IsNotFound(world.status())) {
    QUARRY_ASSIGN_OR_RETURN(seat.world, std::move(world));
  } else {
    QUARRY_ASSIGN_OR_RETURN(session, sessions_.Find(caller_, Right::kSeat, request.world_name()));
  }
  const v1::SessionConfig config = session ? session->Describe().config() : seat.world->config();
  QUARRY_ASSIGN_OR_RETURN(seat.name, ChooseSeat(config, wanted));
  QUARRY_RETURN_IF_ERROR(caller_.RequireSeat(seat.name));
  seat.alone = RemoteSeatNames(config).size() == 1;
  seat_ = std::move(seat);
  return Sit(std::move(session), [this](const v1::PlaySeatResponse& response) {
    TakeSeat(response);
    *response_->mutable_join_world()->mutable_specs() = seat_->specs;
    return Finish();
  });
}

absl::Status Agent::Rejoin() {
  return Sit(nullptr, [this](const v1::PlaySeatResponse& response) {
    TakeSeat(response);
    return Later(&Agent::Dispatch);
  });
}

absl::Status Agent::Sit(std::shared_ptr<LiveSession> session, SeatAnswer then) {
  if (!session) {
    seat_->round = seat_->world->Enter();
    v1::SessionConfig config = seat_->world->config();
    config.set_seed(seat_->round->seed());
    for (auto& [name, player] : *config.mutable_seats()) player.clear_seed();
    auto made = sessions_.FindOrCreateTransient(caller_, seat_->round->session(), config);
    if (!made.ok()) Vacate();
    QUARRY_ASSIGN_OR_RETURN(session, std::move(made));
  }
  link_ = session->LinkSeat();
  seat_->sequence = 0;
  v1::Join& join = *seat_request_.mutable_join();
  join.Clear();
  join.add_seats(seat_->name);
  join.set_player_id(absl::StrFormat("%016x%016x", SecretNumber(), SecretNumber()));
  return Ask(std::move(then));
}

void Agent::TakeSeat(const v1::PlaySeatResponse& response) {
  seat_->joined = response.joined();
  const EnvironmentSpec spec = FromProto(response.joined().session().spec());
  const SeatSpec& seat = *std::ranges::find(spec.seats, seat_->name, &SeatSpec::name);
  seat_->specs = DescribeSeat(seat);
  seat_->default_action.clear();
  for (size_t i = 0; i < seat.action.size(); ++i) {
    const float value = seat.default_action.empty()
                            ? std::clamp(0.0F, seat.action[i].low, seat.action[i].high)
                            : seat.default_action[i];
    AppendBytes(std::span(&value, 1), seat_->default_action);
  }
  Follow(response);
  if (seat_->alone && response.step_number() > 0) seat_->reset.emplace();
}

absl::Status Agent::Step(const wire::StepRequest& request) {
  if (!seat_) return NotJoined();
  for (const uint64_t id : request.requested_observations()) {
    if (!seat_->specs.observations().contains(id)) {
      return InvalidArgument("there is no observation with id ", id);
    }
  }
  if (seat_->world && seat_->world->destroyed()) {
    return absl::NotFoundError("the world has been destroyed");
  }
  if (link_) return seat_->running ? Act(request) : StartEpisode();
  if (!seat_->running) return Later(&Agent::Rejoin);
  Report(wire::StepResponse::STATE_INTERRUPTED, seat_->view, 0);
  return Finish();
}

absl::Status Agent::StartEpisode() {
  if (seat_->reset) {
    *seat_request_.mutable_reset() = *seat_->reset;
  } else {
    seat_request_.mutable_look();
  }
  return Ask([this](const v1::PlaySeatResponse& response) {
    QUARRY_RETURN_IF_ERROR(RefusalOf(response));
    seat_->reset.reset();
    Follow(response);
    Report(wire::StepResponse::STATE_RUNNING, seat_->view, 0);
    return Finish();
  });
}

absl::Status Agent::Act(const wire::StepRequest& request) {
  std::string action = seat_->default_action;
  for (const auto& [id, tensor] : request.actions()) {
    if (id != kActionId) return InvalidArgument("there is no action with id ", id);
    QUARRY_ASSIGN_OR_RETURN(action, ReadTensor(seat_->specs.actions().at(id), tensor));
  }
  v1::Act& act = *seat_request_.mutable_act();
  act.set_step_number(seat_->step_number);
  act.clear_actions();
  act.add_actions(std::move(action));
  return Ask([this](const v1::PlaySeatResponse& response) { return ReportStep(response); });
}

absl::Status Agent::ReportStep(const v1::PlaySeatResponse& response) {
  using State = wire::StepResponse;
  if (response.outcomes().empty()) {
    if (response.views().empty()) return Finish(RefusalOf(response));
    // The action was late, and the game has gone on; or an evaluation has moved the game.
    const bool late = response.has_refusal();
    late ? Report(State::STATE_RUNNING, response.views(0), 0)
         : Report(State::STATE_INTERRUPTED, seat_->view, 0);
  } else {
    const v1::Outcome& outcome = response.outcomes(0);
    float reward = 0;
    std::memcpy(&reward, outcome.rewards().data(), sizeof reward);
    const bool cut = IsSet(outcome.truncated()) || !response.views().empty();
    const auto unless_terminated = cut ? State::STATE_INTERRUPTED : State::STATE_RUNNING;
    Report(IsSet(outcome.terminated()) ? State::STATE_TERMINATED : unless_terminated,
           outcome.has_final_view() ? outcome.final_view() : outcome.view(), reward);
  }
  Follow(response);
  return Finish();
}

void Agent::Report(wire::StepResponse::State state, const v1::View& view, float reward) {
  seat_->running = state == wire::StepResponse::STATE_RUNNING;
  wire::StepResponse& step = *response_->mutable_step();
  step.set_state(state);
  for (const uint64_t id : request_->step().requested_observations()) {
    if (step.observations().contains(id)) continue;
    const wire::TensorSpec& spec = seat_->specs.observations().at(id);
    wire::Tensor& tensor = (*step.mutable_observations())[id];
    if (id == kObservationId) {
      WriteTensor(spec, view.observations(), tensor);
    } else if (id == kRewardId) {
      tensor.mutable_doubles()->add_array(reward);
    } else {
      *tensor.mutable_shape() = spec.shape();
      for (const char allowed : view.masks()) tensor.mutable_bools()->add_array(allowed != 0);
    }
  }
}

void Agent::Follow(const v1::PlaySeatResponse& response) {
  seat_->step_number = response.step_number();
  seat_->view = response.views().empty() ? response.outcomes(0).view() : response.views(0);
}

absl::Status Agent::Reset(const wire::ResetRequest& request) {
  if (!seat_) return NotJoined();
  QUARRY_ASSIGN_OR_RETURN(const auto seed, OnlySeed(request.settings()));
  if (seed && !seat_->alone) return FailedPrecondition("others play here, so one cannot seed it");
  if (seed) {
    seat_->reset.emplace().set_seed(*seed);
  } else if (seat_->running && seat_->alone && link_) {
    seat_->reset.emplace();
  }
  seat_->running = false;
  *response_->mutable_reset()->mutable_specs() = seat_->specs;
  return Finish();
}

absl::Status Agent::ResetWorld(const wire::WorldRequest& request) {
  QUARRY_ASSIGN_OR_RETURN(const auto world, worlds_.Find(caller_, request.world_name()));
  QUARRY_ASSIGN_OR_RETURN(const auto seed, OnlySeed(request.settings()));
  response_->mutable_reset_world();
  // The caller waits for the others of a game. A lone agent's next step comes after the reset in
  // any case, so one thread may drive both streams.
  const bool is_game = RemoteSeatNames(world->config()).size() > 1;
  if (is_game) {
    const std::lock_guard lock(cancel_mutex_);
    if (cancelled_) return absl::CancelledError("the stream was cancelled");
    awaits_agents_ = true;
  }
  // Holding the round keeps the answer back until this returns.
  const std::shared_ptr<Round> round = world->Reset(seed);
  if (round) {
    round->End([self = shared_from_this(), is_game] {
      if (is_game) self->StopAwaitingAgents();
    });
    // This wakes the agents that are waiting for a step.
    const auto session = sessions_.Find(caller_, Right::kSeat, round->session());
    if (session.ok()) sessions_.Desert(**session);
  }
  if (seat_ && seat_->world == world) {
    QuitEndedRound();
    seat_->running = false;
  }
  if (!is_game) return Finish();
  if (!round) StopAwaitingAgents();
  return absl::OkStatus();
}

void Agent::StopAwaitingAgents() {
  std::unique_lock lock(cancel_mutex_);
  if (!std::exchange(awaits_agents_, false)) return;
  lock.unlock();
  Finish().IgnoreError();
}

bool Agent::QuitEndedRound() {
  if (!seat_ || !seat_->round || !seat_->round->over()) return false;
  std::exchange(link_, nullptr)->Drop();
  seat_->reset.reset();
  seat_->round.reset();
  return true;
}

absl::Status Agent::Extend(const wire::Extension& request) {
  QUARRY_ASSIGN_OR_RETURN(*response_->mutable_extension(),
                          AnswerExtension(request, seat_ ? &seat_->joined : nullptr));
  return Finish();
}

absl::Status Agent::LeaveWorld() {
  response_->mutable_leave_world();
  if (!link_) {
    Vacate();
    return Finish();
  }
  seat_request_.mutable_leave();
  return Ask([this](const v1::PlaySeatResponse& /*response*/) {
    Vacate();
    return Finish();
  });
}

absl::Status Agent::DestroyWorld(const wire::WorldRequest& request) {
  QUARRY_ASSIGN_OR_RETURN(const auto world, worlds_.Find(caller_, request.world_name()));
  if (seat_ && seat_->world == world) {
    return FailedPrecondition("this stream has joined that world; leave it first");
  }
  worlds_.Destroy(*world);
  response_->mutable_destroy_world();
  return Finish();
}

absl::Status Agent::Ask(SeatAnswer then) {
  {
    const std::lock_guard lock(cancel_mutex_);
    if (cancelled_) return absl::CancelledError("the stream was cancelled");
    awaited_ = link_;
  }
  seat_request_.set_sequence(seat_request_.has_join() ? 0 : ++seat_->sequence);
  std::shared_ptr(link_)->Send(
      seat_request_, [this, self = shared_from_this(), then = std::move(then)](
                         absl::StatusOr<std::shared_ptr<const v1::PlaySeatResponse>> response) {
        {
          const std::lock_guard lock(cancel_mutex_);
          awaited_ = nullptr;
        }
        const absl::Status status = response.ok() ? then(**response) : LoseSeat(response.status());
        if (!status.ok()) Finish(status).IgnoreError();
      });
  return absl::OkStatus();
}

absl::Status Agent::LoseSeat(const absl::Status& reason) {
  const bool world_was_reset = QuitEndedRound();
  if (!world_was_reset || !request_->has_step()) Vacate();
  if (world_was_reset) return Later(&Agent::Dispatch);
  // That the seat is gone is all that a Leave asks for.
  return request_->has_leave_world() ? Finish() : reason;
}

void Agent::Vacate() {
  if (link_) std::exchange(link_, nullptr)->Drop();
  seat_.reset();
}

void Agent::Cancel() {
  {
    const std::lock_guard lock(cancel_mutex_);
    cancelled_ = true;
    if (awaited_) awaited_->Drop();
  }
  StopAwaitingAgents();
}

// This protocol has no way to come back, so a lease would only keep others waiting.
void Agent::Close() {
  if (!link_) return Vacate();
  seat_request_.mutable_leave();
  seat_request_.set_sequence(++seat_->sequence);
  std::shared_ptr(link_)->Send(seat_request_,
                               [self = shared_from_this()](const auto&) { self->Vacate(); });
}

}  // namespace quarry::dm
