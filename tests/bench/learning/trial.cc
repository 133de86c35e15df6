#include "trial.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_format.h"
#include "plant.h"
#include "session/evaluation.h"

namespace quarry::bench {

v1::SessionConfig Configure(const std::string& env, uint64_t seed, const std::string& player,
                            const OptionValues& options) {
  v1::SessionConfig config;
  config.set_env(env);
  config.set_seed(seed);
  config.mutable_learner()->set_name(player);
  config.mutable_learner()->mutable_options()->insert(options.begin(), options.end());
  return config;
}

v1::Score TrainTo(Session& session, int64_t steps) {
  while (session.steps() < steps * 3 / 4) Check(session.Step());
  session.tally().StartWindow();
  while (session.steps() < steps) Check(session.Step());
  v1::Score training;
  session.tally().ScoreWindow(training);
  return training;
}

Scorer::Scorer(const Task& task, const OptionValues& env_options) : task_(task) {
  evaluation_.mutable_env_options()->insert(env_options.begin(), env_options.end());
  evaluation_.set_seed(1'000'000'000);
  const auto measure = [&](const std::string& player) {
    v1::SessionConfig config = Configure(task.name, 0, player);
    *config.mutable_env_options() = evaluation_.env_options();
    return Check(Evaluate(*Check(Session::Create(config)), evaluation_)).mean_return();
  };
  anchors_ =
      task.anchors ? *task.anchors : Anchors{measure(kRandomPlayer), measure(kReferenceScript)};
}

double Scorer::Of(const v1::Score& score) const {
  return (task_.base_return(score.mean_return(), score.mean_length()) - anchors_.random) /
         (anchors_.reference - anchors_.random);
}

double Scorer::Of(const Session& session) const {
  return Of(Check(Evaluate(session, evaluation_)));
}

double Mean(const Figures& figures) {
  return std::accumulate(figures.begin(), figures.end(), 0.0) / figures.size();
}

double Median(Figures figures) {
  std::ranges::sort(figures);
  return (figures[(figures.size() - 1) / 2] + figures[figures.size() / 2]) / 2;
}

std::string Summary(const Figures& scores) {
  return absl::StrFormat("%.3f (%.2f)", Median(scores), std::ranges::min(scores));
}

}  // namespace quarry::bench
