#include "learners/transition_list.h"

namespace quarry {
namespace {

// Substituted, terminated, truncated and the verdict.
constexpr size_t kLoggedFlags = 4;

}  // namespace

TransitionList::TransitionList(const SeatSpec& seat)
    : situations_(seat), action_width_(seat.action.size()) {}

size_t TransitionList::BytesPerTransition(const SeatSpec& seat) {
  return 2 * SituationRows::BytesPerRow(seat) + sizeof(float) * (seat.action.size() + 1) +
         kLoggedFlags;
}

Transition TransitionList::operator[](int index) const {
  const size_t row = index;
  const uint8_t* flags = &flags_[row * kLoggedFlags];
  return {.before = situations_[2 * row],
          .action = std::span(actions_).subspan(row * action_width_, action_width_),
          .substituted = flags[0] != 0,
          .reward = rewards_[row],
          .after = situations_[2 * row + 1],
          .terminated = flags[1] != 0,
          .truncated = flags[2] != 0,
          .verdict = static_cast<Verdict>(flags[3])};
}

void TransitionList::Add(const Transition& transition) {
  situations_.Add(transition.before);
  situations_.Add(transition.after);
  actions_.insert(actions_.end(), transition.action.begin(), transition.action.end());
  rewards_.push_back(transition.reward);
  flags_.insert(flags_.end(), {transition.substituted, transition.terminated, transition.truncated,
                               static_cast<uint8_t>(transition.verdict)});
}

void TransitionList::Append(const TransitionList& other) {
  for (int index = 0; index < other.size(); ++index) Add(other[index]);
}

void TransitionList::Clear() {
  situations_.Resize(0);
  actions_.clear();
  rewards_.clear();
  flags_.clear();
}

void TransitionList::Archive(StateArchive archive, size_t max_size) {
  archive.Growing("rewards", rewards_, max_size);
  const auto rows = [&](absl::string_view name, auto& values, size_t width) {
    values.resize(rewards_.size() * width);
    archive.Fixed(name, values);
  };
  situations_.Resize(2 * rewards_.size());
  situations_.Archive(archive);
  rows("actions", actions_, action_width_);
  rows("flags", flags_, kLoggedFlags);
}

}  // namespace quarry
