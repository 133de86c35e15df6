#include "learners/qsom/recent_steps.h"

#include <algorithm>

namespace quarry {

RecentSteps::RecentSteps(const SeatSpec& seat, int capacity)
    : capacity_(capacity),
      situations_(seat, size_t{2} * capacity),
      actions_(capacity),
      rewards_(capacity),
      terminated_(capacity),
      ended_(capacity),
      previous_(capacity, kNone) {}

size_t RecentSteps::BytesPerStep(const SeatSpec& seat) {
  return 2 * SituationRows::BytesPerRow(seat) + sizeof(int32_t) + sizeof(float) +
         2 * sizeof(uint8_t) + sizeof(int64_t);
}

RecentSteps::Step RecentSteps::operator[](int64_t number) const {
  const size_t slot = number % capacity_;
  const int64_t previous = previous_[slot];
  const bool kept = previous >= added_ - size() && previous < number;
  return {situations_[2 * slot],     actions_[slot],         rewards_[slot],
          situations_[2 * slot + 1], terminated_[slot] != 0, ended_[slot] != 0,
          kept ? previous : kNone};
}

void RecentSteps::Add(int copy, const Transition& transition, int action) {
  const size_t slot = added_ % capacity_;
  situations_.Put(2 * slot, transition.before);
  situations_.Put(2 * slot + 1, transition.after);
  actions_[slot] = action;
  rewards_[slot] = transition.reward;
  terminated_[slot] = transition.terminated;
  ended_[slot] = transition.ended();
  previous_[slot] = latest_[copy];
  latest_[copy] = added_++;
}

void RecentSteps::Archive(StateArchive archive, int actions) {
  archive.Value("added", added_);
  situations_.Archive(archive);
  archive.Fixed("actions", actions_);
  archive.Fixed("rewards", rewards_);
  archive.Fixed("terminated", terminated_);
  archive.Fixed("ended", ended_);
  archive.Fixed("previous", previous_);
  archive.Fixed("latest", latest_);
  archive.Require(added_ >= 0 && added_ < int64_t{1} << 62, "added");
  const auto on_menu = [actions](int32_t action) { return action >= 0 && action < actions; };
  archive.Require(std::ranges::all_of(actions_, on_menu), "actions");
}

}  // namespace quarry
