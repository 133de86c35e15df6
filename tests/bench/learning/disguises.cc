// The classic tasks behind poor sensors or another reward.
#include <algorithm>

#include "core/environment.h"

namespace quarry::bench {
namespace {

struct Disguise {
  std::string name;
  std::string base;
  // The standard deviation of each sensor's noise, or none.
  std::vector<double> noise;
  // Adds two inputs that are drawn afresh at each step.
  bool distracted = false;
  float (*reward)(float native, bool terminated) = [](float native, bool) { return native; };
};

class Disguised final : public Environment {
 public:
  Disguised(Disguise disguise, std::unique_ptr<Environment> base, int copies)
      : Environment(Describe(disguise, base->spec())),
        disguise_(std::move(disguise)),
        base_(std::move(base)),
        inner_(base_->spec(), copies) {}

  void Reset(int copy, Random& random, const StartOptions& options, Frame& frame) override {
    base_->Reset(copy, random, options, inner_.after);
    Show(copy, random, frame);
  }

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    for (int copy = copies.begin; copy < copies.end; ++copy) {
      inner_.live[copy] = step.live[copy];
      inner_.seats[0].action[copy][0] = step.seats[0].action[copy][0];
    }
    base_->Step(copies, random, inner_);
    for (int copy = copies.begin; copy < copies.end; ++copy) {
      if (step.live[copy] == 0) continue;
      step.terminated[copy] = inner_.terminated[copy];
      step.seats[0].native_reward[copy] =
          disguise_.reward(inner_.seats[0].native_reward[copy], inner_.terminated[copy] != 0);
      Show(copy, random[copy], step.after);
    }
  }

  Scene Draw(int copy) const override { return base_->Draw(copy); }
  void Archive(StateArchive archive) override { base_->Archive(archive); }

 private:
  static EnvironmentSpec Describe(const Disguise& disguise, const EnvironmentSpec& base) {
    SeatSpec seat = base.seats[0];
    if (disguise.distracted) {
      seat.observation.insert(seat.observation.end(), {{"gaussian"}, {"uniform"}});
    }
    return {.seats = {seat}, .step_limit = base.step_limit};
  }

  void Show(int copy, Random& random, Frame& frame) const {
    const std::span<float> shown = frame.seats[0].observation[copy];
    std::ranges::copy(inner_.after.seats[0].observation[copy], shown.begin());
    for (size_t i = 0; i < disguise_.noise.size(); ++i) {
      shown[i] += disguise_.noise[i] * random.Normal();
    }
    if (!disguise_.distracted) return;
    shown[shown.size() - 2] = random.Normal();
    shown[shown.size() - 1] = random.Uniform(0, 100);
  }

  Disguise disguise_;
  std::unique_ptr<Environment> base_;
  StepRecord inner_;
};

bool AddDisguise(const Disguise& disguise) {
  return Environments::Add({
      .name = disguise.name,
      .estimate_memory = [](const Options&, int copies) { return size_t{256} * copies; },
      .create = [disguise](const Options&,
                           int copies) -> absl::StatusOr<std::unique_ptr<Environment>> {
        QUARRY_ASSIGN_OR_RETURN(const auto* descriptor, Environments::Find(disguise.base));
        QUARRY_ASSIGN_OR_RETURN(const Options defaults, Options::Parse(descriptor->options, {}));
        QUARRY_ASSIGN_OR_RETURN(auto base, descriptor->create(defaults, copies));
        return std::make_unique<Disguised>(disguise, std::move(base), copies);
      },
  });
}

const bool kRegistered[] = {
    AddDisguise({"NoisyMountainCar", "MountainCar-v0", {0.018, 0.0014}}),
    AddDisguise({"NoisyCartPole", "CartPole-v1", {0.048, 0.06, 0.0042, 0.07}}),
    AddDisguise({.name = "DistractedCartPole", .base = "CartPole-v1", .distracted = true}),
    AddDisguise({.name = "SparseMountainCar",
                 .base = "MountainCar-v0",
                 .reward = [](float, bool arrived) { return arrived ? 1.0f : 0.0f; }}),
    AddDisguise({.name = "SparseCartPole",
                 .base = "CartPole-v1",
                 .reward = [](float, bool fell) { return fell ? -1.0f : 0.0f; }}),
    AddDisguise({.name = "RescaledPendulum",
                 .base = "Pendulum-v1",
                 .reward = [](float native, bool) { return 100 * native + 2000; }}),
};

}  // namespace
}  // namespace quarry::bench
