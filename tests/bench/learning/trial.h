// One seed of one task, through the session API, and the figures made from several.
#pragma once

#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "session/session.h"
#include "tasks.h"

namespace quarry::bench {

inline void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Check(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// What the user asked for.
struct Plan {
  std::vector<uint64_t> seeds;
  // The steps at which to score, where a section has no fixed ones.
  std::vector<int64_t> steps;
  OptionValues learner_options;
};

v1::SessionConfig Configure(const std::string& env, uint64_t seed, const std::string& player,
                            const OptionValues& options = {});

// Trains until the session has `steps`. Returns the score of the episodes in the last quarter.
v1::Score TrainTo(Session& session, int64_t steps);

// Turns a task's returns into scores. Every evaluation has the same 100 starts.
class Scorer {
 public:
  // `env_options` hold in every evaluation.
  explicit Scorer(const Task& task, const OptionValues& env_options = {});

  double Of(const v1::Score& score) const;
  // Of the latest greedy policy.
  double Of(const Session& session) const;
  const Anchors& anchors() const { return anchors_; }

 private:
  Task task_;
  v1::EvaluationConfig evaluation_;
  Anchors anchors_;
};

using Figures = std::vector<double>;

double Mean(const Figures& figures);
double Median(Figures figures);
// "median (worst)".
std::string Summary(const Figures& scores);

}  // namespace quarry::bench
