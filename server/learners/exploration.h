#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/options.h"
#include "core/random.h"
#include "core/state.h"

namespace quarry {

// How exploration fades, as a function of u = steps / exploration_steps.
enum class Decay : uint8_t {
  kNone,
  kLinear,       // max(0, 1 - u)
  kExponential,  // exp(-u)
  kHarmonic,     // 1 / (1 + u)
};

struct ExplorationDefaults {
  bool boltzmann = false;
  double epsilon = 0.1;
  double temperature = 1;
  Decay decay = Decay::kNone;
  int64_t steps = 10'000;
  // The share of epsilon or the temperature that is left in the end.
  double floor = 0;
};

// Epsilon-greedy or Boltzmann choice, with a schedule.
class Exploration {
 public:
  // exploration, epsilon, temperature, exploration_decay, exploration_steps, exploration_floor.
  static std::vector<OptionSpec> Declare(const ExplorationDefaults& defaults = {});

  // With `draw_among_equals` off, the greedy choice is the first of equals.
  explicit Exploration(const Options& options, bool draw_among_equals = true);

  // An action that the mask allows.
  int Choose(std::span<const float> values, std::span<const uint8_t> mask, Random& random) const;

  // Moves the schedule on. Call it once for each Act.
  void CountStep() {
    ++steps_;
    if (decay_ != Decay::kNone) UpdateStrength();
  }

  // Epsilon or the temperature, as it stands.
  double strength() const { return strength_; }

  void Archive(StateArchive archive);

 private:
  void UpdateStrength();

  bool boltzmann_;
  bool draw_among_equals_;
  Decay decay_;
  double first_strength_;
  double floor_;
  double span_;
  double strength_;
  int64_t steps_ = 0;
};

}  // namespace quarry
