#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/environment.h"
#include "core/learner.h"
#include "core/reward_stage.h"
#include "quarry/v1/play.pb.h"
#include "quarry/v1/session.pb.h"
#include "session/blueprint.h"
#include "session/episode_tally.h"

namespace quarry {

// Calls `work` on disjoint ranges that cover the copies, perhaps at once, and waits for them all.
using RangeRunner = std::function<void(int copies, const std::function<void(CopyRange)>& work)>;

// One environment in N copies and a player for each seat, as a state machine that never blocks:
//
//   awaits actions --Decide--> awaits the outcome --(Step or Conclude)--> awaits actions
//
// Hosted parts answer inline. Remote seats answer through SubmitActions, and the client's own
// environment through Begin and Conclude. A refused call changes nothing. Not thread-safe.
class Session {
 public:
  static absl::StatusOr<std::unique_ptr<Session>> Create(const v1::SessionConfig& config,
                                                         const SizeLimits& limits = {});

  // The config with every default filled in, and an entry in `seats` for every seat.
  const v1::SessionConfig& config() const { return blueprint_.config; }
  const EnvironmentSpec& spec() const { return blueprint_.spec; }
  const SizeLimits& limits() const { return blueprint_.limits; }
  void set_limits(SizeLimits limits) { blueprint_.limits = std::move(limits); }
  // The most bytes that the session may come to hold.
  size_t memory_estimate() const { return blueprint_.memory_estimate; }
  int copies() const { return record_.copies(); }
  int seat_count() const { return static_cast<int>(seats_.size()); }
  absl::StatusOr<int> FindSeat(absl::string_view name) const;
  // The named seat, or the first with a learner if the name is empty.
  absl::StatusOr<int> FindHostedSeat(absl::string_view name) const;
  bool is_remote(int seat) const { return !seats_[seat].learner && !seats_[seat].policy; }
  bool learns(int seat) const { return seats_[seat].learner != nullptr; }
  bool has_goal(int seat) const { return seats_[seat].goal != nullptr; }
  bool has_learner() const;
  bool has_remote_seat() const;
  // Null for the client's own environment.
  const Environment* environment() const { return environment_.get(); }

  // How many times the batch was stepped, and the transitions and episodes that this made.
  int64_t step_number() const { return step_number_; }
  int64_t steps() const { return steps_; }
  int64_t episodes() const { return tally_.episodes(); }
  EpisodeTally& tally() { return tally_; }
  const EpisodeTally& tally() const { return tally_; }

  // What the players act on next.
  const Frame& frame() const { return frame_; }
  // The step last made, until the next actions are submitted or decided.
  const StepRecord& record() const { return record_; }
  // The copies whose episodes that step ended, in order.
  std::span<const int> ended() const { return ended_; }
  // Whether those copies have already started anew.
  bool restarts_at_once() const { return config().restart() == v1::RESTART_SAME_STEP; }
  // How many copies will play the next step.
  int live_copies() const { return live_copies_; }

  // Null unless the seat learns.
  Learner* learner(int seat) { return seats_[seat].learner.get(); }
  // Null unless the seat has a goal. It serves a record of any number of copies.
  RewardStage* goal(int seat) { return seats_[seat].goal.get(); }
  // The seat's player, with its options, goal and seed.
  const v1::Player& player(int seat) const { return config().seats().at(spec().seats[seat].name); }
  // The seat's latest greedy policy. Null for a remote seat.
  std::shared_ptr<const Policy> Freeze(int seat) const;
  // Has `policy` play the seat from now on.
  void Install(int seat, std::shared_ptr<const Policy> policy);

  // --- A hosted environment ---

  // Takes a remote seat's packed actions for the coming step, one row for each copy.
  absl::Status SubmitActions(int seat, absl::string_view packed);
  // Takes back a submission that no step has used.
  void WithdrawActions(int seat) { seats_[seat].submitted = false; }
  bool awaits_actions_from(int seat) const { return is_remote(seat) && !seats_[seat].submitted; }

  // Makes one whole step. A remote seat that has not submitted gets its default action, and the
  // record says so. After an error the session must not be stepped again.
  absl::Status Step(const RangeRunner& run_ranges = {});

  absl::Status Reset(const v1::Reset& request);
  absl::StatusOr<Scene> Draw(int copy) const;
  // Drops the copy's episode. Under RESTART_MANUAL it then sits out until it is reset.
  void SitOut(int copy) { SetLive(copy, false); }
  // Starts an episode in one copy from a chosen observation, if the environment can.
  bool Place(int copy, std::span<const float> observation);

  // --- The client's own environment ---

  absl::Status Begin(const v1::Begin& begin);
  // Has the hosted players choose; their actions are then in record().
  absl::Status Decide();
  absl::Status Conclude(const v1::Outcome& outcome);
  // Takes no more outcomes until the next Begin.
  void AwaitBegin() { begun_ = awaits_outcome_ = false; }

  // Between steps only. With the client's environment, a loaded session awaits Begin.
  void Archive(const StateArchive& archive);
  // Loads only a learner, from a session that had as many copies.
  absl::Status LoadLearner(int seat, const State& state, absl::string_view stored_seat);

 private:
  struct Seat : SeatParts {
    // One stream for each copy, for a hosted player.
    std::vector<Random> random;
    bool submitted = false;
  };

  explicit Session(SessionParts parts);

  void Allocate(int copies);
  Random PlayerStream(int seat, uint64_t copy_seed) const;
  void SeedPlayer(int seat);
  void SeedCopy(int copy, uint64_t seed);
  CopyRange all_copies() const { return {0, copies()}; }
  // Fixes which copies play this step.
  void NoteLiveCopies();
  std::span<const int> IdleIn(CopyRange range) const;
  void LetLearnersChoose(const Frame& frame);
  void LetPoliciesChoose(const Frame& frame, CopyRange range);
  void ApplyDefaultActions(int seat);
  absl::Status CheckCopy(int copy) const;
  // The part of a hosted step that threads can share: all but the learners and the goals.
  void StepCopies(CopyRange range);
  absl::Status ReadOutcome(const v1::Outcome& outcome);
  void IgnoreIdleCopies(CopyRange range);
  absl::Status ApplyGoals();
  // After the goals. Pays the seats that have none, and adds to the episodes' scores.
  void CountRewards(CopyRange range);
  // Counts and learns from the step in the record, and notes which copies play the next.
  void FinishStep();
  // Also forgets the score of the copy's episode so far.
  void SetLive(int copy, bool live);
  void AbandonEpisode(int copy);

  Blueprint blueprint_;
  std::unique_ptr<Environment> environment_;
  std::vector<Random> environment_random_;
  std::vector<Seat> seats_;
  Frame frame_;
  StepRecord record_;
  // Which copies play the next step.
  Column<uint8_t> live_;
  int live_copies_ = 0;
  // The copies that sat out the last step, and those whose episodes it ended.
  std::vector<int> idle_;
  std::vector<int> ended_;
  // The last actions that the client's environment said it applied.
  Table<float> applied_;
  EpisodeTally tally_;
  int64_t step_number_ = 0;
  int64_t steps_ = 0;
  bool has_any_goal_ = false;
  bool begun_ = false;
  bool awaits_outcome_ = false;
};

}  // namespace quarry
