// One seat of a checkpoint, loaded so that its policy can be read, played and compared with others.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "learners/situation_rows.h"
#include "session/training.h"

namespace quarry {

class Evaluation;

// Not thread-safe.
class TrainedSeat {
 public:
  // An empty `seat` is the first with a learner.
  static absl::StatusOr<TrainedSeat> Load(const Snapshot& snapshot, absl::string_view seat = "",
                                          const SizeLimits& limits = {});
  // The same, but a script's seat will do.
  static absl::StatusOr<TrainedSeat> LoadAny(const Snapshot& snapshot, absl::string_view seat,
                                             const SizeLimits& limits);

  const Session& session() const { return training_->session(); }
  int index() const { return index_; }
  const SeatSpec& spec() const { return session().spec().seats[index_]; }
  const std::string& learner() const { return session().config().seats().at(spec().name).name(); }
  const Policy& policy() const { return *policy_; }
  const ActionMenu& menu() const { return menu_; }
  bool has_values() const { return policy_->menu() != nullptr; }

  std::vector<float> Action(const Situation& situation) const;
  // The entry of the menu that is nearest to that.
  int Choice(const Situation& situation) const { return menu_.Nearest(Action(situation)); }
  // The mask at an observation where the environment can tell it; else empty.
  std::vector<uint8_t> MaskAt(std::span<const float> observation);

  // Whether episodes can be played here, with no client.
  bool playable() const { return session().environment() && !session().has_remote_seat(); }

  // Has `player` take the seat, or the seat's own policy if that is null.
  absl::StatusOr<v1::Score> Play(const std::shared_ptr<const Policy>& player,
                                 const v1::EvaluationConfig& config) const;

  // Up to `most` states that `player` meets. Where nothing can be played they are those given
  // below, or else points among the map's centres.
  absl::StatusOr<SituationRows> Visit(const std::shared_ptr<const Policy>& player, uint64_t seed,
                                      int most) const;

  // Observations that a client met in its own environment, as packed float32 rows.
  absl::Status GiveObservations(absl::string_view packed);

  // Play and Visit ask `check` as they go, and give up with its error.
  void GiveUpWhen(std::function<absl::Status()> check) { check_ = std::move(check); }
  absl::Status CheckWanted() const { return check_(); }

 private:
  TrainedSeat(std::unique_ptr<Training> training, int index);

  absl::Status Step(Evaluation& evaluation) const;
  SituationRows SampleAmongCentres(Random& random, int count) const;

  std::unique_ptr<Training> training_;
  int index_;
  std::shared_ptr<const Policy> policy_;
  ActionMenu menu_;
  Table<float> given_;
  std::function<absl::Status()> check_ = absl::OkStatus;
};

// Packed float32 rows from a client, checked against the seat's observation.
absl::StatusOr<Table<float>> ReadObservations(const SeatSpec& seat, absl::string_view packed);

}  // namespace quarry
