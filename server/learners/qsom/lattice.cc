#include "learners/qsom/lattice.h"

#include <cmath>

namespace quarry {

std::vector<OptionSpec> Lattice::Declare() {
  return {IntegerOption("size", 16, 1, 64, "Neurons along each side of the lattice"),
          ChoiceOption("arrangement", {"square", "hexagonal"},
                       "Whether a neuron has four nearest neighbours or six")};
}

std::vector<OptionSpec> PullSchedule::Declare(const PullSchedule& defaults) {
  // Spares the defaults the digits that a float would add.
  const auto plain = [](float value) { return std::round(value * 1e4) / 1e4; };
  return {
      RealOption("eta", plain(defaults.first.rate), 1e-6, 1,
                 "The share of the way to an input that its winner moves, at the start"),
      RealOption("eta_final", plain(defaults.last.rate), 1e-6, 1, "The same, once ordered"),
      RealOption("sigma", plain(defaults.first.width), 0.01, 64,
                 "How far along the lattice neighbours move with the winner, at the start"),
      RealOption("sigma_final", plain(defaults.last.width), 0.01, 64, "The same, once ordered"),
      IntegerOption("ordering_steps", defaults.steps, 1, 1'000'000'000'000,
                    "Steps over which eta and sigma fall to their final values"),
  };
}

PullSchedule PullSchedule::From(const Options& options) {
  const auto real = [&options](const char* name) { return static_cast<float>(options.Real(name)); };
  return {{real("eta"), real("sigma")},
          {real("eta_final"), real("sigma_final")},
          options.Integer("ordering_steps")};
}

Pull PullSchedule::At(int64_t step) const {
  if (step >= steps) return last;
  const double share = static_cast<double>(step) / static_cast<double>(steps);
  const auto between = [share](double from, double to) {
    return static_cast<float>(from * std::pow(to / from, share));
  };
  return {between(first.rate, last.rate), between(first.width, last.width)};
}

}  // namespace quarry
