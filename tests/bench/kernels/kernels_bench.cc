// The vector kernels against scalar code that does the same work.
#include <hwy/targets.h>

#include <cmath>
#include <cstring>
#include <numbers>

#include "bench/paired.h"
#include "core/environment.h"
#include "core/learner.h"
#include "learners/qsom/qsom_kernels.h"

namespace quarry::bench {
namespace {

// Act and Observe of `fuzzy-qmap-paper`, on a run of random observations with three actions.
class MapSteps {
 public:
  MapSteps(int clusters, int dimensions) : observations_(kSteps, dimensions) {
    const LearnerDescriptor& descriptor = **Learners::Find("fuzzy-qmap-paper");
    SeatSpec seat{.action = {Dimension::Choice("action", {"a", "b", "c"})}};
    for (int i = 0; i < dimensions; ++i) seat.observation.push_back({absl::StrCat(i), "", 0, 1});
    const Options options =
        *Options::Parse(descriptor.options, {{"clusters", absl::StrCat(clusters)}});
    learner_ = *descriptor.create({seat, options, Random(1)});
    learner_->SetCopies(1);
    for (float& value : observations_.all()) value = static_cast<float>(random_.Uniform());
  }

  double operator()() {
    for (int step = 0; step < kSteps; ++step) {
      float action[1];
      learner_->Act(0, {observations_[step]}, random_, action);
      learner_->Observe(0, {.before = {observations_[step]},
                            .action = action,
                            .reward = -1,
                            .after = {observations_[(step + 1) % kSteps]}});
    }
    return kSteps;
  }

 private:
  static constexpr int kSteps = 256;

  Random random_;
  Table<float> observations_;
  std::unique_ptr<Learner> learner_;
};

// The winners of qsom's three modules, among random neurons.
class SomSearches {
 public:
  SomSearches(int neurons, int dimensions) : neurons_(dimensions), points_(kPoints, dimensions) {
    Random random;
    for (float& value : points_.all()) value = static_cast<float>(random.Uniform());
    neurons_.Grow(neurons);
    for (int unit = 0; unit < neurons; ++unit) {
      for (int i = 0; i < dimensions; ++i)
        neurons_.at(unit, i) = static_cast<float>(random.Uniform());
    }
  }

  double operator()() {
    std::array<int32_t, kModules> winners;
    for (int first = 0; first < kPoints; first += kModules) {
      qsom::FindWinners(neurons_, points_[first].data(), kModules, points_.width(), 0,
                        winners.data());
    }
    return kPoints;
  }

 private:
  static constexpr int kModules = 3, kPoints = 16 * kModules;

  Centres neurons_;
  Table<float> points_;
};

template <typename Work>
void CompareWithScalar(const std::string& what, int units, int dimensions, double target) {
  Work work(units, dimensions);
  const auto rate_on = [&](int64_t instruction_set) {
    hwy::SetSupportedTargetsForTest(instruction_set);
    const double rate = Rate(std::ref(work), 0.02);
    hwy::SetSupportedTargetsForTest(0);
    return rate;
  };
  const int64_t scalar = hwy::SupportedAndGeneratedTargets().back();
  Compare(
      absl::StrCat(what, ", ", units, " units, ", dimensions, " dimensions / scalar target"),
      [&] { return rate_on(0); }, [&] { return rate_on(scalar); }, target);
}

// Both ways to step carts take the same random pushes, write the same outputs, and restart each
// cart whose pole falls.
class Carts {
 public:
  Carts() {
    const EnvironmentDescriptor& descriptor = **Environments::Find("CartPole-v1");
    environment_ = *descriptor.create(*Options::Parse(descriptor.options, {}), kCopies);
    record_ = StepRecord(environment_->spec(), kCopies);
    record_.live.Fill(1);
    for (float& push : pushes_.all()) push = static_cast<float>(random_[0].Below(2));
  }

  double StepWithKernel() {
    for (int round = 0; round < kRounds; ++round) {
      std::ranges::copy(pushes_[round], record_.seats[0].action.data());
      environment_->Step({0, kCopies}, random_, record_);
      const uint8_t* first = record_.terminated.data();
      for (int copy = 0; const void* fallen = std::memchr(first + copy, 1, kCopies - copy);
           ++copy) {
        copy = static_cast<int>(static_cast<const uint8_t*>(fallen) - first);
        environment_->Reset(copy, random_[copy], start_, record_.before);
      }
    }
    return kRounds * kCopies;
  }

  double StepWithLibm() {
    for (int round = 0; round < kRounds; ++round) {
      for (int copy = 0; copy < kCopies; ++copy) StepOne(copy, pushes_[round][copy]);
    }
    return kRounds * kCopies;
  }

 private:
  static constexpr int kCopies = 1024, kRounds = 64;

  void StepOne(int copy, float push) {
    auto& [position, velocity, angle, spin] = states_[copy];
    const double sin = std::sin(angle), cos = std::cos(angle);
    const double force = (20 * push - 10 + 0.05 * spin * spin * sin) / 1.1;
    const double spin_rate = (9.8 * sin - cos * force) / (0.5 * (4.0 / 3 - 0.1 * cos * cos / 1.1));
    position += 0.02 * velocity;
    velocity += 0.02 * (force - 0.05 * spin_rate * cos / 1.1);
    angle += 0.02 * spin;
    spin += 0.02 * spin_rate;
    const bool fell = std::abs(position) > 2.4 || std::abs(angle) > std::numbers::pi / 15;
    std::ranges::copy(states_[copy], record_.after.seats[0].observation[copy].begin());
    record_.seats[0].native_reward[copy] = 1;
    record_.terminated[copy] = fell;
    if (!fell) return;
    for (double& variable : states_[copy]) variable = random_[copy].Uniform(-0.05, 0.05);
    std::ranges::copy(states_[copy], record_.before.seats[0].observation[copy].begin());
  }

  std::unique_ptr<Environment> environment_;
  StepRecord record_;
  StartOptions start_;
  Table<float> pushes_{kRounds, kCopies};
  std::vector<Random> random_{kCopies, Random(1)};
  std::vector<std::array<double, 4>> states_{kCopies};
};

void Run() {
  const int64_t best = hwy::SupportedAndGeneratedTargets().front();
  const bool wide = best <= HWY_AVX3;
  std::printf("Instruction set: %s\n", hwy::TargetName(best));
  const double map_target = wide ? 8 : 5;
  CompareWithScalar<MapSteps>("map step", 301, 2, map_target);
  Carts carts;
  Compare(
      "CartPole, 1,024 copies / libm loop",
      [&] { return Rate([&] { return carts.StepWithKernel(); }); },
      [&] { return Rate([&] { return carts.StepWithLibm(); }); }, wide ? 5 : 3);
  for (const int units : {256, 1024, 4096}) {
    for (const int dimensions : {2, 8, 32}) {
      CompareWithScalar<MapSteps>("map step", units, dimensions, map_target);
      CompareWithScalar<SomSearches>("SOM search", units, dimensions, map_target);
    }
  }
}

}  // namespace
}  // namespace quarry::bench

int main() { quarry::bench::Run(); }
