#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "quarry/client/packed.h"
#include "quarry/client/play_link.h"

namespace quarry::client {

// What became of some actions.
enum class Played : uint8_t {
  // They were applied, and outcome() says what they did.
  kApplied,
  // The step was played without them. There is no outcome; act on view().
  kLate,
  // An evaluation began or ended first. There is no outcome; act on view(). Training asks for the
  // same step again afterwards.
  kSetAside,
  // The server was restarted or gave up on this client. outcome() truncates every episode, with no
  // reward and where it stood: no step was made, so there is nothing to learn from it.
  kInterrupted,
};

// Plays one or more seats of a hosted environment, in every copy. A lost link is restored with no
// step lost or applied twice. Destroying it gives the seats up. Not thread-safe.
//
// `seat` counts the seats held, from 0.
class RemoteSeat {
 public:
  static absl::StatusOr<std::unique_ptr<RemoteSeat>> Join(const Client& client, v1::Join join,
                                                          CallOptions options = {});
  // An environment for this client alone, which lasts as long as the object does.
  static absl::StatusOr<std::unique_ptr<RemoteSeat>> Make(const Client& client,
                                                          const v1::SessionConfig& config,
                                                          CallOptions options = {});
  ~RemoteSeat() { link_.Leave(); }

  // As it was when last joined.
  const v1::Session& session() const { return link_.joined().session(); }
  int seat_count() const { return link_.joined().seats_size(); }
  const v1::SeatSpec& spec(int seat = 0) const;

  // What to act on next.
  const v1::View& view(int seat = 0) const { return views_[seat]; }
  int64_t step_number() const { return step_number_; }
  // Whether the next step belongs to an evaluation: play greedily and learn nothing.
  bool evaluating() const { return evaluating_; }
  // Of the last Act, until the next call.
  const v1::Outcome& outcome(int seat = 0) const { return response_.outcomes(seat); }
  // Whether view() does not follow from outcome(), as when an evaluation moves the game.
  bool moved() const { return !response_.views().empty(); }

  // Takes a row for each copy. After a refusal the seat is as it was.
  absl::StatusOr<Played> Act(std::span<const float> actions);
  // Takes one packed array for each seat held.
  absl::StatusOr<Played> ActPacked(std::span<const std::string> actions);
  absl::Status Reset(const v1::Reset& reset = {});
  absl::Status Look();
  absl::StatusOr<v1::Scene> Draw(int copy = 0);

 private:
  using Link = PlayLink<v1::PlaySeatRequest, v1::PlaySeatResponse>;

  explicit RemoteSeat(Link link) : link_(std::move(link)) {}

  absl::Status Ask(v1::PlaySeatRequest& request);
  void TakeViews();
  void Truncate();

  Link link_;
  v1::PlaySeatRequest act_;
  v1::PlaySeatResponse response_;
  std::vector<v1::View> views_;
  int64_t step_number_ = 0;
  bool evaluating_ = false;
  // The episodes that the caller knows are gone, and the next Act must say so.
  bool owes_truncation_ = false;
  // Under RESTART_NEXT_STEP, the next Act only shows the episodes that replaced them.
  bool owes_restart_ = false;
};

}  // namespace quarry::client
