#include "absl/strings/str_format.h"
#include "sections.h"

namespace quarry::bench {
namespace {

constexpr int64_t kShortRun = 1000;

double ScoreWithCopies(const Plan& plan, const Task& task, uint64_t seed, int copies,
                       int64_t steps) {
  v1::SessionConfig config = Configure(task.name, seed, kLearner, plan.learner_options);
  config.set_copies(copies);
  const auto session = Check(Session::Create(config));
  TrainTo(*session, steps);
  return Scorer(task).Of(*session);
}

// The pupil first sees the teacher's first 3,000 steps.
double ScoreWhenTaught(const Plan& plan, const Task& task, uint64_t seed) {
  const auto teacher = Check(Session::Create(Configure(task.name, ~seed / 2, kLearner)));
  const auto pupil =
      Check(Session::Create(Configure(task.name, seed, kLearner, plan.learner_options)));
  while (teacher->steps() < 3000) {
    Check(teacher->Step());
    pupil->learner(0)->Observe(0, teacher->record().At(0, 0));
    pupil->learner(0)->Plan();
  }
  pupil->learner(0)->Abandon(0);
  TrainTo(*pupil, kShortRun);
  return Scorer(task).Of(*pupil);
}

}  // namespace

void TryAids(const Plan& plan) {
  const auto over_seeds = [&plan](const auto& score) {
    Figures scores;
    for (const uint64_t seed : plan.seeds) scores.push_back(score(seed));
    return Summary(scores);
  };
  absl::PrintF("Median (worst seed) of the greedy score\n%-15s", "");
  const std::vector<std::pair<int, int64_t>> batches = {
      {1, kShortRun}, {8, 8 * kShortRun}, {1, 8 * kShortRun}, {64, 64 * kShortRun}};
  for (const auto& [copies, steps] : batches) {
    absl::PrintF(" | %-12s", absl::StrFormat("%d x %d", copies, steps / copies));
  }
  absl::PrintF(" | taught, then 1 x %d\n", kShortRun);
  for (const std::string name : {"MountainCar-v0", "CartPole-v1", "Pendulum-v1", "Heater"}) {
    const Task& task = FindTask(name);
    absl::PrintF("%-15s", name);
    for (const std::pair<int, int64_t>& batch : batches) {
      absl::PrintF(" | %-12s", over_seeds([&](uint64_t seed) {
                     return ScoreWithCopies(plan, task, seed, batch.first, batch.second);
                   }));
    }
    absl::PrintF(" | %s\n",
                 over_seeds([&](uint64_t seed) { return ScoreWhenTaught(plan, task, seed); }));
  }

  for (const std::string name : {"GuardedHeater", "Heater"}) {
    Task task = FindTask("Heater");
    task.name = name;
    absl::PrintF("%-15s | %s after %d steps\n", name, over_seeds([&](uint64_t seed) {
                   return ScoreWithCopies(plan, task, seed, 1, 2 * kShortRun);
                 }),
                 2 * kShortRun);
  }
}

}  // namespace quarry::bench
