#include "session/episode_tally.h"

#include <cmath>

namespace quarry {

EpisodeTally::EpisodeTally(const EnvironmentSpec& spec, const RewardStage* goal)
    : has_goal_(goal != nullptr),
      last_degree_only_(has_goal_ && goal->judges_outcome_only()),
      step_limit_(spec.step_limit),
      verdict_at_step_limit_(spec.verdict_at_step_limit),
      solved_return_(spec.solved_return) {
  for (int seat = 0; seat < std::ssize(spec.seats); ++seat) {
    if (spec.seats[seat].default_player.empty()) scored_seats_.push_back(seat);
  }
  if (scored_seats_.empty()) scored_seats_.push_back(0);
}

void EpisodeTally::SetCopies(int copies) {
  returns_.assign(copies, 0);
  degrees_.assign(copies, 0);
  lengths_.assign(copies, 0);
}

void EpisodeTally::Restart(int copy) {
  returns_[copy] = 0;
  degrees_[copy] = 0;
  lengths_[copy] = 0;
}

// Idle copies are added too, which is cheaper than leaving them out: a restart wipes them.
void EpisodeTally::Add(const StepRecord& step, CopyRange range) {
  const auto add = [range](const Column<float>& values, double* sums) {
    for (int copy = range.begin; copy < range.end; ++copy) sums[copy] += values[copy];
  };
  if (last_degree_only_) std::fill(&degrees_[range.begin], degrees_.data() + range.end, 0);
  for (const int seat : scored_seats_) {
    add(step.seats[seat].native_reward, returns_.data());
    if (has_goal_) add(step.seats[seat].degree, degrees_.data());
  }
  for (int copy = range.begin; copy < range.end; ++copy) ++lengths_[copy];
}

void EpisodeTally::Truncate(StepRecord& step, CopyRange range) const {
  if (step_limit_ == 0) return;
  const uint32_t last = step_limit_ - 1;
  const uint32_t* lengths = lengths_.data();
  uint8_t* truncated = step.truncated.data();
  for (int copy = range.begin; copy < range.end; ++copy) truncated[copy] = lengths[copy] >= last;
}

void EpisodeTally::End(StepRecord& step, int copy) {
  if (!step.terminated[copy] && verdict_at_step_limit_ != Verdict::kUnknown) {
    for (const int seat : scored_seats_) step.seats[seat].verdict[copy] = verdict_at_step_limit_;
  }
  const double seats = scored_seats_.size();
  const double total = returns_[copy] / seats;
  const double length = lengths_[copy];
  const Verdict verdict = step.seats[scored_seats_[0]].verdict[copy];
  const double success = verdict == Verdict::kUnknown ? solved_return_ && total >= *solved_return_
                                                      : verdict == Verdict::kSuccess;
  const Sums episode{
      1, total, total * total, length, success, success * length, degrees_[copy] / seats};

  const size_t slot = episodes_++ % kRecentEpisodes * kSums;
  if (slot == recent_.size()) recent_.resize(slot + kSums);
  for (int sum = 0; sum < kSums; ++sum) {
    recent_[slot + sum] = episode[sum];
    window_[sum] += episode[sum];
  }
}

void EpisodeTally::ScoreRecent(v1::Score& score) const {
  Sums sums{};
  for (size_t slot = 0; slot < recent_.size(); slot += kSums) {
    for (int sum = 0; sum < kSums; ++sum) sums[sum] += recent_[slot + sum];
  }
  Write(sums, score);
}

void EpisodeTally::Write(const Sums& sums, v1::Score& score) const {
  score.Clear();
  const double episodes = sums[kEpisodes];
  if (episodes == 0) return;
  const double mean = sums[kReturn] / episodes;
  score.set_episodes(std::llround(episodes));
  score.set_mean_return(mean);
  score.set_return_deviation(
      std::sqrt(std::max(0.0, sums[kSquaredReturn] / episodes - mean * mean)));
  score.set_mean_length(sums[kLength] / episodes);
  score.set_success_rate(sums[kSuccesses] / episodes);
  if (sums[kSuccesses] > 0) score.set_mean_success_length(sums[kSuccessLength] / sums[kSuccesses]);
  if (has_goal_)
    score.set_mean_degree(sums[kDegree] / sums[last_degree_only_ ? kEpisodes : kLength]);
}

void EpisodeTally::Archive(StateArchive archive) {
  archive.AllowingNonFinite().Fixed("returns", returns_);
  archive.AllowingNonFinite().Fixed("degrees", degrees_);
  archive.Fixed("lengths", lengths_);
  archive.Value("episodes", episodes_);
  archive.Fixed("window", window_);
  archive.Growing("recent", recent_, kRecentEpisodes * kSums);
  archive.Require(episodes_ >= 0 && episodes_ < int64_t{1} << 62 &&
                      std::ssize(recent_) == std::min<int64_t>(episodes_, kRecentEpisodes) * kSums,
                  "recent");
}

}  // namespace quarry
