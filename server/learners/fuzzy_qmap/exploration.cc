#include "learners/fuzzy_qmap/exploration.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "learners/choice.h"

namespace quarry::fuzzy_qmap {
namespace {

constexpr float kBurstChance = 0.1f;
constexpr float kLeastBurstChance = 0.01f;
constexpr int kLongestBurst = 4;
// A burst tends to stop before a step that would lose more than this, in spreads of the return.
constexpr float kTolerance = 0.4f;
constexpr float kBonus = 0.3f;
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

int Exploration::Choose(int copy, const Map& map, const Situation& situation, Random& random) {
  std::array<float, kMaxActions> room;
  const std::span advantages(room.data(), actions_);
  map.Advantages(map.exploring(), situation.observation, advantages);
  // Before the first refit all actions tie, and play is random.
  const int best = BestAction(advantages, situation.mask, random);
  if (map.spread > 0) clock_ += tick_;

  if (steps_left_[copy] == 0) {
    if (!random.Chance(std::max<double>(kLeastBurstChance, kBurstChance * restlessness()))) {
      return best;
    }
    burst_action_[copy] = RandomAction(actions_, situation.mask, random);
    steps_left_[copy] = 1 + random.Below(kLongestBurst);
  }
  --steps_left_[copy];
  const int action = burst_action_[copy];
  const float loss = advantages[best] - advantages[action];
  const bool bearable =
      map.spread == 0 || random.Chance(std::exp(-loss / (kTolerance * map.spread)));
  if (bearable && Allows(situation.mask, action)) return action;
  EndBurst(copy);
  return best;
}

void Exploration::Archive(StateArchive archive) {
  archive.Value("clock", clock_);
  archive.Fixed("steps_left", steps_left_);
  archive.Fixed("burst_action", burst_action_);
  archive.Require(std::ranges::all_of(burst_action_, [this](int a) { return a < actions_; }),
                  "burst_action");
}

}  // namespace quarry::fuzzy_qmap
