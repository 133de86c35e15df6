// Temporal-difference learning on tiles. With one tiling it is a table.
#pragma once

#include <cstdint>
#include <memory>

#include "core/learner.h"
#include "learners/exploration.h"

namespace quarry {

enum class TileUpdate : uint8_t {
  // Watkins' Q(lambda): replacing traces, cut at each action that is not greedy.
  kWatkins,
  // SARSA(lambda) with replacing traces.
  kSarsa,
  // Van Seijen and Sutton's true online SARSA(lambda).
  kTrueOnline,
};

struct TileSettings {
  TileUpdate update;
  int tilings = 1;
  int tiles;
  // The option that sets `tiles`.
  const char* tiles_option;
  // With one tiling: the visits to a cell and action that halve its alpha, or 0 for never.
  float alpha_half_life = 0;
};

// The options that all such learners have, after their own.
std::vector<OptionSpec> TileOptions(double alpha, double lambda,
                                    const ExplorationDefaults& exploration);

size_t EstimateTileLearner(const LearnerSetup& setup, const TileSettings& settings);

absl::StatusOr<std::unique_ptr<Learner>> CreateTileLearner(const LearnerSetup& setup,
                                                           const TileSettings& settings);

}  // namespace quarry
