// A plant that never terminates and has no bounds: a tank whose level adds up what flows.
#include "core/environment.h"

namespace quarry::tank {
namespace {

class Tank final : public Environment {
 public:
  explicit Tank(int copies)
      : Environment(
            {.seats = {{.observation = {{"level"}, {"flow"}},
                        .action = {Dimension::Choice("valve", {"drain", "shut", "fill"})}}}}),
        levels_(copies),
        flows_(copies) {}

  void Reset(int copy, Random& random, const StartOptions&, Frame& frame) override {
    levels_[copy] = random.Uniform(35, 65);
    flows_[copy] = 0;
    Observe(copy, frame);
  }

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    for (int copy = copies.begin; copy < copies.end; ++copy) {
      if (!step.live[copy]) continue;
      flows_[copy] += 0.3 * (step.seats[0].action[copy][0] - 1 - flows_[copy]);
      levels_[copy] += flows_[copy] + 0.1 * random[copy].Normal();
      Observe(copy, step.after);
      step.terminated[copy] = 0;
      step.seats[0].native_reward[copy] = 0;
    }
  }

  Scene Draw(int copy) const override { return {}; }

  void Archive(StateArchive archive) override {
    archive.Fixed("levels", levels_);
    archive.Fixed("flows", flows_);
  }

 private:
  void Observe(int copy, Frame& frame) const {
    frame.seats[0].observation[copy][0] = levels_[copy];
    frame.seats[0].observation[copy][1] = flows_[copy];
  }

  std::vector<float> levels_;
  std::vector<float> flows_;
};

const bool kRegistered = Environments::Add({
    .name = "Tank",
    .estimate_memory = [](const Options&, int copies) { return copies * 2 * sizeof(float); },
    .create = [](const Options&, int copies) { return std::make_unique<Tank>(copies); },
});

}  // namespace
}  // namespace quarry::tank
