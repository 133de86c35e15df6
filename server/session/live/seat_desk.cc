#include "session/live/seat_desk.h"

#include <algorithm>

#include "session/describe.h"
#include "session/outcomes.h"
#include "session/packed.h"
#include "session/slice_clock.h"

namespace quarry {
namespace {

// How long a game with a deadline waits for its players to come back after a restart.
constexpr std::chrono::milliseconds kRegroupTime{5000};
constexpr std::chrono::milliseconds kCancellationPoll{100};

std::optional<Scheduler::Clock::duration> DeadlineOf(const Session& session) {
  const double seconds = session.config().step_deadline_seconds();
  return seconds == 0 ? std::nullopt : std::optional(Scheduler::Seconds(seconds));
}

}  // namespace

SeatDesk::SeatDesk(DeskContext context)
    : context_(std::move(context)),
      roster_(context_.hosting, context_.outbox,
              [this](const Player& player) { Withdraw(player); }),
      misses_(context_.training.session().seat_count()),
      deadline_(DeadlineOf(context_.training.session())) {
  for (int seat = 0; seat < game().seat_count(); ++seat) {
    if (game().is_remote(seat)) remote_seats_.push_back(seat);
  }
}

absl::StatusOr<std::vector<int>> SeatDesk::FindRemoteSeats(const v1::Join& join) const {
  const Session& session = context_.training.session();
  std::vector<int> seats;
  for (const std::string& name : join.seats()) {
    QUARRY_ASSIGN_OR_RETURN(const int seat, session.FindSeat(name));
    if (!session.is_remote(seat)) {
      return FailedPrecondition("seat ", name, " is not remote: ", session.player(seat).name(),
                                " plays it");
    }
    if (std::ranges::count(seats, seat) > 0)
      return InvalidArgument("seat ", name, " is named twice");
    seats.push_back(seat);
  }
  return seats.empty() ? remote_seats_ : seats;
}

absl::StatusOr<std::shared_ptr<const SeatDesk::Response>> SeatDesk::Join(uint64_t link,
                                                                         const v1::Join& join) {
  QUARRY_ASSIGN_OR_RETURN(std::vector<int> seats, FindRemoteSeats(join));
  auto response = std::make_shared<Response>();
  v1::Joined& joined = *response->mutable_joined();
  QUARRY_ASSIGN_OR_RETURN(Player * player,
                          roster_.Join(link, join, std::move(seats), game().spec(), joined));
  // A client that resumes goes by the answer to its last request, and not by these views.
  const uint64_t shown = player->scene;
  WriteViews(*player, *response);
  if (joined.resumed() && player->sequence > 0) player->scene = shown;
  Start();
  *joined.mutable_session() = context_.describe();
  return response;
}

void SeatDesk::Receive(uint64_t link, const Request& request, Roster<Response>::Answer answer) {
  if (request.has_join()) return context_.outbox.Send(answer, Join(link, request.join()));
  Player* player = roster_.Accept(link, request.sequence(), answer);
  if (player == nullptr) return;
  if (request.has_leave()) return roster_.Leave(*player);
  if (request.has_act()) return Act(*player, request.act());
  if (const absl::Status status = Serve(*player, request); !status.ok()) {
    roster_.WriteRefusal(status, *player);
  }
  WriteHeader(*player->response);
  roster_.Respond(*player);
}

absl::Status SeatDesk::Serve(Player& player, const Request& request) {
  Response& response = *player.response;
  response.Clear();
  if (request.has_draw()) {
    QUARRY_ASSIGN_OR_RETURN(const Scene scene, game().Draw(request.draw().copy()));
    *response.mutable_scene() = ToProto(scene);
    return absl::OkStatus();
  }
  if (request.has_reset()) {
    if (player.seats.size() < remote_seats_.size()) {
      return FailedPrecondition("other clients play this game too, so one cannot reset it");
    }
    // An evaluation keeps its own starts.
    if (!team_) QUARRY_RETURN_IF_ERROR(game().Reset(request.reset()));
    step_opened_.reset();
    context_.changed();
  } else if (!request.has_look()) {
    return InvalidArgument("the request is empty; send act, reset, look, draw or leave");
  }
  WriteViews(player, response);
  return absl::OkStatus();
}

void SeatDesk::Act(Player& player, const v1::Act& act) {
  const int64_t step = game().step_number();
  if (player.scene != scene_) {
    player.response->Clear();
    WriteViews(player, *player.response);
  } else if (act.step_number() < step) {
    roster_.WriteRefusal(
        absl::AbortedError(absl::StrCat(
            "step ", act.step_number(),
            " is stale: it was played without these actions, and the game is at step ", step)),
        player);
    WriteViews(player, *player.response);
  } else if (const absl::Status status = Submit(player, act); !status.ok()) {
    Withdraw(player);
    roster_.WriteRefusal(status, player);
    WriteHeader(*player.response);
  } else {
    player.silent_since.reset();
    return;
  }
  roster_.Respond(player);
}

absl::Status SeatDesk::Submit(const Player& player, const v1::Act& act) {
  if (act.step_number() != game().step_number()) {
    return InvalidArgument("step ", act.step_number(), " has not come; the game is at step ",
                           game().step_number());
  }
  if (act.actions_size() != std::ssize(player.seats)) {
    return InvalidArgument("there are actions for ", act.actions_size(),
                           " seats; this client holds ", player.seats.size());
  }
  for (int i = 0; i < act.actions_size(); ++i) {
    QUARRY_RETURN_IF_ERROR(game().SubmitActions(player.seats[i], act.actions(i)));
  }
  return absl::OkStatus();
}

void SeatDesk::Withdraw(const Player& player) {
  for (const int seat : player.seats) game().WithdrawActions(seat);
}

void SeatDesk::WriteHeader(Response& response) {
  response.set_step_number(game().step_number());
  response.set_evaluating(team_.has_value());
}

void SeatDesk::WriteViews(Player& player, Response& response) {
  WriteHeader(response);
  for (const int seat : player.seats) PackView(game().frame(), seat, *response.add_views());
  player.scene = scene_;
}

bool SeatDesk::Start() {
  if (started_ || roster_.empty()) return started_;
  if (!start_by_ && context_.training.session().step_number() > 0) {
    const auto lease = context_.hosting.lease;
    start_by_ = Clock::now() + (deadline_ ? std::min<Clock::duration>(lease, kRegroupTime) : lease);
  }
  started_ =
      std::ranges::all_of(remote_seats_, [this](int seat) { return roster_.Holder(seat); }) ||
      (start_by_ && Clock::now() >= *start_by_);
  if (!started_ && start_by_) context_.outbox.WakeBy(*start_by_);
  return started_;
}

// Nobody waits for an empty seat. With a deadline, a client whose link is down is waited for once.
bool SeatDesk::StepIsDue() {
  const auto holds_it_up = [this](const Player& player) {
    return player.answered && (player.connected() || !player.silent_since);
  };
  if (std::ranges::none_of(roster_.players(), holds_it_up)) return true;
  if (!deadline_) return false;
  const Clock::time_point now = Clock::now();
  if (!step_opened_) step_opened_ = now;
  context_.outbox.WakeBy(*step_opened_ + *deadline_);
  return now >= *step_opened_ + *deadline_;
}

void SeatDesk::NoteMisses() {
  for (const int seat : remote_seats_) {
    if (!game().awaits_actions_from(seat)) continue;
    ++misses_[seat];
    ++context_.hosting.counters.missed_deadlines;
  }
  for (Player& player : roster_.players()) {
    if (player.answered && !player.silent_since) player.silent_since = Clock::now();
  }
}

absl::Status SeatDesk::Step() {
  NoteMisses();
  step_opened_.reset();
  const SliceClock clock;
  Scheduler& scheduler = *context_.hosting.scheduler;
  QUARRY_RETURN_IF_ERROR(team_ ? team_->evaluation->StepWave()
                               : game().Step(std::bind_front(&Scheduler::RunRanges, &scheduler)));
  for (Player& player : roster_.players()) {
    if (player.answered) continue;
    Response& response = *player.response;
    // Last step's buffers serve again if that response held outcomes too.
    if (response.outcomes().empty()) response.Clear();
    response.clear_views();
    for (int i = 0; i < std::ssize(player.seats); ++i) {
      if (i == response.outcomes_size()) response.add_outcomes();
      PackOutcome(game(), player.seats[i], *response.mutable_outcomes(i));
    }
  }

  if (!team_) {
    context_.stepped();
    context_.training.AddSeconds(clock.seconds());
  } else if (team_->evaluation->done()) {
    EndEvaluation(team_->evaluation->score());
  } else if (team_->evaluation->wave_done()) {
    QUARRY_RETURN_IF_ERROR(team_->evaluation->StartWave());
    ++scene_;
  }
  for (Player& player : roster_.players()) {
    if (player.answered) continue;
    player.scene == scene_ ? WriteHeader(*player.response) : WriteViews(player, *player.response);
    roster_.Respond(player);
  }
  return absl::OkStatus();
}

absl::Status SeatDesk::Advance(bool may_step) {
  roster_.EndLapsedLeases();
  if (team_ && (roster_.empty() || team_->cancelled())) {
    SetActionsAside([this] {
      EndEvaluation(
          absl::AbortedError("the evaluation was cancelled, or its players have all left"));
    });
  }
  if (team_) {
    context_.outbox.WakeBy(Clock::now() + kCancellationPoll);
  } else if (context_.training.finished()) {
    for (Player& player : roster_.players()) {
      if (player.answered) continue;
      Withdraw(player);
      roster_.WriteRefusal(TargetReached(), player);
      WriteHeader(*player.response);
      roster_.Respond(player);
    }
  }
  if (!Start() || !roster_.anyone_connected() || !(may_step || team_)) {
    step_opened_.reset();
    return absl::OkStatus();
  }
  if (!StepIsDue()) return absl::OkStatus();
  QUARRY_RETURN_IF_ERROR(Step());
  if (deadline_) {
    step_opened_ = Clock::now();
    context_.outbox.WakeBy(*step_opened_ + *deadline_);
  }
  return absl::OkStatus();
}

void SeatDesk::SetActionsAside(const std::function<void()>& change_scene) {
  for (const Player& player : roster_.players()) Withdraw(player);
  change_scene();
  step_opened_.reset();
  for (Player& player : roster_.players()) {
    if (player.answered) continue;
    player.response->Clear();
    WriteViews(player, *player.response);
    roster_.Respond(player);
  }
}

void SeatDesk::Evaluate(std::unique_ptr<Evaluation> evaluation, std::function<bool()> cancelled,
                        Reply<v1::Score> reply) {
  if (team_)
    return context_.outbox.Send(reply, FailedPrecondition("the team is being evaluated already"));
  if (lacks_players()) {
    return context_.outbox.Send(
        reply,
        FailedPrecondition("the remote seats need their clients before the team can be evaluated"));
  }
  SetActionsAside([&] {
    team_ = TeamEvaluation{std::move(evaluation), std::move(cancelled), std::move(reply)};
    ++scene_;
  });
}

void SeatDesk::EndEvaluation(absl::StatusOr<v1::Score> result) {
  context_.outbox.Send(team_->reply, std::move(result));
  team_.reset();
  ++scene_;
}

void SeatDesk::DismissAll(const absl::Status& reason) {
  roster_.DismissAll(reason);
  if (team_) EndEvaluation(reason);
}

void SeatDesk::Report(v1::Progress& progress) const {
  for (const int seat : remote_seats_) {
    const Player* holder = roster_.Holder(seat);
    v1::SeatStatus& status = *progress.mutable_seats(seat);
    status.set_taken(holder != nullptr);
    status.set_connected(holder != nullptr && holder->connected());
    status.set_missed_deadlines(misses_[seat]);
  }
}

}  // namespace quarry
