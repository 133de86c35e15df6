#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "quarry/v1/play.pb.h"
#include "session/live/outbox.h"

namespace quarry {

// The clients that hold a session's seats. It keeps a client's place while its link is down, and
// sees to it that each of its requests is applied exactly once.
template <typename Response>
class Roster {
 public:
  using Clock = Outbox::Clock;
  using Answer = Reply<std::shared_ptr<const Response>>;

  struct Player {
    std::string id;
    std::vector<int> seats;
    // 0 while the link is down.
    uint64_t link = 0;
    Clock::time_point lease_end;
    // When it began to miss every deadline.
    std::optional<Clock::time_point> silent_since;
    // Which arrangement of the game it was last shown.
    uint64_t scene = 0;

    // The last request accepted, and its response, which is final once `answered`.
    int64_t sequence = 0;
    std::shared_ptr<Response> response = std::make_shared<Response>();
    bool answered = true;
    Answer waiting;

    bool connected() const { return link != 0; }
  };

  // `on_removed` hears of each player that loses its seats.
  Roster(const Hosting& hosting, Outbox& outbox, std::function<void(const Player&)> on_removed)
      : hosting_(hosting), outbox_(outbox), on_removed_(std::move(on_removed)) {}

  std::list<Player>& players() { return players_; }
  bool empty() const { return players_.empty(); }
  bool anyone_connected() const { return std::ranges::any_of(players_, &Player::connected); }
  const Player* Holder(int seat) const {
    const auto found = std::ranges::find_if(players_, [seat](const Player& player) {
      return std::ranges::count(player.seats, seat) > 0;
    });
    return found == players_.end() ? nullptr : &*found;
  }

  // Gives a client its seats, or gives them back. Fills in all of `joined` but the session.
  absl::StatusOr<Player*> Join(uint64_t link, const v1::Join& join, std::vector<int> seats,
                               const EnvironmentSpec& spec, v1::Joined& joined) {
    if (join.player_id().size() < 16 || join.player_id().size() > 128) {
      return InvalidArgument("player_id has ", join.player_id().size(),
                             " characters; make up a secret of 16 to 128");
    }
    if (OnLink(link) != players_.end()) return FailedPrecondition("this stream has already joined");
    auto player = std::ranges::find(players_, join.player_id(), &Player::id);
    joined.set_resumed(player != players_.end());
    if (joined.resumed()) {
      if (player->seats != seats) return InvalidArgument("this player_id holds other seats");
      Disconnect(*player);
    } else {
      QUARRY_RETURN_IF_ERROR(Vacate(seats, join.replace(), spec));
      player = players_.insert(players_.end(), {.id = join.player_id(), .seats = std::move(seats)});
    }
    player->link = link;
    for (const int seat : player->seats) joined.add_seats(spec.seats[seat].name);
    joined.set_lease_seconds(std::chrono::duration<double>(hosting_.lease).count());
    joined.set_last_sequence(player->sequence);
    return &*player;
  }

  // The player whose new request this is, who is then owed a Respond. Null if the roster has dealt
  // with the request itself, as a repeat or an error.
  Player* Accept(uint64_t link, int64_t sequence, Answer& answer) {
    const auto player = OnLink(link);
    if (player == players_.end()) {
      outbox_.Send(answer, FailedPrecondition("this stream holds no seat: it has not joined, or "
                                              "another client has taken its place"));
      return nullptr;
    }
    const bool repeats = sequence == player->sequence;
    const bool follows = player->answered && sequence > 0 &&
                         (player->sequence == 0 || sequence - 1 == player->sequence);
    if (sequence < 1 || !(repeats || follows)) {
      outbox_.Send(answer,
                   InvalidArgument("the request has sequence ", sequence, "; the last was ",
                                   player->sequence, ", so repeat that or count on by one"));
      return nullptr;
    }
    player->waiting = std::move(answer);
    if (repeats) {
      if (player->answered) Respond(*player);
      return nullptr;
    }
    player->sequence = sequence;
    player->answered = false;
    // A link may still be sending the last response, straight from its buffers.
    if (player->response.use_count() > 1) player->response = std::make_shared<Response>();
    std::atomic_thread_fence(std::memory_order_acquire);
    return &*player;
  }

  // Sends the player's `response`, now or when it comes back for it.
  void Respond(Player& player) {
    player.answered = true;
    outbox_.Send(player.waiting, std::shared_ptr<const Response>(player.response));
  }

  // Makes the response a refusal and nothing else. It is not sent yet.
  static void WriteRefusal(const absl::Status& status, Player& player) {
    player.response->Clear();
    player.response->mutable_refusal()->set_code(static_cast<int>(status.code()));
    player.response->mutable_refusal()->set_message(std::string(status.message()));
  }

  void Leave(Player& player) {
    player.response->Clear();
    Respond(player);
    RemoveIf([&player](const Player& other) { return &other == &player; }, absl::OkStatus());
  }

  void Drop(uint64_t link) {
    if (const auto player = OnLink(link); player != players_.end()) Disconnect(*player);
  }

  void EndLapsedLeases() {
    if (std::ranges::all_of(players_, &Player::connected)) return;
    const Clock::time_point now = Clock::now();
    RemoveIf([now](const Player& player) { return !player.connected() && player.lease_end <= now; },
             absl::OkStatus());
    for (const Player& player : players_) {
      if (!player.connected()) outbox_.WakeBy(player.lease_end);
    }
  }

  void DismissAll(const absl::Status& reason) {
    RemoveIf([](const Player&) { return true; }, reason);
  }

 private:
  // A frozen client looks connected for a long time, but a game with a deadline can tell sooner.
  static constexpr std::chrono::seconds kForfeit{2};

  auto OnLink(uint64_t link) { return std::ranges::find(players_, link, &Player::link); }

  void Disconnect(Player& player) {
    outbox_.Send(player.waiting, absl::CancelledError("the link was replaced or lost"));
    player.link = 0;
    player.lease_end = Clock::now() + hosting_.lease;
  }

  absl::Status Vacate(const std::vector<int>& seats, bool replace, const EnvironmentSpec& spec) {
    for (const int seat : seats) {
      const Player* holder = Holder(seat);
      if (holder == nullptr || replace || !holder->connected()) continue;
      if (holder->silent_since && Clock::now() - *holder->silent_since > kForfeit) continue;
      return absl::AlreadyExistsError(
          absl::StrCat("seat ", spec.seats[seat].name,
                       " is taken by a connected client; choose another, or replace it"));
    }
    RemoveIf(
        [&seats](const Player& player) {
          return std::ranges::find_first_of(player.seats, seats) != player.seats.end();
        },
        FailedPrecondition("another client has taken this seat"));
    return absl::OkStatus();
  }

  // `reason` goes to a player that is waiting for a response.
  template <typename Predicate>
  void RemoveIf(const Predicate& removes, const absl::Status& reason) {
    for (auto player = players_.begin(); player != players_.end();) {
      if (!removes(*player)) {
        ++player;
        continue;
      }
      outbox_.Send(player->waiting, reason);
      on_removed_(*player);
      player = players_.erase(player);
    }
  }

  const Hosting& hosting_;
  Outbox& outbox_;
  std::function<void(const Player&)> on_removed_;
  std::list<Player> players_;
};

}  // namespace quarry
