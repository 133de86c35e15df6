// What the benchmark runs, and how it scores: 0 for random play, 1 for the reference.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace quarry::bench {

// A task with no return of its own to beat is passed at this score.
inline constexpr double kPassingScore = 0.9;

struct Anchors {
  double random;
  double reference;
};

struct Task {
  std::string name;
  std::string group;
  // Unset, they are measured: the reference is the plant's tuned controller.
  std::optional<Anchors> anchors;
  // A disguised reward is scored as its base task's.
  double (*base_return)(double mean_return, double mean_length) = [](double mean_return, double) {
    return mean_return;
  };
};

// The references are the best returns known, most of them from value iteration on the true state.
inline constexpr Anchors kCar{-200, -98.4}, kPole{24, 500}, kPendulum{-1218, -137.5};

inline const std::vector<Task> kTasks = {
    {"MountainCar-v0", "suite", kCar},
    {"CartPole-v1", "suite", kPole},
    {"Acrobot-v1", "suite", Anchors{-500, -78.6}},
    {"Pendulum-v1", "suite", kPendulum},
    {"PuddleWorld-v0", "suite", Anchors{-804, -21.6}},
    {"NoisyMountainCar", "suite", kCar},
    {"NoisyCartPole", "suite", kPole},
    {"SparseMountainCar", "suite", kCar, [](double, double length) { return -length; }},
    {"SparseCartPole", "suite", kPole, [](double, double length) { return length; }},
    {"RescaledPendulum", "suite", kPendulum,
     [](double total, double length) { return (total - 2000 * length) / 100; }},
    {"DistractedCartPole", "suite", kPole},
    {"Heater", "suite", Anchors{-1142, -102.2}},

    // Doing nothing scores 0, and Gymnasium's threshold of 90 is the passing score.
    {"MountainCarContinuous-v0", "new", Anchors{0, 100}},
    {"Tank", "new"},
    {"BallAndBeam", "new"},
    {"Crane", "new"},
    {"Battery", "new"},
    {"Docking", "new"},
    {"Levitator", "new"},

    // No default may be chosen by looking at these three.
    {"Convoy", "held-out"},
    {"Junction", "held-out"},
    {"Rover", "held-out"},

    {"Rig", "rig"},
};

inline const Task& FindTask(const std::string& name) {
  return *std::ranges::find(kTasks, name, &Task::name);
}

}  // namespace quarry::bench
