#pragma once

#include <cstdint>
#include <vector>

#include "core/random.h"
#include "core/state.h"
#include "learners/fuzzy_qmap/map.h"

namespace quarry::fuzzy_qmap {

// How much the learner strays from its best policy: by short bursts of one random action, and by a
// bonus for novelty. Both calm down, on a clock that runs while the map has a spread.
class Exploration {
 public:
  // Calming begins after `steps` steps on that clock.
  Exploration(int actions, int64_t steps) : actions_(actions), calm_after_(steps) {}

  void SetCopies(int copies);
  void EndBurst(int copy) { steps_left_[copy] = 0; }

  // The entry of the menu to play: the best under the map's exploring head, or a burst's.
  int Choose(int copy, const Map& map, const Situation& situation, Random& random);

  // FitSettings::bonus.
  float bonus() const;

  void Archive(StateArchive archive);

 private:
  // From 1 down to 0.
  double restlessness() const;

  int actions_;
  double calm_after_;
  double tick_ = 1;
  double clock_ = 0;
  // By copy.
  std::vector<uint8_t> steps_left_;
  std::vector<uint16_t> burst_action_;
};

}  // namespace quarry::fuzzy_qmap
