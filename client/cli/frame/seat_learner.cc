#include "cli/frame/seat_learner.h"

#include <algorithm>

#include "session/describe.h"
#include "session/packed.h"

namespace quarry::cli {
namespace {

// Bounds may differ, as when a map moves to a larger board.
bool PlaysAlike(const SeatSpec& learned, const SeatSpec& offered) {
  const auto alike = [](const Dimension& a, const Dimension& b) {
    return a.name == b.name && a.whole == b.whole;
  };
  return std::ranges::equal(learned.observation, offered.observation, alike) &&
         learned.action == offered.action && learned.masked == offered.masked;
}

}  // namespace

absl::StatusOr<v1::SeatSpec> SeatLearner::FindSeat(const v1::Session& game,
                                                   const std::string& seat) {
  if (game.config().has_client_env()) {
    return FailedPrecondition("session ", game.name(), " has no seat to join: it learns on a ",
                              "client's own environment");
  }
  if (game.config().restart() != v1::RESTART_SAME_STEP) {
    return FailedPrecondition("session ", game.name(), " does not restart its episodes at once, ",
                              "which a joining learner needs");
  }
  std::vector<std::string> names;
  for (const v1::SeatSpec& spec : game.spec().seats()) {
    if (spec.name() == seat) return spec;
    names.push_back(spec.name());
  }
  return UnknownName("seat", seat, names);
}

absl::StatusOr<SeatLearner> SeatLearner::Create(const v1::Session& game, const v1::SeatSpec& seat,
                                                const v1::Player& player) {
  v1::SessionConfig config;
  config.set_copies(game.config().copies());
  v1::EnvironmentSpec& spec = *config.mutable_client_env() = game.spec();
  spec.clear_seats();
  spec.clear_default_goal();
  *spec.add_seats() = seat;
  spec.mutable_seats(0)->clear_default_player();

  const v1::Player& seated = game.config().seats().at(seat.name());
  v1::Player& learner = *config.mutable_learner() = player;
  config.set_seed(player.has_seed() ? player.seed() : seated.seed());
  // The goal is applied again here, since it depends on the learner's discount.
  *learner.mutable_goal() = seated.goal();
  QUARRY_ASSIGN_OR_RETURN(std::unique_ptr<Training> training, Training::Create(config));
  return SeatLearner(std::move(training));
}

absl::StatusOr<SeatLearner> SeatLearner::Resume(const v1::SeatSpec& seat,
                                                const Snapshot& snapshot) {
  const bool has_seat = snapshot.record.config().seats().contains(seat.name());
  QUARRY_ASSIGN_OR_RETURN(std::unique_ptr<Training> training,
                          Training::AdoptLearner(snapshot, has_seat ? seat.name() : ""));
  v1::EnvironmentSpec offered;
  *offered.add_seats() = seat;
  if (!PlaysAlike(training->session().spec().seats[0], FromProto(offered).seats[0])) {
    return FailedPrecondition("the checkpoint learned on other observations, actions or masks ",
                              "than seat ", seat.name(), " has; is the view the same?");
  }
  return SeatLearner(std::move(training));
}

absl::Status SeatLearner::Play(client::RemoteSeat& seat) {
  QUARRY_ASSIGN_OR_RETURN(const client::Played played,
                          seat.evaluating() ? PlayGreedily(seat) : Learn(seat));
  late_actions_ += played == client::Played::kLate;
  if (played == client::Played::kInterrupted) {
    ++interruptions_;
    step_number_.reset();
  }
  return absl::OkStatus();
}

// Actions that an evaluation set aside are still awaiting their outcome, and so are sent again.
absl::StatusOr<client::Played> SeatLearner::Learn(client::RemoteSeat& seat) {
  Session& session = training_->session();
  greedy_.reset();
  if (step_number_ != seat.step_number()) {
    v1::Begin begin;
    *begin.mutable_view() = seat.view();
    DropUnreadInfo(*begin.mutable_view());
    begin.set_copies(seat.session().config().copies());
    begin.set_restart(v1::RESTART_SAME_STEP);
    QUARRY_RETURN_IF_ERROR(session.Begin(begin));
    step_number_ = seat.step_number();
  }
  QUARRY_RETURN_IF_ERROR(session.Decide());
  QUARRY_ASSIGN_OR_RETURN(const client::Played played,
                          seat.Act(session.record().seats[0].action.all()));
  if (played != client::Played::kApplied) return played;

  outcome_ = seat.outcome();
  DropUnreadInfo(*outcome_.mutable_view());
  if (outcome_.has_final_view()) DropUnreadInfo(*outcome_.mutable_final_view());
  if (session.has_goal(0) && !outcome_.native_rewards().empty()) {
    outcome_.set_rewards(outcome_.native_rewards());
  }
  QUARRY_RETURN_IF_ERROR(session.Conclude(outcome_));
  training_->NoteStep();
  ++*step_number_;
  return played;
}

absl::StatusOr<client::Played> SeatLearner::PlayGreedily(client::RemoteSeat& seat) {
  const Session& session = training_->session();
  if (!greedy_) {
    greedy_ = session.Freeze(0);
    greedy_random_ = Random::Stream(session.config().seed(), "evaluation");
  }
  const int copies = seat.session().config().copies();
  v1::View view = seat.view();
  DropUnreadInfo(view);
  Frame frame(session.spec(), copies);
  QUARRY_RETURN_IF_ERROR(UnpackView(view, session.spec(), frame));
  Table<float> actions(copies, static_cast<int>(session.spec().seats[0].action.size()));
  for (int copy = 0; copy < copies; ++copy) {
    Situation situation = frame.seats[0][copy];
    // A copy whose episode is over may allow nothing, and its action is ignored.
    if (!CheckMaskAllowsSomething(frame.seats[0].mask, copy).ok()) situation.mask = {};
    greedy_->Act(situation, greedy_random_, actions[copy]);
  }
  return seat.Act(actions.all());
}

// A learner that was adopted from a hosted session expects no info unless its goal reads it.
void SeatLearner::DropUnreadInfo(v1::View& view) const {
  if (training_->session().spec().info.empty()) view.clear_info();
}

}  // namespace quarry::cli
