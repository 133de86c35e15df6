#include <algorithm>
#include <functional>
#include <iostream>
#include <optional>

#include "goals/trial.h"

namespace quarry::trial {
namespace {

constexpr int kSteps = 30'000;
constexpr int kTestEpisodes = 20;

using Error = std::function<double(std::span<const float> observation)>;

struct Task {
  std::string env;
  std::string goal;
  // Averaged over the second half of each greedy episode.
  std::string error_name;
  Error error;
  double most_error = 0;
  std::optional<double> least_success;
};

Error Offset(int dimension, double target) {
  return
      [=](std::span<const float> observation) { return std::abs(observation[dimension] - target); };
}

std::vector<Task> SetPoints() {
  std::vector<Task> tasks;
  for (const int place : {-1, 0, 1}) {
    tasks.push_back({"CartPole-v1", absl::StrCat("angle is near zero and position is near ", place),
                     "position error", Offset(0, place), 0.15, 0.97});
  }
  return tasks;
}

// These and their thresholds were committed before they were first run.
std::vector<Task> Others() {
  return {
      {"Pendulum-v1", "angle is near zero", "angle error",
       [](auto seen) { return std::abs(std::atan2(seen[1], seen[0])); }, 0.15},
      {"Pendulum-v1", "angular_velocity is high", "shortfall from 8 rad/s", Offset(2, 8), 2},
      {"PuddleWorld-v0", "x is near 0.8 and y is near 0.2", "distance",
       [](auto seen) { return std::hypot(seen[0] - 0.8, seen[1] - 0.2); }, 0.08},
      {"MountainCar-v0", "position is near -0.42", "position error", Offset(0, -0.42), 0.04},
      {.env = "Acrobot-v1", .goal = "height is very high", .least_success = 0.95},
      {.env = "MountainCar-v0", .goal = "position is very high", .least_success = 0.95},
  };
}

void Play(const Session& trained, const Error& error, Figures& errors, Figures& successes) {
  v1::EvaluationConfig config;
  config.set_episodes(kTestEpisodes);
  const auto evaluation = Must(Evaluation::Create(trained, config));
  std::vector<std::vector<double>> episodes(kTestEpisodes);
  while (!evaluation->done()) {
    Must(evaluation->Step());
    const StepRecord& step = evaluation->session().record();
    for (int copy = 0; copy < kTestEpisodes; ++copy) {
      if (step.live[copy])
        episodes[copy].push_back(error ? error(step.after.seats[0].observation[copy]) : 0);
    }
  }
  Figures over_episodes;
  for (const std::vector<double>& episode : episodes) {
    Figures settled;
    for (size_t step = episode.size() / 2; step < episode.size(); ++step)
      settled.Add(episode[step]);
    over_episodes.Add(settled.mean());
  }
  errors.Add(over_episodes.mean());
  successes.Add(evaluation->score().success_rate());
}

void RunTasks(const std::vector<Task>& tasks, int first_seed, int seeds) {
  for (const Task& task : tasks) {
    Figures errors, successes;
    for (int seed = first_seed; seed < first_seed + seeds; ++seed) {
      const auto training =
          Recipe{.env = task.env, .learner = "fuzzy-qmap", .goal = task.goal}.Start(seed);
      Train(*training, kSteps);
      Play(training->session(), task.error, errors, successes);
    }
    absl::PrintF("%s, \"%s\"\n", task.env, task.goal);
    if (task.error) {
      ReportTarget(
          absl::StrCat("  ", task.error_name, " ", errors.Text(3), ", at most ", task.most_error),
          errors.mean(), errors.mean() <= task.most_error);
    }
    if (task.least_success) {
      ReportTarget(
          absl::StrCat("  success ", successes.Text(3), ", at least ", *task.least_success),
          successes.mean(), successes.mean() >= *task.least_success);
    }
  }
}

// A learner that kept seeking new extremes would stray further in each part of one endless episode.
void RunTank(int first_seed, int seeds) {
  constexpr int kParts = 3;
  const Error error = Offset(0, 50);
  for (const char* goal :
       {"level is near 50 within 5", "var level = obs.level in 0 .. 100; level is medium"}) {
    std::vector<Figures> farthest(kParts);
    Figures errors, successes;
    int widening = 0;
    for (int seed = first_seed; seed < first_seed + seeds; ++seed) {
      const auto training =
          Recipe{.env = "Tank", .learner = "fuzzy-qmap", .goal = goal}.Start(seed);
      Session& session = training->session();
      std::vector<double> reach(kParts);
      for (int step = 0; step < kSteps; ++step) {
        Must(session.Step());
        double& part = reach[step * kParts / kSteps];
        part = std::max(part, error(session.frame().seats[0].observation[0]));
      }
      for (int part = 0; part < kParts; ++part) farthest[part].Add(reach[part]);
      widening += reach.back() > reach.front();
      Play(session, error, errors, successes);
    }
    absl::PrintF("Tank, \"%s\"\n  farthest from 50 in each third of training: %s, %s, %s\n", goal,
                 farthest[0].Text(1), farthest[1].Text(1), farthest[2].Text(1));
    ReportTarget("  seeds that strayed further in the last third than in the first, none", widening,
                 widening == 0);
    ReportTarget("  greedy level error " + errors.Text(2) + ", at most 1", errors.mean(),
                 errors.mean() <= 1);
  }
}

}  // namespace
}  // namespace quarry::trial

int main(int argc, char** argv) try {
  using namespace quarry::trial;
  const std::string only = argc > 1 ? argv[1] : "";
  const int seeds = argc > 2 ? std::stoi(argv[2]) : 20;
  const int first_seed = argc > 3 ? std::stoi(argv[3]) : 1000;
  if (only.empty() || only == "set-points") RunTasks(SetPoints(), first_seed, seeds);
  if (only.empty() || only == "others") RunTasks(Others(), first_seed, seeds);
  if (only.empty() || only == "tank") RunTank(first_seed, seeds);
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
