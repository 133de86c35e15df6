#pragma once

#include <memory>
#include <optional>

#include "quarry/client/remote_seat.h"
#include "session/training.h"

namespace quarry::cli {

// A learner in this process that plays one seat of a server's game. It is a local session whose
// "own environment" is that seat, under the seat's name, so it draws the random streams and learns
// the map that the server's learner would with the same seed.
class SeatLearner {
 public:
  // Of a game that a learner can join; refuses any other, and a seat that it does not have.
  static absl::StatusOr<v1::SeatSpec> FindSeat(const v1::Session& game, const std::string& seat);

  // A player with no seed takes the seat's.
  static absl::StatusOr<SeatLearner> Create(const v1::Session& game, const v1::SeatSpec& seat,
                                            const v1::Player& player);
  // From a checkpoint of `quarry join`, or from one of a hosted team.
  static absl::StatusOr<SeatLearner> Resume(const v1::SeatSpec& seat, const Snapshot& snapshot);

  // Answers the seat's present view: greedily in an evaluation, and otherwise learning.
  absl::Status Play(client::RemoteSeat& seat);

  Training& training() { return *training_; }
  int64_t late_actions() const { return late_actions_; }
  // How often the server was restarted, or had given this client up.
  int64_t interruptions() const { return interruptions_; }

 private:
  explicit SeatLearner(std::unique_ptr<Training> training) : training_(std::move(training)) {}

  absl::StatusOr<client::Played> Learn(client::RemoteSeat& seat);
  absl::StatusOr<client::Played> PlayGreedily(client::RemoteSeat& seat);
  void DropUnreadInfo(v1::View& view) const;

  std::unique_ptr<Training> training_;
  // The game's step that the local session stands at, if it stands at one.
  std::optional<int64_t> step_number_;
  // Frozen for the evaluation in progress.
  std::shared_ptr<const Policy> greedy_;
  Random greedy_random_;
  v1::Outcome outcome_;
  int64_t late_actions_ = 0;
  int64_t interruptions_ = 0;
};

}  // namespace quarry::cli
