// What the tests and benchmarks of goals and FuzzyQ share.
#pragma once

#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "session/evaluation.h"
#include "session/training.h"
#include "support/status.h"

namespace quarry::trial {

struct Recipe {
  std::string env;
  OptionValues env_options;
  std::string learner;
  OptionValues options;
  std::string goal;
  OptionValues goal_options;

  v1::SessionConfig Config(uint64_t seed) const {
    v1::SessionConfig config;
    config.set_env(env);
    config.mutable_env_options()->insert(env_options.begin(), env_options.end());
    config.mutable_learner()->set_name(learner);
    config.mutable_learner()->mutable_options()->insert(options.begin(), options.end());
    config.mutable_goal()->set_text(goal);
    config.mutable_goal()->mutable_options()->insert(goal_options.begin(), goal_options.end());
    config.set_seed(seed);
    config.set_checks(v1::CHECKS_NONE);
    return config;
  }

  std::unique_ptr<Training> Start(uint64_t seed) const {
    return Must(Training::Create(Config(seed)));
  }
};

// Until the totals reach `steps` or `episodes`; 0 for no limit.
inline void Train(Training& training, int64_t steps, int64_t episodes = 0) {
  v1::Target target;
  target.set_steps(steps);
  target.set_episodes(episodes);
  Must(training.SetTarget(target));
  Must(training.Run());
}

class Figures {
 public:
  void Add(double value) { values_.push_back(value); }

  double mean() const {
    double sum = 0;
    for (const double value : values_) sum += value;
    return sum / values_.size();
  }

  // The mean and its 95% interval.
  std::string Text(int decimals) const {
    double squares = 0;
    for (const double value : values_) squares += std::pow(value - mean(), 2);
    const double count = values_.size();
    return absl::StrFormat("%.*f +- %.*f", decimals, mean(), decimals,
                           1.96 * std::sqrt(squares / std::max(1.0, count - 1) / count));
  }

 private:
  std::vector<double> values_;
};

inline void ReportTarget(const std::string& what, double figure, bool met) {
  absl::PrintF("%-72s %8.3f  %s\n", what, figure, met ? "met" : "MISSED");
  std::fflush(stdout);
}

}  // namespace quarry::trial
