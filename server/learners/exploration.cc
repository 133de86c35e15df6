#include "learners/exploration.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "learners/choice.h"

namespace quarry {
namespace {

// In the order of the enum.
constexpr std::array kDecayNames = {"none", "linear", "exponential", "harmonic"};

OptionSpec ChoiceWithDefault(std::string name, std::vector<std::string> choices, int preset,
                             std::string help) {
  OptionSpec option = ChoiceOption(std::move(name), std::move(choices), std::move(help));
  option.default_value = option.choices[preset];
  return option;
}

// Keeps each action in turn with its share of the weight so far, which needs no buffer.
int BoltzmannAction(std::span<const float> values, std::span<const uint8_t> mask,
                    double temperature, Random& random) {
  int chosen = BestAction(values, mask);
  const double best = values[chosen];
  double total = 0;
  for (int action = 0; action < std::ssize(values); ++action) {
    if (!Allows(mask, action)) continue;
    const double weight = std::exp((values[action] - best) / temperature);
    total += weight;
    if (random.Uniform() * total < weight) chosen = action;
  }
  return chosen;
}

}  // namespace

std::vector<OptionSpec> Exploration::Declare(const ExplorationDefaults& defaults) {
  return {
      ChoiceWithDefault("exploration", {"epsilon-greedy", "boltzmann"}, defaults.boltzmann ? 1 : 0,
                        "How actions are chosen in training"),
      RealOption("epsilon", defaults.epsilon, 0, 1,
                 "For epsilon-greedy: the chance of a random action, at the start"),
      RealOption(
          "temperature", defaults.temperature, 0, 1e9,
          "For boltzmann: the gap in value that makes an action e times rarer, at the start"),
      ChoiceWithDefault("exploration_decay", {kDecayNames.begin(), kDecayNames.end()},
                        static_cast<int>(defaults.decay), "How epsilon or the temperature falls"),
      IntegerOption("exploration_steps", defaults.steps, 1, 1'000'000'000'000,
                    "Steps for a linear decay to end, an exponential one to reach 1/e, or a "
                    "harmonic one to reach 1/2"),
      RealOption("exploration_floor", defaults.floor, 0, 1,
                 "The share of epsilon or the temperature that never decays")};
}

Exploration::Exploration(const Options& options, bool draw_among_equals)
    : boltzmann_(options.Text("exploration") == "boltzmann"),
      draw_among_equals_(draw_among_equals),
      decay_(static_cast<Decay>(std::ranges::find(kDecayNames, options.Text("exploration_decay")) -
                                kDecayNames.begin())),
      first_strength_(options.Real(boltzmann_ ? "temperature" : "epsilon")),
      floor_(options.Real("exploration_floor")),
      span_(options.Real("exploration_steps")),
      strength_(first_strength_) {}

int Exploration::Choose(std::span<const float> values, std::span<const uint8_t> mask,
                        Random& random) const {
  if (strength_ > 0) {
    if (boltzmann_) return BoltzmannAction(values, mask, strength_, random);
    if (random.Chance(strength_)) return RandomAction(std::ssize(values), mask, random);
  }
  return draw_among_equals_ ? BestAction(values, mask, random) : BestAction(values, mask);
}

void Exploration::Archive(StateArchive archive) {
  archive.Value("steps", steps_);
  archive.Require(steps_ >= 0 && steps_ < int64_t{1} << 62, "steps");
  if (archive.loading()) UpdateStrength();
}

void Exploration::UpdateStrength() {
  const double elapsed = static_cast<double>(steps_) / span_;
  double left = 1;
  switch (decay_) {
    case Decay::kNone:
      break;
    case Decay::kLinear:
      left = std::max(0.0, 1 - elapsed);
      break;
    case Decay::kExponential:
      left = std::exp(-elapsed);
      break;
    case Decay::kHarmonic:
      left = 1 / (1 + elapsed);
      break;
  }
  strength_ = first_strength_ * std::lerp(floor_, 1.0, left);
}

}  // namespace quarry
