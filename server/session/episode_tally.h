#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/reward_stage.h"
#include "core/state.h"
#include "core/transition.h"
#include "quarry/v1/session.pb.h"

namespace quarry {

// Follows each copy's episode, and keeps score of those that have ended. The seats that count are
// those with no default player: the hunters, say, and not the prey.
class EpisodeTally {
 public:
  EpisodeTally() = default;
  // `goal` is that of a scored seat, or null.
  EpisodeTally(const EnvironmentSpec& spec, const RewardStage* goal);

  // Drops the episodes in progress.
  void SetCopies(int copies);
  void Restart(int copy);

  // Adds a step to each episode in the range. Ranges may be added at the same time.
  void Add(const StepRecord& step, CopyRange range);
  // Truncates the episodes in the range that have reached the step limit.
  void Truncate(StepRecord& step, CopyRange range) const;
  // Scores an episode that ended in `step`, and gives the step limit's verdict where it applies.
  void End(StepRecord& step, int copy);

  // For evaluations, which must end.
  void set_step_limit(int steps) { step_limit_ = steps; }

  int64_t episodes() const { return episodes_; }
  // Of the last 100 episodes.
  void ScoreRecent(v1::Score& score) const;
  // Of the episodes since StartWindow.
  void ScoreWindow(v1::Score& score) const { Write(window_, score); }
  void StartWindow() { window_ = {}; }

  void Archive(StateArchive archive);

 private:
  static constexpr int kRecentEpisodes = 100;
  // What is summed over episodes.
  enum Sum : uint8_t {
    kEpisodes,
    kReturn,
    kSquaredReturn,
    kLength,
    kSuccesses,
    kSuccessLength,
    kDegree,
    kSums
  };
  using Sums = std::array<double, kSums>;

  void Write(const Sums& sums, v1::Score& score) const;

  std::vector<int> scored_seats_;
  bool has_goal_ = false;
  bool last_degree_only_ = false;
  int step_limit_ = 0;
  Verdict verdict_at_step_limit_ = Verdict::kUnknown;
  std::optional<double> solved_return_;

  // Of the episodes in progress, summed over the scored seats.
  std::vector<double> returns_;
  std::vector<double> degrees_;
  std::vector<uint32_t> lengths_;

  int64_t episodes_ = 0;
  Sums window_{};
  // A ring with the sums of each recent episode, side by side.
  std::vector<double> recent_;
};

}  // namespace quarry
