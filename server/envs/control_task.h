// The part that the one-seat tasks with a few real state variables have in common.
#pragma once

#include <array>
#include <numbers>
#include <vector>

#include "core/environment.h"

namespace quarry {

inline constexpr double kPi = std::numbers::pi;

// 1/0!, 1/1!, ...
template <int kCount>
constexpr std::array<double, kCount> InverseFactorials() {
  std::array<double, kCount> inverses{};
  double factorial = 1;
  for (int n = 0; n < kCount; factorial *= ++n) inverses[n] = 1 / factorial;
  return inverses;
}

// What a kernel reads and writes, each indexed by copy.
struct ControlBuffers {
  // Variable v of copy c is state[v * stride + c].
  double* state;
  ptrdiff_t stride;
  const float* action;
  const uint8_t* live;
  float* observation;
  float* info;
  float* reward;
  uint8_t* terminated;
  uint8_t* verdict;
};

// Gymnasium's reset options "low" and "high".
struct StartInterval {
  double low;
  double high;

  // This interval with the ends that the options replace.
  StartInterval With(const StartOptions& options) const;
  absl::Status CheckWithin(StartInterval allowed) const;
  double Draw(Random& random) const { return random.Uniform(low, high); }
};

class ControlTask : public Environment {
 public:
  static constexpr int kMaxVariables = 4;
  using Variables = std::array<double, kMaxVariables>;

  static size_t EstimateMemory(const Options& options, int copies);
  template <typename Task>
  static absl::StatusOr<std::unique_ptr<Environment>> Create(const Options& options, int copies) {
    return std::make_unique<Task>(options, copies);
  }

  void Reset(int copy, Random& random, const StartOptions& options, Frame& frame) final;
  bool Place(int copy, std::span<const float> observation, Frame& frame) final;
  void Archive(StateArchive archive) final;

 protected:
  ControlTask(EnvironmentSpec spec, int copies, int variables);

  virtual Variables Start(int copy, Random& random, const StartOptions& options) const = 0;
  // Unless these two are overridden, the observation is the state.
  virtual void Observe(const Variables& state, std::span<float> observation) const;
  virtual Variables Infer(std::span<const float> observation) const;
  // The value of the one info column, for a task that has one.
  virtual double Info(const Variables& state) const { return 0; }

  Variables StateOf(int copy) const;
  ControlBuffers Buffers(StepRecord& step);

 private:
  void Put(int copy, const Variables& state, Frame& frame);

  int variables_;
  ptrdiff_t stride_;
  std::vector<double> state_;
};

// A real dimension from -limit to limit.
Dimension Symmetric(std::string name, std::string unit, double limit);

}  // namespace quarry
