#include <cmath>
#include <limits>

#include "absl/strings/str_format.h"
#include "sections.h"
#include "session/training.h"

namespace quarry::bench {
namespace {

constexpr int64_t kMostSteps = 40'000;

struct Race {
  std::string env;
  // Settings that searches on this task found best for a sustained solve.
  std::vector<OptionValues> cmac;
};

OptionValues Cmac(int tilings, int tiles, double alpha, double lambda, double epsilon, double gamma,
                  double initial_value, const std::string& ranges = "") {
  return {{"tilings", absl::StrCat(tilings)},
          {"tiles", absl::StrCat(tiles)},
          {"alpha", absl::StrCat(alpha)},
          {"lambda", absl::StrCat(lambda)},
          {"epsilon", absl::StrCat(epsilon)},
          {"gamma", absl::StrCat(gamma)},
          {"initial_value", absl::StrCat(initial_value)},
          {"ranges", ranges}};
}

std::string Steps(double steps) { return std::isinf(steps) ? "never" : absl::StrCat(steps); }

// Prints a row, and returns the median steps to a sustained solve.
double Enter(const Plan& plan, const std::string& env, const std::string& learner,
             const OptionValues& options) {
  constexpr double kNever = std::numeric_limits<double>::infinity();
  Figures first, sustained;
  int reached = 0;
  for (const uint64_t seed : plan.seeds) {
    v1::SessionConfig config = Configure(env, seed, learner, options);
    config.set_checks(v1::CHECKS_FULL);
    const auto training = Check(Training::Create(config));
    v1::Target target;
    target.set_steps(kMostSteps);
    target.set_sustained(true);
    Check(training->SetTarget(target));
    Check(training->Run());
    const v1::Progress progress = training->progress();
    first.push_back(progress.has_solved_at_step() ? progress.solved_at_step() : kNever);
    sustained.push_back(progress.has_sustained_at_step() ? progress.sustained_at_step() : kNever);
    reached += progress.has_sustained_at_step();
  }
  absl::PrintF("%-15s %-11s first %-6s sustained %-6s (%d of %d seeds)", env, learner,
               Steps(Median(first)), Steps(Median(sustained)), reached, plan.seeds.size());
  for (const auto& [name, value] : options) absl::PrintF(" %s=%s", name, value);
  absl::PrintF("\n");
  return Median(sustained);
}

}  // namespace

void RaceCmac(const Plan& plan) {
  const std::vector<Race> races = {
      {"MountainCar-v0", {Cmac(8, 8, 0.5, 0.9, 0, 1, 0), Cmac(8, 6, 0.5, 0.9, 0, 1, 0)}},
      {"CartPole-v1",
       {Cmac(32, 2, 0.35, 0.3, 0.01, 0.99, 100,
             "0=-2.4..2.4,1=-1.5..1.5,2=-0.21..0.21,3=-1.75..1.75"),
        Cmac(16, 6, 0.2, 0.95, 0.05, 0.995, 100,
             "0=-2.4..2.4,1=-1..1,2=-0.21..0.21,3=-1.17..1.17")}},
      {"Acrobot-v1", {Cmac(64, 8, 0.5, 0.9, 0, 1, -50)}},
  };
  absl::PrintF("Median steps to the first passing check, and to the first of three in a row\n");
  for (const Race& race : races) {
    const double ours = Enter(plan, race.env, kLearner, plan.learner_options);
    double theirs = Enter(plan, race.env, "cmac", {});
    for (const OptionValues& options : race.cmac) {
      theirs = std::min(theirs, Enter(plan, race.env, "cmac", options));
    }
    absl::PrintF("%-15s %.2f of cmac's best; target 0.5\n", race.env, ours / theirs);
  }
}

}  // namespace quarry::bench
