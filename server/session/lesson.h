#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "quarry/v1/play.pb.h"
#include "quarry/v1/stored.pb.h"
#include "session/session.h"

namespace quarry {

// Recorded transitions on their way to a seat's learner. They do not count as steps.
class Lesson {
 public:
  static constexpr int kMaxTransitions = 1 << 20;

  // Checks every transition, so that a lesson is learned whole or not at all.
  static absl::StatusOr<Lesson> Create(Session& session, int seat,
                                       const v1::Transitions& transitions);

  int size() const { return rows_.copies(); }
  int left() const { return size() - taught_; }
  bool done() const { return left() == 0; }
  // Passes over all but the last `count` transitions.
  void SkipAllBut(int count) { taught_ = first_ = size() - std::clamp(count, 1, size()); }
  // Teaches one transition. The session must not be stepped until the lesson is done.
  void Step();

 private:
  explicit Lesson(Learner& learner) : learner_(&learner) {}

  // Whether the row at that place in the order starts where the one before it stopped.
  bool Continues(int place) const;

  Learner* learner_;
  // Each transition is one copy of this record.
  StepRecord rows_;
  // The rows, copy by copy.
  std::vector<int> order_;
  int first_ = 0;
  int taught_ = 0;
};

// How far a session has come with its latest lessons. Checkpoints hold it, so that a retry teaches
// nothing twice, even after a crash.
class LessonLog {
 public:
  // How many transitions are still to be learned, if the request has been seen before.
  std::optional<int> Left(absl::string_view request_id) const;
  void Note(absl::string_view request_id, int seat, int left);

  void Save(v1::SessionRecord& record) const;
  // Cuts the episode of a lesson that was going on, so that the next step does not continue it.
  absl::Status Load(const v1::SessionRecord& record, Session& session);

 private:
  std::vector<v1::LessonRecord> lessons_;
};

// A whole lesson in one go.
absl::Status Teach(Session& session, int seat, const v1::Transitions& transitions);

}  // namespace quarry
