#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "session/check.h"
#include "session/lesson.h"
#include "session/session.h"
#include "session/snapshot.h"

namespace quarry {

// A session with a target, a learning curve, and greedy checks at the curve's points. This is the
// whole of learning with no server:
//
//   auto training = *Training::Create(config);
//   training->SetTarget(target);
//   absl::Status status = training->Run();
//
// Not thread-safe.
class Training {
 public:
  using Clock = std::chrono::steady_clock;

  static absl::StatusOr<std::unique_ptr<Training>> Create(const v1::SessionConfig& config,
                                                          const SizeLimits& limits = {});
  // Goes on exactly as the saved session would have.
  static absl::StatusOr<std::unique_ptr<Training>> Restore(const Snapshot& snapshot,
                                                           const SizeLimits& limits = {});
  // A session on the client's environment, with the learner that `seat` had ("" for the first).
  static absl::StatusOr<std::unique_ptr<Training>> AdoptLearner(const Snapshot& snapshot,
                                                                absl::string_view seat,
                                                                const SizeLimits& limits = {});

  Session& session() { return *session_; }
  const Session& session() const { return *session_; }

  // Refuses a target that could never be reached.
  absl::Status SetTarget(const v1::Target& target);
  bool finished() const;

  // Steps a hosted environment, making checks as they fall due, until it has finished or the time
  // has come. `after_step` sees each step, and returns false to stop there.
  absl::Status Run(Clock::time_point until = Clock::time_point::max(),
                   const std::function<bool()>& after_step = {},
                   const RangeRunner& run_ranges = {});

  // Whoever steps the session by other means calls this after each step.
  void NoteStep() {
    if (session_->steps() >= next_point_) AddPoint();
  }
  void AddSeconds(double seconds) { seconds_ += seconds; }
  LessonLog& lessons() { return lessons_; }

  const std::vector<v1::CurvePoint>& curve() const { return curve_; }
  // Without a last point whose check is still being made.
  std::span<const v1::CurvePoint> settled_curve() const {
    return std::span(curve_).first(curve_.size() - check_due_);
  }
  // Everything but what only a server knows: the state, the epoch and who holds the seats.
  v1::Progress progress() const;
  // Brings an earlier progress() up to date, which is cheaper.
  void Report(v1::Progress& progress) const;

  // Fails if a learner's state is no longer finite.
  absl::StatusOr<Snapshot> Save();
  // The session as it stood at its best check since it was created or restored, or null.
  std::shared_ptr<const Snapshot> best() const { return best_; }

 private:
  explicit Training(std::unique_ptr<Session> session);

  void AddPoint();
  bool wants_checks() const;
  absl::Status AdvanceCheck();
  // Works out from the curve when the task was solved and the best score. Returns the best point.
  const v1::CurvePoint* ReviewCurve();
  void Archive(const StateArchive& archive);

  std::unique_ptr<Session> session_;
  v1::Target target_;
  std::vector<v1::CurvePoint> curve_;
  int64_t next_point_;
  // The last point's check has yet to be made. No step is taken before it is.
  bool check_due_ = false;
  std::unique_ptr<Check> check_;
  std::optional<int64_t> solved_at_step_;
  std::optional<int64_t> sustained_at_step_;
  std::optional<v1::Score> best_score_;
  std::shared_ptr<const Snapshot> best_;
  LessonLog lessons_;
  double seconds_ = 0;
};

}  // namespace quarry
