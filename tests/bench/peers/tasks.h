// Gymnasium's tasks as plain structs, since RLtools is fastest on environments compiled into it.
// It only trains on these: judge.py scores every policy on Quarry's environments.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace peers {

constexpr float kPi = 3.14159265F;

inline float Wrapped(float angle) {
  return angle - 2 * kPi * std::floor((angle + kPi) / (2 * kPi));
}

// In each task, `uniform(low, high)` draws a number and Step returns the reward.
struct MountainCar {
  static constexpr int kObservations = 2, kActions = 3, kStepLimit = 200;
  float x, speed;

  void Reset(auto uniform) { *this = {uniform(-0.6F, -0.4F), 0}; }
  float Step(float action) {
    speed = std::clamp(speed + (action - 1) * 0.001F - std::cos(3 * x) * 0.0025F, -0.07F, 0.07F);
    x = std::clamp(x + speed, -1.2F, 0.6F);
    if (x <= -1.2F) speed = std::max(speed, 0.0F);
    return -1;
  }
  bool Ended() const { return x >= 0.5F && speed >= 0; }
  std::array<float, kObservations> Observe() const { return {x, speed}; }
};

struct CartPole {
  static constexpr int kObservations = 4, kActions = 2, kStepLimit = 500;
  std::array<float, kObservations> state;

  void Reset(auto uniform) {
    for (float& value : state) value = uniform(-0.05F, 0.05F);
  }
  float Step(float action) {
    const auto [x, speed, angle, spin] = state;
    const float sin = std::sin(angle), cos = std::cos(angle);
    const float push = (20 * action - 10 + 0.05F * spin * spin * sin) / 1.1F;
    const float turn = (9.8F * sin - cos * push) / (0.5F * (4.0F / 3 - 0.1F * cos * cos / 1.1F));
    state = {x + 0.02F * speed, speed + 0.02F * (push - 0.05F * turn * cos / 1.1F),
             angle + 0.02F * spin, spin + 0.02F * turn};
    return 1;
  }
  bool Ended() const { return std::abs(state[0]) > 2.4F || std::abs(state[2]) > kPi / 15; }
  std::array<float, kObservations> Observe() const { return state; }
};

struct Acrobot {
  static constexpr int kObservations = 6, kActions = 3, kStepLimit = 500;
  using State = std::array<float, 4>;
  State state;

  static State Rates(const State& at, float torque) {
    const auto [first, second, first_spin, second_spin] = at;
    const float sin = std::sin(second), cos = std::cos(second);
    const float d1 = 3.5F + cos, d2 = 1.25F + 0.5F * cos;
    const float phi2 = 4.9F * std::sin(first + second);
    const float phi1 =
        -(0.5F * second_spin + first_spin) * second_spin * sin + 14.7F * std::sin(first) + phi2;
    const float turn = (torque + d2 / d1 * phi1 - 0.5F * first_spin * first_spin * sin - phi2) /
                       (1.25F - d2 * d2 / d1);
    return {first_spin, second_spin, -(d2 * turn + phi1) / d1, turn};
  }
  static State Moved(State from, const State& rates, float seconds) {
    for (size_t i = 0; i < from.size(); ++i) from[i] += seconds * rates[i];
    return from;
  }

  void Reset(auto uniform) {
    for (float& value : state) value = uniform(-0.1F, 0.1F);
  }
  float Step(float action) {
    constexpr float kTick = 0.2F;
    const float torque = action - 1;
    const State a = Rates(state, torque), b = Rates(Moved(state, a, kTick / 2), torque);
    const State c = Rates(Moved(state, b, kTick / 2), torque);
    const State d = Rates(Moved(state, c, kTick), torque);
    const State next =
        Moved(Moved(Moved(Moved(state, a, kTick / 6), b, kTick / 3), c, kTick / 3), d, kTick / 6);
    state = {Wrapped(next[0]), Wrapped(next[1]), std::clamp(next[2], -4 * kPi, 4 * kPi),
             std::clamp(next[3], -9 * kPi, 9 * kPi)};
    return Ended() ? 0 : -1;
  }
  bool Ended() const { return -std::cos(state[0]) - std::cos(state[0] + state[1]) > 1; }
  std::array<float, kObservations> Observe() const {
    const auto [first, second, first_spin, second_spin] = state;
    return {std::cos(first),  std::sin(first), std::cos(second),
            std::sin(second), first_spin,      second_spin};
  }
};

// RLtools brings this one. Its action is a torque, not a choice.
struct Pendulum {
  static constexpr int kObservations = 3, kActions = 0, kStepLimit = 200;
  static constexpr float kMostTorque = 2;
};

}  // namespace peers
