// QSOM, after Lim and Kim, "SOM-Based Generalization for Multiagent Reinforcement Learning", with
// the action values moved out of the neurons' prototypes and learned by Q-learning.
//
// A fine and a coarse Kohonen lattice are each consulted once for each module j of the observation
// (see modules.h). With x_j the module, c_j the mean of the other modules' blocks and m the
// winner's prototype:
//
//   Q(s, a) = mean over j of the sum over lattices of (v + w_a) . [1, x_j - m, c_j - 1/2]
//
// where v and w_a belong to the winner. The slopes on c_j let the worth of a move towards one
// partner depend on where the others are.
#include <algorithm>
#include <cmath>

#include "learners/common_options.h"
#include "learners/qsom/lattice.h"
#include "learners/qsom/modules.h"
#include "learners/qsom/qsom_kernels.h"
#include "learners/qsom/value_learner.h"
#include "learners/ranges.h"

namespace quarry::qsom {
namespace {

// Offsets and context vary less than the constant 1 does, so their rates are raised. Offsets are
// smaller on a larger lattice.
constexpr float kOffsetGainPerSide = 0.5F;
constexpr float kContextGain = 16;

int RoundUp(size_t count, int multiple) {
  return static_cast<int>((count + multiple - 1) / multiple * multiple);
}

Layout LayoutFor(const Modules& modules, size_t actions) {
  return {RoundUp(1 + modules.width() + modules.block_width(), kRowPadding),
          RoundUp(1 + actions, kRowsAtOnce), static_cast<int>(actions), modules.count()};
}

struct Layer {
  Lattice lattice;
  PullSchedule schedule;
  Centres prototypes;
  // Its neurons are numbered from here in the tables that both layers share.
  int first_unit;
};

struct Share {
  int32_t unit;
  float weight;
};

// For each neuron of the fine lattice, the neighbours that share in its corrections.
using Sharing = std::vector<std::vector<Share>>;

Sharing SharingOn(const Lattice& lattice, float width) {
  Sharing sharing(lattice.size());
  for (int winner = 0; winner < lattice.size(); ++winner) {
    lattice.ForNeighbourhood(winner, width, [&](int unit, float weight) {
      if (unit != winner) sharing[winner].push_back({unit, weight});
    });
  }
  return sharing;
}

class Qsom final : public ValueFunction {
 public:
  Qsom(const RangedSetup& setup, Random& random)
      : modules_(setup.seat),
        cube_(setup.seat.observation),
        layout_(LayoutFor(modules_, setup.menu.size())),
        spill_(static_cast<float>(setup.options.Real("spill"))),
        sharing_steps_(setup.options.Integer("sharing_steps")) {
    const Options& options = setup.options;
    AddLayer(options, options.Integer("size"), options.Real("alpha"), random);
    if (const int64_t side = options.Integer("coarse_size"); side > 0) {
      AddLayer(options, side, options.Real("coarse_alpha"), random);
    }
    sharing_ = std::make_shared<const Sharing>(
        SharingOn(layers_[0].lattice, static_cast<float>(options.Real("sharing_sigma"))));
    usage_.resize(layers_[0].lattice.size());
    weights_.resize(units_ * layout_.neuron_size());
    for (size_t unit = 0; unit < usage_.size(); ++unit) {
      weights_[unit * layout_.neuron_size()] = static_cast<float>(options.Real("initial_value"));
    }
    PlaceAnchors();
  }

  std::unique_ptr<ValueFunction> Clone() const override { return std::make_unique<Qsom>(*this); }

  // `units` has each layer's winners. `inputs` has a row for each of those, and then the points.
  void Read(std::span<const float> observation, Reading& reading) const override {
    const int count = modules_.count();
    reading.units.resize(layers_.size() * count);
    reading.inputs.resize((reading.units.size() + count) * layout_.width);
    float* points = &reading.inputs[reading.units.size() * layout_.width];
    WritePoints(observation, points);
    int32_t* winners = reading.units.data();
    for (const Layer& layer : layers_) {
      FindWinners(layer.prototypes, points + 1, count, layout_.width, modules_.shared_width(),
                  winners);
      for (int module = 0; module < count; ++module) *winners++ += layer.first_unit;
    }
    TakeOffsets(layout_, anchors_.data(), points, reading);
  }

  void Values(const Reading& reading, std::span<float> values) const override {
    SumConsequents(layout_, weights_.data(), reading, values.data());
  }

  // Kohonen's rule, for one module drawn at random.
  void Experience(const Reading& reading, int, float pace, Random& random) override {
    const int module = random.Below(modules_.count());
    const std::span<const float> point(
        &reading.inputs[(reading.units.size() + module) * layout_.width + 1], modules_.width());
    ++usage_[reading.units[module]];
    const int32_t* winner = &reading.units[module];
    for (Layer& layer : layers_) {
      const Pull pull = layer.schedule.At(steps_);
      layer.lattice.ForNeighbourhood(
          *winner - layer.first_unit, pull.width, [&](int unit, float weight) {
            layer.prototypes.MoveToward(unit, point, pace * pull.rate * weight);
            PlaceAnchor(layer, unit);
          });
      winner += modules_.count();
    }
    ++steps_;
  }

  void Correct(const Reading& reading, int action, float error, float pace) override {
    const float step = CorrectConsequents(layout_, weights_.data(), reading, rates_.data(), action,
                                          error, pace, spill_);
    if (steps_ >= sharing_steps_) return;
    // While the map is young, the constants of the winners' neighbours move too.
    const float youth = 1 - static_cast<float>(steps_) / static_cast<float>(sharing_steps_);
    const float to_all = youth * step * rates_[0] * spill_;
    const float to_action = youth * step * rates_[0] * (1 - spill_);
    const size_t neuron_size = layout_.neuron_size();
    const int action_row = (1 + action) * layout_.width;
    for (int module = 0; module < modules_.count(); ++module) {
      for (const auto [unit, weight] : (*sharing_)[reading.units[module]]) {
        weights_[unit * neuron_size] += weight * to_all;
        weights_[unit * neuron_size + action_row] += weight * to_action;
      }
    }
  }

  // A neuron of the fine lattice is shown as the observation in which every module is its own.
  std::vector<Unit> Units() const override {
    const Layer& fine = layers_[0];
    std::vector<Unit> units(usage_.size());
    for (int unit = 0; unit < std::ssize(units); ++unit) {
      units[unit].centre.resize(cube_.dimensions());
      for (int module = 0; module < modules_.count(); ++module) {
        for (int i = 0; i < modules_.width(); ++i) {
          const int dimension = modules_.Dimension(module, i);
          units[unit].centre[dimension] = cube_.Unscale(dimension, fine.prototypes.at(unit, i));
        }
      }
      units[unit].usage = static_cast<double>(usage_[unit]);
      units[unit].lattice_position = fine.lattice.Position(unit);
    }
    return units;
  }

  std::optional<MapModel> Model() const override {
    if (modules_.block_width() > 0) return std::nullopt;
    MapModel model;
    cube_.Describe(model);
    for (const Layer& layer : layers_) {
      MapModel::Layer& out = model.layers.emplace_back();
      out.centres = layer.prototypes.Rows();
      out.sharpness.assign(layer.lattice.size(), 1);
      for (int unit = 0; unit < layer.lattice.size(); ++unit) {
        const float* common = &weights_[(layer.first_unit + unit) * layout_.neuron_size()];
        for (int action = 0; action < layout_.actions; ++action) {
          for (int i = 0; i <= modules_.width(); ++i) {
            (i == 0 ? out.values : out.slopes)
                .push_back(common[i] + common[(1 + action) * layout_.width + i]);
          }
        }
      }
    }
    return model;
  }

  void Archive(StateArchive archive) override {
    for (Layer& layer : layers_) {
      const int size = layer.lattice.size();
      layer.prototypes.Archive(archive, layer.first_unit == 0 ? "prototypes" : "coarse_prototypes",
                               size, size);
    }
    archive.Fixed("weights", weights_);
    archive.Fixed("usage", usage_);
    archive.Value("steps", steps_);
    archive.Require(steps_ >= 0 && steps_ < int64_t{1} << 62, "steps");
    if (archive.loading() && archive.ok()) PlaceAnchors();
  }

 private:
  void AddLayer(const Options& options, int side, double alpha, Random& random) {
    Layer layer = {Lattice(side, options), PullSchedule::From(options), Centres(modules_.width()),
                   units_};
    // A smaller lattice needs a narrower pull, and each of its neurons is pulled more often.
    const auto scale = static_cast<float>(std::min(1.0, side / options.Real("size")));
    layer.schedule.first.width *= std::sqrt(scale);
    layer.schedule.last.rate *= scale;

    const auto slope_rate = static_cast<float>(alpha * options.Real("slopes"));
    const auto context_rate = static_cast<float>(alpha * options.Real("context"));
    for (int module = 0; module < modules_.count(); ++module) {
      rates_.push_back(static_cast<float>(alpha));
      rates_.insert(rates_.end(), modules_.width(), kOffsetGainPerSide * side * slope_rate);
      rates_.insert(rates_.end(), modules_.block_width(), kContextGain * context_rate);
      rates_.resize(RoundUp(rates_.size(), kRowPadding));
    }

    layer.prototypes.Grow(layer.lattice.size());
    for (int unit = 0; unit < layer.lattice.size(); ++unit) {
      for (int i = 0; i < modules_.width(); ++i) {
        layer.prototypes.at(unit, i) = static_cast<float>(random.Uniform());
      }
    }
    units_ += layer.lattice.size();
    layers_.push_back(std::move(layer));
  }

  // A row for each module: [1, x_j, c_j - 1/2], in the unit cube.
  void WritePoints(std::span<const float> observation, float* points) const {
    const int count = modules_.count();
    const int width = modules_.width();
    const auto scaled = [&](int module, int i) {
      const int dimension = modules_.Dimension(module, i);
      return cube_.Scale(dimension, observation[dimension]);
    };
    const auto at = [&](int module, int i) -> float& { return points[module * layout_.width + i]; };
    for (int module = 0; module < count; ++module) at(module, 0) = 1;
    for (int i = 0; i < modules_.shared_width(); ++i) {
      const float value = scaled(0, i);
      for (int module = 0; module < count; ++module) at(module, 1 + i) = value;
    }
    const float per_other = 1 / static_cast<float>(std::max(1, count - 1));
    for (int i = modules_.shared_width(); i < width; ++i) {
      float sum = 0;
      for (int module = 0; module < count; ++module) sum += at(module, 1 + i) = scaled(module, i);
      for (int module = 0; module < count; ++module) {
        at(module, 1 + i + modules_.block_width()) = (sum - at(module, 1 + i)) * per_other - 0.5F;
      }
    }
    // The reading may last have served a map of another shape.
    for (int i = 1 + width + modules_.block_width(); i < layout_.width; ++i) {
      for (int module = 0; module < count; ++module) at(module, i) = 0;
    }
  }

  void PlaceAnchor(const Layer& layer, int unit) {
    layer.prototypes.Get(
        unit, std::span(anchors_).subspan((layer.first_unit + unit) * layout_.width + 1));
  }

  void PlaceAnchors() {
    anchors_.resize(static_cast<size_t>(units_) * layout_.width);
    for (const Layer& layer : layers_) {
      for (int unit = 0; unit < layer.lattice.size(); ++unit) PlaceAnchor(layer, unit);
    }
  }

  Modules modules_;
  UnitCube cube_;
  Layout layout_;
  float spill_;
  int64_t sharing_steps_;
  // The fine one first.
  std::vector<Layer> layers_;
  int units_ = 0;
  std::shared_ptr<const Sharing> sharing_;
  // The prototypes again, each laid out as a point is.
  std::vector<float> anchors_;
  std::vector<float> weights_;
  // Laid out as a reading's inputs are.
  std::vector<float> rates_;
  std::vector<uint64_t> usage_;
  int64_t steps_ = 0;
};

size_t EstimateMemory(const LearnerSetup& setup) {
  const auto square = [](size_t side) { return side * side; };
  const Options& options = setup.options;
  const Layout shape = LayoutFor(Modules(setup.seat), MenuSize(setup));
  const size_t shares = square(2 * Lattice::Reach(options.Real("sharing_sigma")) + 1);
  const size_t units = square(options.Integer("size")) + square(options.Integer("coarse_size"));
  return ValueLearnerMemory(setup) + 8 * shape.modules * shape.width * sizeof(float) +
         units * ((shape.neuron_size() + 2 * shape.width) * sizeof(float) +
                  2 * (shares + 2) * sizeof(Share));
}

// The declared defaults suit a team with a shaped reward. A lone agent's rewards come late.
OptionValues DefaultsForSeat(const SeatSpec& seat) {
  if (!seat.groups.empty()) return {};
  return {{"gamma", "0.98"},          {"lambda", "0.8"},         {"epsilon", "0.03"},
          {"replay_window", "20000"}, {"replay_steps", "20000"}, {"alpha", "0.15"},
          {"coarse_alpha", "0.03"},   {"slopes", "3"},           {"sharing_sigma", "0.5"}};
}

const bool kRegistered = Learners::Add({
    .name = "qsom",
    .help = "Q-learning on self-organising maps with linear consequents, consulted once for each "
            "interchangeable block of the observation. With no such blocks its defaults are those "
            "for a long horizon, which a run's config.yaml shows",
    .options = JoinOptions({
        Lattice::Declare(),
        {IntegerOption("coarse_size", 4, 0, 64,
                       "Neurons along each side of a second lattice, whose values are added"),
         RealOption("alpha", 0.025, 0, 1, "The learning rate of the values"),
         RealOption("coarse_alpha", 0.06, 0, 1, "The same, on the second lattice"),
         RealOption("slopes", 1, 0, 1000,
                    "The learning rate of the slopes on a neuron's own inputs, as a multiple"),
         RealOption("context", 1, 0, 1000, "The same, for the slopes on the other blocks"),
         RealOption("sharing_sigma", 1, 0, 4,
                    "How far along the lattice neighbours share in a winner's correction"),
         IntegerOption("sharing_steps", 20'000, 0, 1'000'000'000'000,
                       "Steps over which their share fades to nothing"),
         SpillOption(0.6), StartingValueOption(0.2)},
        PullSchedule::Declare({{0.6F, 2}, {0.1F, 0.15F}, 1800}),
        ValueLearnerOptions({.gamma = 0.82,
                             .lambda = 0.4,
                             .replay = 16,
                             .replay_window = 1000,
                             .settling_steps = 10'000,
                             .exploration = {.epsilon = 0}}),
    }),
    .seat_defaults = DefaultsForSeat,
    .estimate_memory = EstimateMemory,
    .create =
        [](const LearnerSetup& setup) {
          return CreateValueLearner(setup, [](const RangedSetup& ranged, Random& random) {
            return std::make_unique<Qsom>(ranged, random);
          });
        },
});

}  // namespace
}  // namespace quarry::qsom
