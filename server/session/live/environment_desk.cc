#include "session/live/environment_desk.h"

#include "session/packed.h"
#include "session/slice_clock.h"

namespace quarry {

EnvironmentDesk::EnvironmentDesk(DeskContext context)
    : context_(std::move(context)),
      roster_(context_.hosting, context_.outbox, [this](const auto&) { pending_ = nullptr; }) {}

absl::StatusOr<std::shared_ptr<const EnvironmentDesk::Response>> EnvironmentDesk::Join(
    uint64_t link, const v1::Join& join) {
  const Session& session = context_.training.session();
  for (const std::string& seat : join.seats())
    QUARRY_RETURN_IF_ERROR(session.FindSeat(seat).status());
  auto response = std::make_shared<Response>();
  v1::Joined& joined = *response->mutable_joined();
  QUARRY_RETURN_IF_ERROR(roster_.Join(link, join, {0}, session.spec(), joined).status());
  if (!joined.resumed()) context_.training.session().AwaitBegin();
  *joined.mutable_session() = context_.describe();
  response->set_steps(session.steps());
  return response;
}

void EnvironmentDesk::Receive(uint64_t link, const Request& request,
                              Roster<Response>::Answer answer) {
  if (request.has_join()) return context_.outbox.Send(answer, Join(link, request.join()));
  auto* player = roster_.Accept(link, request.sequence(), answer);
  if (player == nullptr) return;
  if (request.has_leave()) return roster_.Leave(*player);
  pending_ = &request;
}

absl::Status EnvironmentDesk::Apply(const Request& request, Response& response) {
  Session& session = context_.training.session();
  if (context_.training.finished()) return TargetReached();
  const SliceClock clock;
  if (request.has_begin()) {
    QUARRY_RETURN_IF_ERROR(session.Begin(request.begin()));
    context_.changed();
  } else if (request.has_outcome()) {
    QUARRY_RETURN_IF_ERROR(session.Conclude(request.outcome()));
    context_.stepped();
  } else {
    return InvalidArgument("the request is empty; send begin, outcome or leave");
  }
  response.Clear();
  response.set_steps(session.steps());
  if (request.has_outcome() && request.last()) {
    session.AwaitBegin();
  } else {
    QUARRY_RETURN_IF_ERROR(session.Decide());
    AppendBytes(session.record().seats[0].action.all(), *response.mutable_actions());
  }
  context_.training.AddSeconds(clock.seconds());
  return absl::OkStatus();
}

absl::Status EnvironmentDesk::Advance(bool may_step) {
  roster_.EndLapsedLeases();
  if (pending_ == nullptr) return absl::OkStatus();
  if (may_step || context_.training.finished()) {
    auto& player = roster_.players().front();
    const absl::Status status = Apply(*std::exchange(pending_, nullptr), *player.response);
    if (!status.ok()) roster_.WriteRefusal(status, player);
    roster_.Respond(player);
  } else if (pending_ != &held_) {
    held_ = *std::exchange(pending_, &held_);
  }
  return absl::OkStatus();
}

void EnvironmentDesk::Report(v1::Progress& progress) const {
  progress.mutable_seats(0)->set_taken(!roster_.empty());
  progress.mutable_seats(0)->set_connected(roster_.anyone_connected());
}

}  // namespace quarry
