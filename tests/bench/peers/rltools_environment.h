// A task of tasks.h as an RLtools environment. Pendulum is RLtools' own.
#pragma once

#include <rl_tools/rl/environments/pendulum/operations_generic.h>

#include <type_traits>

#include "tasks.h"

namespace peers {

// RLtools has only continuous actions, from -1 to 1. Each choice takes an equal part of that range.
template <typename Task>
float ActionOf(float output) {
  if constexpr (Task::kActions == 0) {
    return Task::kMostTorque * std::clamp(output, -1.0F, 1.0F);
  } else {
    return std::clamp(std::floor((output + 1) / 2 * Task::kActions), 0.0F, Task::kActions - 1.0F);
  }
}

template <typename Task, typename Index>
struct Adapted : rl_tools::rl::environments::Environment<float, Index> {
  using T = float;
  using TI = Index;
  struct State {
    Task task;
    float reward;
  };
  struct Parameters {};
  struct Observation {
    static constexpr Index DIM = Task::kObservations;
  };
  using ObservationPrivileged = Observation;
  static constexpr Index ACTION_DIM = 1, EPISODE_STEP_LIMIT = Task::kStepLimit;
};

template <typename Task, typename Index>
using ForRlTools =
    std::conditional_t<std::is_same_v<Task, Pendulum>,
                       rl_tools::rl::environments::Pendulum<
                           rl_tools::rl::environments::pendulum::Specification<float, Index>>,
                       Adapted<Task, Index>>;

// RLtools calls these, and finds them by their arguments.
template <typename... Of>
void malloc(auto&, Adapted<Of...>&) {}
template <typename... Of>
void init(auto&, Adapted<Of...>&) {}
template <typename... Of>
void initial_parameters(auto&, const Adapted<Of...>&, auto&) {}
template <typename... Of>
void sample_initial_parameters(auto&, const Adapted<Of...>&, auto&, auto&) {}

template <typename... Of>
void sample_initial_state(auto& device, const Adapted<Of...>&, auto&, auto& state, auto& rng) {
  state.task.Reset([&](float low, float high) {
    return rl_tools::random::uniform_real_distribution(device.random, low, high, rng);
  });
}

template <typename Task, typename Index>
void step(auto&, const Adapted<Task, Index>&, auto&, const auto& state, const auto& action,
          auto& next, auto&) {
  next = state;
  next.reward = next.task.Step(ActionOf<Task>(rl_tools::get(action, 0, 0)));
}

template <typename... Of>
float reward(auto&, const Adapted<Of...>&, auto&, const auto&, const auto&, const auto& next,
             auto&) {
  return next.reward;
}

template <typename... Of>
bool terminated(auto&, const Adapted<Of...>&, auto&, const auto& state, auto&) {
  return state.task.Ended();
}

template <typename... Of>
void observe(auto&, const Adapted<Of...>&, const auto&, const auto& state, const auto&, auto& row,
             auto&) {
  const auto values = state.task.Observe();
  for (size_t i = 0; i < values.size(); ++i) rl_tools::set(row, 0, i, values[i]);
}

}  // namespace peers
