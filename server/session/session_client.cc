// A session whose outcomes come from the client's own environment. It has one seat.
#include <algorithm>

#include "session/packed.h"
#include "session/session.h"

namespace quarry {

absl::Status Session::Begin(const v1::Begin& begin) {
  if (environment_) return FailedPrecondition("the session's environment is hosted");
  const int count = begin.copies() == 0 ? copies() : begin.copies();
  QUARRY_ASSIGN_OR_RETURN(Blueprint blueprint, WithCopies(blueprint_, count));
  if (begin.restart() != v1::RESTART_UNSPECIFIED) {
    if (!v1::Restart_IsValid(begin.restart())) return InvalidArgument("unknown restart mode");
    blueprint.config.set_restart(begin.restart());
  }
  if (blueprint.memory_estimate > memory_estimate() && limits().admit_growth) {
    QUARRY_RETURN_IF_ERROR(limits().admit_growth(blueprint.memory_estimate - memory_estimate()));
  }
  Frame first(spec(), count);
  QUARRY_RETURN_IF_ERROR(UnpackView(begin.view(), spec(), first));
  for (int copy = 0; copy < count; ++copy) {
    QUARRY_RETURN_IF_ERROR(CheckMaskAllowsSomething(first.seats[0].mask, copy));
  }

  blueprint_.config.set_copies(count);
  blueprint_.config.set_restart(blueprint.config.restart());
  blueprint_.memory_estimate = blueprint.memory_estimate;
  Allocate(count);
  applied_ = record_.seats[0].action;
  frame_ = std::move(first);
  begun_ = true;
  awaits_outcome_ = false;
  return absl::OkStatus();
}

absl::Status Session::Decide() {
  if (!begun_) return FailedPrecondition("no episode has begun; send the first observations");
  if (std::exchange(awaits_outcome_, true)) return absl::OkStatus();
  NoteLiveCopies();
  LetLearnersChoose(frame_);
  LetPoliciesChoose(frame_, all_copies());
  return absl::OkStatus();
}

absl::Status Session::Conclude(const v1::Outcome& outcome) {
  if (!awaits_outcome_) {
    return FailedPrecondition("no actions are awaiting an outcome; begin new episodes first");
  }
  QUARRY_RETURN_IF_ERROR(ReadOutcome(outcome));

  const auto exchange = [&] {
    std::swap(record_.before, frame_);
    if (!outcome.applied_actions().empty()) std::swap(record_.seats[0].action, applied_);
  };
  exchange();
  if (absl::Status status = ApplyGoals(); !status.ok()) {
    exchange();
    return status;
  }
  CountRewards(all_copies());
  FinishStep();
  awaits_outcome_ = false;
  return absl::OkStatus();
}

// Leaves the next view in record_.before and the applied actions in applied_. What the session
// still needs if the outcome is refused, frame_ and the chosen actions, is not touched.
absl::Status Session::ReadOutcome(const v1::Outcome& outcome) {
  Frame& next = record_.before;
  SeatStep& step = record_.seats[0];
  QUARRY_RETURN_IF_ERROR(UnpackView(outcome.view(), spec(), next));
  QUARRY_RETURN_IF_ERROR(UnpackRewards(outcome.rewards(), step.native_reward));
  QUARRY_RETURN_IF_ERROR(UnpackFlags("terminated", outcome.terminated(), record_.terminated));
  QUARRY_RETURN_IF_ERROR(UnpackFlags("truncated", outcome.truncated(), record_.truncated));
  QUARRY_RETURN_IF_ERROR(UnpackVerdicts(outcome.verdicts(), step.verdict));
  IgnoreIdleCopies(all_copies());
  const bool has_applied = !outcome.applied_actions().empty();
  if (has_applied) {
    QUARRY_RETURN_IF_ERROR(UnpackActions("applied action", spec().seats[0].action,
                                         outcome.applied_actions(), applied_));
  }

  ended_.clear();
  for (int copy = 0; copy < copies(); ++copy) {
    const bool ended = record_.terminated[copy] || record_.truncated[copy];
    if (ended) ended_.push_back(copy);
    if (!ended || restarts_at_once()) {
      QUARRY_RETURN_IF_ERROR(CheckMaskAllowsSomething(next.seats[0].mask, copy));
    }
    step.substituted[copy] = has_applied && !std::ranges::equal(applied_[copy], step.action[copy]);
  }

  record_.after.CopyRows(next, 0, 0, copies());
  if (!restarts_at_once() || ended_.empty()) return absl::OkStatus();
  Frame last(spec(), ended_.size());
  QUARRY_RETURN_IF_ERROR(WithContext(UnpackView(outcome.final_view(), spec(), last), "final_view"));
  for (int row = 0; row < std::ssize(ended_); ++row) record_.after.CopyRows(last, row, ended_[row]);
  return absl::OkStatus();
}

}  // namespace quarry
