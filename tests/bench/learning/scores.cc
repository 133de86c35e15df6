#include <algorithm>

#include "absl/strings/str_format.h"
#include "sections.h"

namespace quarry::bench {

void ScoreGroup(const Plan& plan, const std::string& group) {
  absl::PrintF("Median (worst seed) of the greedy score, then the median training score\n%-20s",
               "steps");
  for (const int64_t steps : plan.steps) absl::PrintF(" | %-18d", steps);
  absl::PrintF(" | returns: random, reference\n");
  std::vector<Figures> all(plan.steps.size());
  for (const Task& task : kTasks) {
    if (task.group != group && task.name != group) continue;
    const Scorer scorer(task);
    std::vector<Figures> greedy(plan.steps.size()), training(plan.steps.size());
    for (const uint64_t seed : plan.seeds) {
      const auto session =
          Check(Session::Create(Configure(task.name, seed, kLearner, plan.learner_options)));
      for (size_t i = 0; i < plan.steps.size(); ++i) {
        training[i].push_back(scorer.Of(TrainTo(*session, plan.steps[i])));
        greedy[i].push_back(scorer.Of(*session));
        all[i].push_back(greedy[i].back());
      }
    }
    absl::PrintF("%-20s", task.name);
    for (size_t i = 0; i < plan.steps.size(); ++i) {
      absl::PrintF(" | %-13s %4.2f", Summary(greedy[i]), Median(training[i]));
    }
    absl::PrintF(" | %.1f, %.1f\n", scorer.anchors().random, scorer.anchors().reference);
  }
  absl::PrintF("%-20s", "mean of all runs");
  for (const Figures& scores : all) absl::PrintF(" | %-18.4f", Mean(scores));
  absl::PrintF("\n%-20s", absl::StrFormat("runs under %g", kPassingScore));
  for (const Figures& scores : all) {
    const auto under = std::ranges::count_if(scores, [](double s) { return s < kPassingScore; });
    absl::PrintF(" | %-18s", absl::StrFormat("%d of %d", under, scores.size()));
  }
  absl::PrintF("\n");
}

void ChangeRig(const Plan& plan) {
  constexpr int64_t kSteps = 10'000;
  constexpr double kTarget = 0.95;
  const Task& rig = FindTask("Rig");
  const Scorer as_built(rig, {{"gain_doubles_at", absl::StrCat(kSteps)}});
  const Scorer doubled(rig, {{"gain_doubles_at", "0"}});
  Figures before, at_change, after;
  for (const uint64_t seed : plan.seeds) {
    v1::SessionConfig config = Configure(rig.name, seed, kLearner, plan.learner_options);
    (*config.mutable_env_options())["gain_doubles_at"] = absl::StrCat(kSteps);
    const auto session = Check(Session::Create(config));
    TrainTo(*session, kSteps);
    before.push_back(as_built.Of(*session));
    at_change.push_back(doubled.Of(*session));
    TrainTo(*session, 2 * kSteps);
    after.push_back(doubled.Of(*session));
  }
  const auto print = [&](const char* label, const Figures& scores) {
    absl::PrintF("%-32s %s, %d of %d seeds at %g\n", label, Summary(scores),
                 std::ranges::count_if(scores, [](double score) { return score >= kTarget; }),
                 scores.size(), kTarget);
  };
  print("after 10,000 steps", before);
  print("that map, with the gain doubled", at_change);
  print("10,000 steps after the change", after);
}

}  // namespace quarry::bench
