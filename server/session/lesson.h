#pragma once

#include <vector>

#include "quarry/v1/play.pb.h"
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
  bool done() const { return taught_ == size(); }
  // Teaches one transition. The session must not be stepped until the lesson is done.
  void Step();

 private:
  explicit Lesson(Learner& learner) : learner_(&learner) {}

  Learner* learner_;
  // Each transition is one copy of this record.
  StepRecord rows_;
  // The rows, copy by copy.
  std::vector<int> order_;
  int taught_ = 0;
};

// A whole lesson in one go.
absl::Status Teach(Session& session, int seat, const v1::Transitions& transitions);

}  // namespace quarry
