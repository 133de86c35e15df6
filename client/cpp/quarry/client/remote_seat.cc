#include "quarry/client/remote_seat.h"

#include <algorithm>

namespace quarry::client {

absl::StatusOr<std::unique_ptr<RemoteSeat>> RemoteSeat::Join(const Client& client, v1::Join join,
                                                             CallOptions options) {
  Link link(client, "PlayService/PlaySeat", std::move(join), std::move(options));
  v1::PlaySeatResponse response;
  QUARRY_RETURN_IF_ERROR(link.Open(response));
  std::unique_ptr<RemoteSeat> seat(new RemoteSeat(std::move(link)));
  seat->response_ = std::move(response);
  seat->views_.resize(seat->seat_count());
  seat->TakeViews();
  return seat;
}

absl::StatusOr<std::unique_ptr<RemoteSeat>> RemoteSeat::Make(const Client& client,
                                                             const v1::SessionConfig& config,
                                                             CallOptions options) {
  v1::Join join;
  join.set_session("env-" + RandomId());
  *join.mutable_create() = config;
  return Join(client, std::move(join), std::move(options));
}

const v1::SeatSpec& RemoteSeat::spec(int seat) const {
  return *std::ranges::find(session().spec().seats(), link_.joined().seats(seat),
                            &v1::SeatSpec::name);
}

absl::StatusOr<Played> RemoteSeat::Act(std::span<const float> actions) {
  const std::string packed = Pack(actions);
  return ActPacked({&packed, 1});
}

absl::StatusOr<Played> RemoteSeat::ActPacked(std::span<const std::string> actions) {
  act_.mutable_act()->mutable_actions()->Assign(actions.begin(), actions.end());
  const int copies = session().config().copies();
  if (std::exchange(owes_restart_, false)) {
    QUARRY_RETURN_IF_ERROR(Look());
    for (const v1::View& view : views_) {
      v1::Outcome& outcome = *response_.add_outcomes();
      *outcome.mutable_view() = view;
      outcome.mutable_rewards()->resize(copies * sizeof(float));
    }
    response_.clear_views();
    return Played::kApplied;
  }
  if (owes_truncation_) {
    v1::PlaySeatRequest look;
    look.mutable_look();
    QUARRY_RETURN_IF_ERROR(Ask(look));
  } else {
    act_.mutable_act()->set_step_number(step_number_);
    QUARRY_ASSIGN_OR_RETURN(const bool answered, link_.Exchange(act_, response_));
    owes_truncation_ = !answered;
  }
  if (std::exchange(owes_truncation_, false)) {
    Truncate();
    return Played::kInterrupted;
  }
  const absl::Status refusal = Link::Refusal(response_);
  const bool late = absl::IsAborted(refusal) && moved();
  if (!late) QUARRY_RETURN_IF_ERROR(refusal);
  TakeViews();
  if (late) return Played::kLate;
  return response_.outcomes().empty() ? Played::kSetAside : Played::kApplied;
}

absl::Status RemoteSeat::Reset(const v1::Reset& reset) {
  v1::PlaySeatRequest request;
  *request.mutable_reset() = reset;
  QUARRY_RETURN_IF_ERROR(Ask(request));
  if (reset.copies().empty()) owes_truncation_ = owes_restart_ = false;
  TakeViews();
  return absl::OkStatus();
}

absl::Status RemoteSeat::Look() {
  v1::PlaySeatRequest request;
  request.mutable_look();
  QUARRY_RETURN_IF_ERROR(Ask(request));
  if (!owes_truncation_) TakeViews();
  return absl::OkStatus();
}

absl::StatusOr<v1::Scene> RemoteSeat::Draw(int copy) {
  v1::PlaySeatRequest request;
  request.mutable_draw()->set_copy(copy);
  QUARRY_RETURN_IF_ERROR(Ask(request));
  return response_.scene();
}

// For a request that may as well be put to a restarted server.
absl::Status RemoteSeat::Ask(v1::PlaySeatRequest& request) {
  while (true) {
    QUARRY_ASSIGN_OR_RETURN(const bool answered, link_.Exchange(request, response_));
    if (answered) return Link::Refusal(response_);
    owes_truncation_ = true;
  }
}

void RemoteSeat::TakeViews() {
  step_number_ = response_.step_number();
  evaluating_ = response_.evaluating();
  for (int seat = 0; seat < seat_count(); ++seat) {
    if (seat < response_.views_size()) {
      views_[seat] = response_.views(seat);
    } else if (seat < response_.outcomes_size()) {
      views_[seat] = response_.outcomes(seat).view();
    }
  }
}

// Ends the episodes in `views_`, given a response that holds the present views.
void RemoteSeat::Truncate() {
  const v1::SessionConfig& config = session().config();
  const bool restarts_at_once =
      config.restart() != v1::RESTART_NEXT_STEP && config.restart() != v1::RESTART_MANUAL;
  for (int seat = 0; seat < seat_count(); ++seat) {
    v1::Outcome& outcome = *response_.add_outcomes();
    outcome.mutable_rewards()->resize(config.copies() * sizeof(float));
    outcome.mutable_truncated()->assign(config.copies(), 1);
    if (restarts_at_once) *outcome.mutable_final_view() = views_[seat];
    *outcome.mutable_view() = restarts_at_once ? response_.views(seat) : views_[seat];
  }
  response_.clear_views();
  owes_restart_ = config.restart() == v1::RESTART_NEXT_STEP;
  TakeViews();
}

}  // namespace quarry::client
