// Modular Q-learning: one table over bins, looked up once for each module of the observation (see
// modules.h). Q is the mean of the entries found, and they all share in its one error.
#include <algorithm>
#include <cmath>

#include "learners/common_options.h"
#include "learners/qsom/modules.h"
#include "learners/qsom/value_learner.h"

namespace quarry::modular_q {
namespace {

constexpr double kMostEntries = 1 << 26;
// The rate of an entry's first correction. It falls towards alpha as the entry is used.
constexpr float kFirstRate = 0.5F;

// Cuts one input of a module into `count` bins, the outer two of which are open-ended.
struct Axis {
  float low;
  float bins_per_unit;
  int count;

  int Bin(float value) const {
    return static_cast<int>(
        std::clamp((value - low) * bins_per_unit, 0.0F, static_cast<float>(count - 1)));
  }
};

int BinsFor(const Dimension& dimension, const Modules& modules, int input, const Options& options) {
  const bool in_block = input >= modules.shared_width();
  double bins = options.Real(in_block ? "group_bins" : "bins");
  if (bins == 0 && modules.block_width() > 0) bins = 2;
  if (bins == 0) {
    bins = std::max(2.0, std::floor(std::pow(4096.5, 1.0 / modules.width())));
    if (!dimension.whole) bins = std::min(bins, 16.0);
  }
  return static_cast<int>(dimension.whole ? std::min(bins, 1.0 + dimension.high - dimension.low)
                                          : bins);
}

std::vector<Axis> AxesFor(const LearnerSetup& setup) {
  const Modules modules(setup.seat);
  std::vector<Axis> axes;
  for (int input = 0; input < modules.width(); ++input) {
    const Dimension& dimension = setup.seat.observation[modules.Dimension(0, input)];
    const int count = BinsFor(dimension, modules, input, setup.options);
    const auto bins = static_cast<float>(count);
    if (dimension.whole && setup.options.Text("binning") == "clip") {
      const float first = std::min(-std::floor(bins / 2), dimension.high + 1 - bins);
      axes.push_back({std::max(first, dimension.low) - 0.5F, 1, count});
    } else {
      const float margin = dimension.whole ? 0.5F : 0;
      const float span = dimension.high - dimension.low + 2 * margin;
      axes.push_back({dimension.low - margin, span > 1e-30F ? bins / span : 0, count});
    }
  }
  return axes;
}

// Measured ranges and the option "ranges" can only turn whole dimensions into real ones.
double MostEntries(const LearnerSetup& setup) {
  const Modules modules(setup.seat);
  auto entries = static_cast<double>(MenuSize(setup));
  for (int input = 0; input < modules.width(); ++input) {
    Dimension dimension = setup.seat.observation[modules.Dimension(0, input)];
    int bins = BinsFor(dimension, modules, input, setup.options);
    if (!setup.options.Text("ranges").empty()) {
      dimension.whole = false;
      bins = std::max(bins, BinsFor(dimension, modules, input, setup.options));
    }
    entries *= bins;
  }
  return entries;
}

class ModularTable final : public ValueFunction {
 public:
  explicit ModularTable(const RangedSetup& setup)
      : modules_(setup.seat),
        axes_(AxesFor(setup)),
        actions_(setup.menu.size()),
        alpha_(static_cast<float>(setup.options.Real("alpha"))),
        spill_(static_cast<float>(setup.options.Real("spill"))) {
    size_t entries = actions_;
    for (const Axis& axis : axes_) entries *= axis.count;
    values_.assign(entries, static_cast<float>(setup.options.Real("initial_value")));
    uses_.resize(entries);
  }

  std::unique_ptr<ValueFunction> Clone() const override {
    return std::make_unique<ModularTable>(*this);
  }

  // `units` has each module's first entry.
  void Read(std::span<const float> observation, Reading& reading) const override {
    reading.units.resize(modules_.count());
    for (int module = 0; module < modules_.count(); ++module) {
      int cell = 0;
      for (int i = 0; i < std::ssize(axes_); ++i) {
        cell = cell * axes_[i].count + axes_[i].Bin(observation[modules_.Dimension(module, i)]);
      }
      reading.units[module] = cell * actions_;
    }
  }

  void Values(const Reading& reading, std::span<float> values) const override {
    const float per_module = 1 / static_cast<float>(modules_.count());
    for (int action = 0; action < actions_; ++action) {
      float sum = 0;
      for (const int32_t first : reading.units) sum += values_[first + action];
      values[action] = sum * per_module;
    }
  }

  void Experience(const Reading& reading, int action, float, Random&) override {
    for (const int32_t first : reading.units) {
      uses_[first + action] += 1 / static_cast<float>(modules_.count());
    }
  }

  void Correct(const Reading& reading, int action, float error, float pace) override {
    // A correction is shared out so that it moves Q equally, however many modules hit one cell.
    int coincidences = 0;
    for (const int32_t first : reading.units) {
      coincidences += static_cast<int>(std::ranges::count(reading.units, first));
    }
    const float step = error * static_cast<float>(modules_.count()) / coincidences;
    const float rate = alpha_ * pace;
    for (const int32_t first : reading.units) {
      const float own_rate = rate + (kFirstRate - rate) / (1 + uses_[first + action]);
      for (int other = 0; other < actions_; ++other) {
        values_[first + other] += step * (other == action ? own_rate : spill_ * rate);
      }
    }
  }

  void Archive(StateArchive archive) override {
    archive.Fixed("values", values_);
    archive.Fixed("uses", uses_);
    archive.Require(std::ranges::min(uses_) >= 0, "uses");
  }

 private:
  Modules modules_;
  std::vector<Axis> axes_;
  int actions_;
  float alpha_, spill_;
  // By cell and action.
  std::vector<float> values_, uses_;
};

absl::StatusOr<std::unique_ptr<Learner>> Create(const LearnerSetup& setup) {
  if (const double entries = MostEntries(setup); entries > kMostEntries) {
    return InvalidArgument("the table would have ", entries, " entries, and may have ",
                           static_cast<int>(kMostEntries), "; lower bins or group_bins");
  }
  return CreateValueLearner(setup, [](const RangedSetup& ranged, Random&) {
    return std::make_unique<ModularTable>(ranged);
  });
}

const bool kRegistered = Learners::Add({
    .name = "modular-q",
    .help = "Q-learning on one table of bins, consulted once for each interchangeable block of the "
            "observation",
    .options = JoinOptions({
        {IntegerOption("bins", 0, 0, 100'000,
                       "Bins for each dimension outside the group; 0 for 2 if there is a group, "
                       "and otherwise for about 4,096 cells in all"),
         IntegerOption("group_bins", 3, 1, 100'000, "Bins for each dimension of a block"),
         ChoiceOption("binning", {"even", "clip"},
                      "For whole dimensions: bins of equal width, or one for each of the values "
                      "nearest zero"),
         AlphaOption(0.0054), SpillOption(0.63), StartingValueOption(0.085)},
        ValueLearnerOptions({.gamma = 0.5,
                             .lambda = 0.2,
                             .replay = 16,
                             .replay_window = 1400,
                             .settling_steps = 350'000,
                             .exploration = {.epsilon = 0.0056}}),
    }),
    .estimate_memory =
        [](const LearnerSetup& setup) {
          const auto entries = static_cast<size_t>(std::min(MostEntries(setup), kMostEntries));
          return ValueLearnerMemory(setup) + 2 * entries * sizeof(float);
        },
    .create = Create,
});

}  // namespace
}  // namespace quarry::modular_q
