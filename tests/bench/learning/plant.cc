#include "plant.h"

#include <algorithm>

namespace quarry::bench {
namespace {

constexpr int64_t kNever = 1'000'000'000;

class Controller final : public Policy {
 public:
  Controller(const Plant& plant, bool doubled)
      : control_(plant.control), gains_(doubled ? plant.gains_when_doubled : plant.gains) {}

  void Act(const Situation& situation, Random&, std::span<float> action) const override {
    action[0] = static_cast<float>(control_(situation.observation, gains_));
  }

 private:
  int (*control_)(Observation, Gains);
  std::vector<double> gains_;
};

class PlantEnvironment final : public Environment {
 public:
  PlantEnvironment(const Plant& plant, int64_t doubles_at, int copies)
      : Environment(Describe(plant)),
        plant_(plant),
        doubles_at_(doubles_at),
        states_(copies),
        steps_(copies) {}

  void Reset(int copy, Random& random, const StartOptions&, Frame& frame) override {
    states_[copy] = plant_.start(random);
    Show(copy, random, frame.seats[0]);
  }

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    SeatStep& seat = step.seats[0];
    for (int copy = copies.begin; copy < copies.end; ++copy) {
      if (step.live[copy] == 0) continue;
      const double gain = steps_[copy]++ >= doubles_at_ ? 2 : 1;
      const Outcome outcome =
          plant_.step(states_[copy], static_cast<int>(seat.action[copy][0]), gain, random[copy]);
      seat.native_reward[copy] = static_cast<float>(outcome.reward);
      step.terminated[copy] = outcome.terminated;
      Show(copy, random[copy], step.after.seats[0]);
    }
  }

  Scene Draw(int) const override { return {}; }

  void Archive(StateArchive archive) override {
    archive.Fixed("steps", steps_);
    for (size_t copy = 0; copy < states_.size(); ++copy) {
      archive.Fixed(absl::StrCat(copy), states_[copy]);
    }
  }

  absl::StatusOr<std::shared_ptr<const Policy>> Script(absl::string_view, int) const override {
    return std::make_shared<Controller>(plant_, doubles_at_ == 0);
  }

 private:
  static EnvironmentSpec Describe(const Plant& plant) {
    SeatSpec seat{.action = {{"action", "", 0, plant.actions - 1.0f, true}},
                  .masked = plant.allows != nullptr};
    for (int i = 0; i < plant.sensors; ++i) seat.observation.push_back({absl::StrCat("x", i)});
    return {.seats = {seat}, .step_limit = plant.step_limit};
  }

  void Show(int copy, Random& random, SeatFrame& frame) const {
    std::ranges::copy(plant_.sense(states_[copy], random), frame.observation[copy].begin());
    for (int action = 0; action < frame.mask.width(); ++action) {
      frame.mask[copy][action] = plant_.allows(states_[copy], action);
    }
  }

  Plant plant_;
  int64_t doubles_at_;
  std::vector<Variables> states_;
  std::vector<int64_t> steps_;
};

}  // namespace

bool AddPlant(const Plant& plant) {
  EnvironmentDescriptor descriptor{
      .name = plant.name,
      .options = {IntegerOption("gain_doubles_at", kNever, 0, kNever, "")},
      .estimate_memory = [](const Options&, int copies) { return copies * sizeof(Variables); },
      .create =
          [plant](const Options& options, int copies) {
            return std::make_unique<PlantEnvironment>(plant, options.Integer("gain_doubles_at"),
                                                      copies);
          }};
  if (plant.control != nullptr) descriptor.scripts = {{kReferenceScript}};
  return Environments::Add(descriptor);
}

}  // namespace quarry::bench
