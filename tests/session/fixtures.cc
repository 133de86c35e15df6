#include "session/fixtures.h"

#include "learners/choice.h"

namespace quarry::fixtures {
namespace {

EnvironmentSpec RelaySpec() {
  SeatSpec seat{.observation = {{.name = "total", .low = 0, .high = 20}, {.name = "last"}},
                .action = {Dimension::Choice("add", {"none", "one", "two"})},
                .masked = true,
                .default_action = {0}};
  EnvironmentSpec spec{.seats = {seat, seat},
                       .info = {{.name = "luck"}},
                       .step_limit = 6,
                       .verdict_at_step_limit = Verdict::kFailure,
                       .solved_success_rate = 0.5};
  spec.seats[0].name = "left";
  spec.seats[1].name = "right";
  return spec;
}

class Relay final : public Environment {
 public:
  explicit Relay(int copies) : Environment(RelaySpec()), totals_(copies) {}

  void Reset(int copy, Random& random, const StartOptions& options, Frame& frame) override {
    totals_[copy] = options.Get("total", random.Below(2));
    frame.info[copy][0] = 0;
    for (SeatFrame& seat : frame.seats) Show(copy, -1, seat);
  }

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    for (int copy = copies.begin; copy < copies.end; ++copy) {
      if (!step.live[copy]) continue;
      totals_[copy] += step.after.info[copy][0] = random[copy].Chance(0.2);
      for (SeatStep& seat : step.seats)
        totals_[copy] += seat.native_reward[copy] = seat.action[copy][0];
      step.terminated[copy] = totals_[copy] >= 9;
      for (int seat = 0; seat < 2; ++seat) {
        Show(copy, step.seats[seat].action[copy][0], step.after.seats[seat]);
        if (step.terminated[copy]) step.seats[seat].verdict[copy] = Verdict::kSuccess;
      }
    }
  }

  Scene Draw(int copy) const override { return {.high = {totals_[copy], 1}}; }
  void Archive(StateArchive archive) override { archive.Fixed("totals", totals_); }

 private:
  void Show(int copy, float last, SeatFrame& seat) const {
    seat.observation[copy][0] = totals_[copy];
    seat.observation[copy][1] = last;
    for (int action = 0; action < 3; ++action) seat.mask[copy][action] = action != last;
  }

  std::vector<float> totals_;
};

class HighestAllowed final : public Policy {
 public:
  void Act(const Situation& situation, Random&, std::span<float> action) const override {
    action[0] = BestAction(std::array{0.0f, 1.0f, 2.0f}, situation.mask);
  }
};

class Witness final : public Learner {
 public:
  explicit Witness(bool diverges) : diverges_(diverges) {}

  void SetCopies(int copies) override {}
  void Abandon(int copy) override { ++abandoned_; }

  void Act(int copy, const Situation& situation, Random& random, std::span<float> action) override {
    action[0] = RandomAction(3, situation.mask, random);
  }

  void Observe(int copy, const Transition& seen) override {
    ++observed_;
    for (const auto& values : {seen.before.observation, seen.action, seen.after.observation})
      Fold(values);
    Fold(seen.before.mask);
    Fold(seen.after.mask);
    Fold(std::array<float, 6>{1.0f * copy, seen.reward, 1.0f * seen.substituted,
                              1.0f * seen.terminated, 1.0f * seen.truncated,
                              1.0f * static_cast<int>(seen.verdict)});
    if (diverges_) weight_ = kUnbounded;
  }

  std::shared_ptr<const Policy> Freeze() const override {
    return std::make_shared<HighestAllowed>();
  }

  void Archive(StateArchive archive) override {
    archive.Value("told", told_);
    archive.Value("observed", observed_);
    archive.Value("abandoned", abandoned_);
    archive.Value("weight", weight_);
  }

 private:
  template <typename Values>
  void Fold(const Values& values) {
    for (const float value : values) told_ = told_ * 1'000'003 + std::bit_cast<uint32_t>(value);
  }

  bool diverges_;
  uint64_t told_ = 0;
  int64_t observed_ = 0;
  int64_t abandoned_ = 0;
  float weight_ = 0;
};

const bool kRelayRegistered = Environments::Add({
    .name = "Relay-v0",
    .estimate_memory = [](const Options&, int copies) { return copies * sizeof(float); },
    .create = [](const Options&, int copies) { return std::make_unique<Relay>(copies); },
});

const bool kWitnessRegistered = Learners::Add({
    .name = "witness",
    .options = {FlagOption("diverges", false, "")},
    .estimate_memory = [](const LearnerSetup&) { return sizeof(Witness); },
    .create =
        [](const LearnerSetup& setup) {
          return std::make_unique<Witness>(setup.options.Flag("diverges"));
        },
});

}  // namespace
}  // namespace quarry::fixtures
