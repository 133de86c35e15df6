// Small simulated plants that exist only for this benchmark.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "core/environment.h"

namespace quarry::bench {

using Variables = std::array<double, 8>;
using Observation = std::span<const float>;
using Readings = std::vector<double>;
using Gains = std::span<const double>;

struct Outcome {
  double reward;
  bool terminated = false;
};

// The script that plays a plant's `control`.
inline constexpr char kReferenceScript[] = "reference";

struct Plant {
  std::string name;
  int sensors;
  // Actions are numbered from 0.
  int actions;
  int step_limit;
  Variables (*start)(Random& random);
  // `gain` multiplies the action's effect, in a plant that can change.
  Outcome (*step)(Variables& state, int action, double gain, Random& random);
  Readings (*sense)(const Variables& state, Random& random);
  // Null if every action is always allowed.
  bool (*allows)(const Variables& state, int action) = nullptr;
  // A plain controller on the same sensors, with the gains that a random search found best: for the
  // plant as it is, and for one whose gain has doubled.
  int (*control)(Observation x, Gains k) = nullptr;
  std::vector<double> gains;
  std::vector<double> gains_when_doubled;
};

// 0, 1 or 2 for a signal below, inside or above a dead band of 1.
inline int ThreeWay(double signal) { return signal < -1 ? 0 : signal > 1 ? 2 : 1; }

// Registers the plant as an environment, whose option `gain_doubles_at` is a number of steps.
bool AddPlant(const Plant& plant);

}  // namespace quarry::bench
