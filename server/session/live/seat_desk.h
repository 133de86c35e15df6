#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "session/evaluation.h"
#include "session/live/desk.h"
#include "session/live/roster.h"

namespace quarry {

// Serves the clients that play the remote seats of a hosted environment, and steps it when their
// actions are in or its deadline has passed.
class SeatDesk final : public Desk {
 public:
  using Request = v1::PlaySeatRequest;
  using Response = v1::PlaySeatResponse;
  static constexpr char kMisfit[] = "it has no remote seat";

  explicit SeatDesk(DeskContext context);

  void Receive(uint64_t link, const Request& request, Roster<Response>::Answer answer);
  // Has the clients play the evaluation, and then go on with training where it stood.
  void Evaluate(std::unique_ptr<Evaluation> evaluation, std::function<bool()> cancelled,
                Reply<v1::Score> reply);

  absl::Status Advance(bool may_step) override;
  void Drop(uint64_t link) override { roster_.Drop(link); }
  void DismissAll(const absl::Status& reason) override;
  bool empty() const override { return roster_.empty(); }
  bool lacks_players() const override { return !started_ || !roster_.anyone_connected(); }
  void Report(v1::Progress& progress) const override;

 private:
  using Clock = Outbox::Clock;
  using Player = Roster<Response>::Player;

  struct TeamEvaluation {
    std::unique_ptr<Evaluation> evaluation;
    std::function<bool()> cancelled;
    Reply<v1::Score> reply;
  };

  // The session that the clients are playing.
  Session& game() { return team_ ? team_->evaluation->session() : context_.training.session(); }

  absl::StatusOr<std::vector<int>> FindRemoteSeats(const v1::Join& join) const;
  absl::StatusOr<std::shared_ptr<const Response>> Join(uint64_t link, const v1::Join& join);
  void Act(Player& player, const v1::Act& act);
  absl::Status Submit(const Player& player, const v1::Act& act);
  absl::Status Serve(Player& player, const Request& request);
  void Withdraw(const Player& player);
  void WriteViews(Player& player, Response& response);
  void WriteHeader(Response& response);

  bool Start();
  bool StepIsDue();
  absl::Status Step();
  void NoteMisses();
  // Changes scene between two steps. Actions that were in are answered with the new views.
  void SetActionsAside(const std::function<void()>& change_scene);
  void EndEvaluation(absl::StatusOr<v1::Score> result);

  DeskContext context_;
  Roster<Response> roster_;
  std::vector<int> remote_seats_;
  std::vector<int64_t> misses_;
  const std::optional<Clock::duration> deadline_;
  bool started_ = false;
  // A game that was under way before it was loaded goes on by then, even with seats empty.
  std::optional<Clock::time_point> start_by_;
  // When the present step began to wait for actions.
  std::optional<Clock::time_point> step_opened_;
  // Counts the moves between training and evaluation, which a client must be shown.
  uint64_t scene_ = 0;
  std::optional<TeamEvaluation> team_;
};

}  // namespace quarry
