#include "learners/transition_list.h"

namespace quarry {
namespace {

// Substituted, terminated, truncated and the verdict.
constexpr size_t kLoggedFlags = 4;

}  // namespace

TransitionList::TransitionList(const SeatSpec& seat)
    : observation_width_(seat.observation.size()),
      action_width_(seat.action.size()),
      mask_width_(seat.mask_width()) {}

size_t TransitionList::BytesPerTransition(const SeatSpec& seat) {
  return sizeof(float) * (2 * seat.observation.size() + seat.action.size() + 1) +
         2 * static_cast<size_t>(seat.mask_width()) + kLoggedFlags;
}

Transition TransitionList::operator[](int index) const {
  const size_t row = index;
  const auto situation = [this](size_t at) {
    return Situation{observations().subspan(at * observation_width_, observation_width_),
                     std::span(masks_).subspan(at * mask_width_, mask_width_)};
  };
  const uint8_t* flags = &flags_[row * kLoggedFlags];
  return {.before = situation(2 * row),
          .action = std::span(actions_).subspan(row * action_width_, action_width_),
          .substituted = flags[0] != 0,
          .reward = rewards_[row],
          .after = situation(2 * row + 1),
          .terminated = flags[1] != 0,
          .truncated = flags[2] != 0,
          .verdict = static_cast<Verdict>(flags[3])};
}

void TransitionList::Add(const Transition& transition) {
  for (const auto& [observation, mask] : {transition.before, transition.after}) {
    observations_.insert(observations_.end(), observation.begin(), observation.end());
    masks_.insert(masks_.end(), mask.begin(), mask.end());
    if (mask.empty()) masks_.insert(masks_.end(), mask_width_, 1);
  }
  actions_.insert(actions_.end(), transition.action.begin(), transition.action.end());
  rewards_.push_back(transition.reward);
  flags_.insert(flags_.end(), {transition.substituted, transition.terminated, transition.truncated,
                               static_cast<uint8_t>(transition.verdict)});
}

void TransitionList::Append(const TransitionList& other) {
  for (int index = 0; index < other.size(); ++index) Add(other[index]);
}

void TransitionList::Clear() {
  observations_.clear();
  actions_.clear();
  rewards_.clear();
  masks_.clear();
  flags_.clear();
}

void TransitionList::Archive(StateArchive archive, size_t max_size) {
  archive.Growing("rewards", rewards_, max_size);
  const auto rows = [&](absl::string_view name, auto& values, size_t width) {
    values.resize(rewards_.size() * width);
    archive.Fixed(name, values);
  };
  rows("observations", observations_, 2 * observation_width_);
  rows("actions", actions_, action_width_);
  rows("masks", masks_, 2 * mask_width_);
  rows("flags", flags_, kLoggedFlags);
}

}  // namespace quarry
