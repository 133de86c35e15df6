#include "learners/qsom/recent_steps.h"

#include <algorithm>

namespace quarry {

RecentSteps::RecentSteps(const SeatSpec& seat, int capacity)
    : capacity_(capacity),
      width_(seat.observation.size()),
      mask_width_(seat.mask_width()),
      observations_(2 * width_ * capacity),
      masks_(2 * mask_width_ * capacity),
      actions_(capacity),
      rewards_(capacity),
      terminated_(capacity),
      ended_(capacity),
      previous_(capacity, kNone) {}

size_t RecentSteps::BytesPerStep(const SeatSpec& seat) {
  return 2 * (seat.observation.size() * sizeof(float) + seat.mask_width()) + sizeof(int32_t) +
         sizeof(float) + 2 * sizeof(uint8_t) + sizeof(int64_t);
}

RecentSteps::Step RecentSteps::operator[](int64_t number) const {
  const size_t slot = number % capacity_;
  const auto situation = [this](size_t row) {
    return Situation{std::span(observations_).subspan(row * width_, width_),
                     std::span(masks_).subspan(row * mask_width_, mask_width_)};
  };
  const int64_t previous = previous_[slot];
  const bool kept = previous >= added_ - size() && previous < number;
  return {situation(2 * slot),     actions_[slot],         rewards_[slot],
          situation(2 * slot + 1), terminated_[slot] != 0, ended_[slot] != 0,
          kept ? previous : kNone};
}

void RecentSteps::Add(int copy, const Transition& transition, int action) {
  const size_t slot = added_ % capacity_;
  const auto keep = [this](const Situation& situation, size_t row) {
    std::ranges::copy(situation.observation, observations_.data() + row * width_);
    uint8_t* mask = masks_.data() + row * mask_width_;
    if (situation.mask.empty()) std::fill_n(mask, mask_width_, 1);
    std::ranges::copy(situation.mask, mask);
  };
  keep(transition.before, 2 * slot);
  keep(transition.after, 2 * slot + 1);
  actions_[slot] = action;
  rewards_[slot] = transition.reward;
  terminated_[slot] = transition.terminated;
  ended_[slot] = transition.ended();
  previous_[slot] = latest_[copy];
  latest_[copy] = added_++;
}

void RecentSteps::Archive(StateArchive archive, int actions) {
  archive.Value("added", added_);
  archive.Fixed("observations", observations_);
  archive.Fixed("masks", masks_);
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
