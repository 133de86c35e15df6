#pragma once

#include <memory>

#include "quarry/v1/session.pb.h"
#include "session/session.h"

namespace quarry {

// A temporary session on frozen policies, with random streams of its own. It plays its episodes in
// waves of one episode for each copy, and leaves the session that it scores untouched.
class Evaluation {
 public:
  static absl::StatusOr<std::unique_ptr<Evaluation>> Create(const Session& scored,
                                                            const v1::EvaluationConfig& config,
                                                            const SizeLimits& limits = {});

  // Remote seats stay remote here, with as many copies as they have in the scored session.
  Session& session() { return *session_; }

  // Steps the session once, and starts the next wave if that ended this one.
  absl::Status Step();
  bool done() const { return wave_done() && started_ == episodes_; }

  // The two halves of Step, for a caller that must see a wave's last outcomes.
  absl::Status StepWave();
  bool wave_done() const { return session_->live_copies() == 0; }
  absl::Status StartWave();

  // Of the episodes that have ended.
  v1::Score score() const;

 private:
  Evaluation(std::unique_ptr<Session> session, int episodes, uint64_t seed)
      : session_(std::move(session)), episodes_(episodes), seed_(seed) {}

  std::unique_ptr<Session> session_;
  int episodes_;
  uint64_t seed_;
  int started_ = 0;
  int64_t missed_deadlines_ = 0;
};

// Scores a session that has no remote seat, in one go.
absl::StatusOr<v1::Score> Evaluate(const Session& scored, const v1::EvaluationConfig& config = {});

// Whether a score meets the environment's thresholds. False where it has none.
bool Solves(const v1::Score& score, const EnvironmentSpec& spec);

}  // namespace quarry
