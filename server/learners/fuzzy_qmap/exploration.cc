#include "learners/fuzzy_qmap/exploration.h"

#include <algorithm>
#include <cmath>

#include "learners/choice.h"

namespace quarry::fuzzy_qmap {
namespace {

constexpr float kBurstChance = 0.1f;
constexpr float kLeastBurstChance = 0.01f;
constexpr int kLongestBurst = 4;
constexpr float kBonus = 0.2f;
// Below this restlessness the bonus is gone, and with it the cost of a second head.
constexpr float kBonusEnd = 0.25f;

}  // namespace

void Exploration::SetCopies(int copies) {
  steps_left_.assign(copies, 0);
  burst_action_.assign(copies, 0);
  // Copies that run side by side cannot build on each other's finds, so each step counts for less.
  tick_ = 1 / std::sqrt(copies);
}

double Exploration::restlessness() const {
  return clock_ < calm_after_ ? 1 : std::pow(calm_after_ / std::max(clock_, 1.0), 2);
}

float Exploration::bonus() const {
  return kBonus * std::max(0.0, restlessness() - kBonusEnd) / (1 - kBonusEnd);
}

std::optional<int> Exploration::Burst(int copy, std::span<const uint8_t> mask, bool must_start,
                                      Random& random) {
  if (steps_left_[copy] == 0 || !Allows(mask, burst_action_[copy])) {
    EndBurst(copy);
    const double chance = std::max<double>(kLeastBurstChance, kBurstChance * restlessness());
    if (!must_start && !random.Chance(chance)) return std::nullopt;
    burst_action_[copy] = RandomAction(actions_, mask, random);
    steps_left_[copy] = 1 + random.Below(kLongestBurst);
  }
  --steps_left_[copy];
  return burst_action_[copy];
}

void Exploration::Archive(StateArchive archive) {
  archive.Value("clock", clock_);
  archive.Fixed("steps_left", steps_left_);
  archive.Fixed("burst_action", burst_action_);
  archive.Require(std::ranges::all_of(burst_action_, [this](int a) { return a < actions_; }),
                  "burst_action");
}

}  // namespace quarry::fuzzy_qmap
