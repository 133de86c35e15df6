#pragma once

#include <memory>
#include <optional>

#include "session/evaluation.h"

namespace quarry {

// Whether `score` is better than `other`: by quick successes if that is what solving asks for, else
// by the goal if there is one, else by return.
bool Beats(const v1::Score& score, const v1::Score& other, const EnvironmentSpec& spec);

// The greedy evaluation at one point of a learning curve. Evaluating can cost more than learning,
// so a few episodes decide whether the full hundred are worth playing.
class Check {
 public:
  static constexpr int kFullEpisodes = 100;

  // Given a score `to_beat`, the full check is made only if the first episodes beat it; otherwise
  // unless they clearly fail the task. The session must not change until the check is done.
  Check(const Session& session, std::optional<v1::Score> to_beat);

  absl::Status Step();
  // Set once it is done.
  const std::optional<v1::Score>& score() const { return score_; }

 private:
  absl::Status Start(int episodes);
  bool Promises(const v1::Score& screening) const;

  const Session& session_;
  std::optional<v1::Score> to_beat_;
  std::unique_ptr<Evaluation> evaluation_;
  std::optional<v1::Score> score_;
};

}  // namespace quarry
