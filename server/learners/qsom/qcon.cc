// Connectionist Q-learning: for each action, a network with one layer of rectified units.
// Interchangeable blocks are put in a fixed order first, so that it need not learn each ordering.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "learners/common_options.h"
#include "learners/qsom/modules.h"
#include "learners/qsom/qcon_kernels.h"
#include "learners/qsom/value_learner.h"
#include "learners/ranges.h"

namespace quarry::qcon {
namespace {

// Grows with the angle from the x axis, from 0 to 4.
float Bearing(float x, float y) {
  const float share = x / std::max(std::abs(x) + std::abs(y), 1e-30F);
  return y >= 0 ? 1 - share : 3 + share;
}

int HiddenUnits(const Options& options) {
  const auto asked = static_cast<int>(options.Integer("hidden"));
  return (asked + kHiddenPadding - 1) / kHiddenPadding * kHiddenPadding;
}

// The inputs are the observation and a constant.
size_t NetworkSize(const LearnerSetup& setup) {
  return (setup.seat.observation.size() + 2) * HiddenUnits(setup.options);
}

class Networks final : public ValueFunction {
 public:
  Networks(const RangedSetup& setup, Random& random)
      : modules_(setup.seat),
        cube_(setup.seat.observation),
        hidden_(HiddenUnits(setup.options)),
        network_size_(NetworkSize(setup)),
        alpha_(static_cast<float>(setup.options.Real("alpha"))),
        hidden_alpha_(alpha_ * static_cast<float>(setup.options.Real("hidden_rate"))),
        spill_(static_cast<float>(setup.options.Real("spill"))),
        initial_value_(static_cast<float>(setup.options.Real("initial_value"))),
        weights_(setup.menu.size() * network_size_) {
    // Every action's network starts the same, with no output.
    const double spread = setup.options.Real("initial_spread");
    for (size_t i = 0; i < network_size_ - hidden_; ++i) {
      const auto weight = static_cast<float>(random.Uniform(-spread, spread));
      for (size_t at = i; at < weights_.size(); at += network_size_) weights_[at] = weight;
    }
  }

  std::unique_ptr<ValueFunction> Clone() const override {
    return std::make_unique<Networks>(*this);
  }

  // `inputs` run from -1 to 1. `units` is the order of the blocks: by their angle about the middle
  // of their first two dimensions, or by their only one.
  void Read(std::span<const float> observation, Reading& reading) const override {
    const auto input = [&](int module, int i) {
      const int dimension = modules_.Dimension(module, i);
      return 2 * cube_.Scale(dimension, observation[dimension]) - 1;
    };
    const int shared = modules_.shared_width();
    const auto rank = [&](int32_t module) {
      const float first = input(module, shared);
      return std::pair(modules_.block_width() > 1 ? Bearing(first, input(module, shared + 1)) : 0,
                       first);
    };
    reading.units.resize(modules_.count());
    std::iota(reading.units.begin(), reading.units.end(), 0);
    std::ranges::sort(reading.units, {}, rank);
    reading.inputs.assign(1, 1);
    for (int i = 0; i < shared; ++i) reading.inputs.push_back(input(0, i));
    for (const int32_t module : reading.units) {
      for (int i = shared; i < modules_.width(); ++i) reading.inputs.push_back(input(module, i));
    }
  }

  void Values(const Reading& reading, std::span<float> values) const override {
    for (size_t action = 0; action < values.size(); ++action) {
      values[action] =
          initial_value_ + Forward(&weights_[action * network_size_], hidden_, reading.inputs);
    }
  }

  void Correct(const Reading& reading, int action, float error, float pace) override {
    for (size_t other = 0; other < weights_.size() / network_size_; ++other) {
      const float step = std::clamp(error, -1.0F, 1.0F) * pace * (other == action ? 1 : spill_);
      if (step == 0) continue;
      Climb(&weights_[other * network_size_], hidden_, reading.inputs, hidden_alpha_ * step,
            alpha_ * step);
    }
  }

  void Archive(StateArchive archive) override { archive.Fixed("weights", weights_); }

 private:
  Modules modules_;
  UnitCube cube_;
  int hidden_;
  size_t network_size_;
  float alpha_, hidden_alpha_, spill_, initial_value_;
  std::vector<float> weights_;
};

const bool kRegistered = Learners::Add({
    .name = "qcon",
    .help = "Q-learning with a small neural network for each action",
    .options = JoinOptions({
        {IntegerOption("hidden", 64, 1, 4096,
                       "Hidden units in each network, rounded up to a multiple of 16"),
         RealOption("alpha", 0.02, 0, 1, "The learning rate of the output weights"),
         RealOption("hidden_rate", 41, 0, 1000, "That of the hidden weights, as a multiple"),
         RealOption("initial_spread", 0.3, 0, 100, "Hidden weights start uniform within this of 0"),
         SpillOption(0.3), StartingValueOption(0.28)},
        ValueLearnerOptions({.gamma = 0.9,
                             .lambda = 0.37,
                             .replay = 16,
                             .replay_window = 3400,
                             .settling_steps = 19'000,
                             .exploration = {.epsilon = 0.005}}),
    }),
    .estimate_memory =
        [](const LearnerSetup& setup) {
          return ValueLearnerMemory(setup) +
                 (MenuSize(setup) + 1) * NetworkSize(setup) * sizeof(float);
        },
    .create =
        [](const LearnerSetup& setup) {
          return CreateValueLearner(setup, [](const RangedSetup& ranged, Random& random) {
            return std::make_unique<Networks>(ranged, random);
          });
        },
});

}  // namespace
}  // namespace quarry::qcon
