#include "session/lesson.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "session/packed.h"

namespace quarry {
namespace {

// Masks and info take room even when the request leaves them out.
constexpr size_t kMaxLessonBytes = 64 << 20;
constexpr int kRememberedLessons = 64;

absl::Status UnpackRows(const v1::Transitions& transitions, const EnvironmentSpec& spec,
                        bool has_goal, StepRecord& rows) {
  const v1::SeatTransitions& given = transitions.seats(0);
  const SeatSpec& seat = spec.seats[0];
  SeatStep& step = rows.seats[0];
  const std::string& rewards =
      has_goal && !given.native_rewards().empty() ? given.native_rewards() : given.rewards();
  for (const absl::Status& status : {
           UnpackNumbers("observation", seat.observation, given.observations(),
                         rows.before.seats[0].observation),
           UnpackNumbers("next observation", seat.observation, given.next_observations(),
                         rows.after.seats[0].observation),
           UnpackMasks(given.masks(), rows.before.seats[0].mask),
           UnpackMasks(given.next_masks(), rows.after.seats[0].mask),
           UnpackActions("action", seat.action, given.actions(), step.action),
           UnpackRewards(rewards, step.native_reward),
           UnpackFlags("substituted", given.substituted(), step.substituted),
           UnpackFlags("terminated", transitions.terminated(), rows.terminated),
           UnpackFlags("truncated", transitions.truncated(), rows.truncated),
           UnpackVerdicts(given.verdicts(), step.verdict),
       }) {
    QUARRY_RETURN_IF_ERROR(status);
  }
  rows.live.Fill(1);
  step.reward = step.native_reward;
  if (!has_goal) return absl::OkStatus();
  return UnpackNumbers("info", spec.info, transitions.info(), rows.after.info);
}

absl::StatusOr<std::vector<int>> OrderByCopy(const v1::Transitions& transitions) {
  std::vector<int> order(transitions.count());
  std::iota(order.begin(), order.end(), 0);
  if (transitions.copies().empty()) return order;
  std::vector<int32_t> copies(order.size());
  if (transitions.copies().size() != std::span(copies).size_bytes()) {
    return InvalidArgument("copies needs one int32 for each transition, or none");
  }
  std::memcpy(copies.data(), transitions.copies().data(), transitions.copies().size());
  std::ranges::stable_sort(order, {}, [&copies](int row) { return copies[row]; });
  return order;
}

}  // namespace

absl::StatusOr<Lesson> Lesson::Create(Session& session, int seat,
                                      const v1::Transitions& transitions) {
  EnvironmentSpec spec = session.spec();
  spec.seats = {session.spec().seats[seat]};
  if (!session.learns(seat)) {
    return FailedPrecondition("seat ", spec.seats[0].name, " has no learner to teach");
  }
  const int count = transitions.count();
  if (count < 1 || count > kMaxTransitions || transitions.seats_size() != 1) {
    return InvalidArgument("a lesson has ", count, " transitions of ", transitions.seats_size(),
                           " seats; give 1 to ", kMaxTransitions, " of one seat");
  }
  // Before allocating, so that a small request cannot claim a large count.
  const size_t width = spec.seats[0].observation.size();
  if (transitions.seats(0).observations().size() != count * width * sizeof(float)) {
    return InvalidArgument("observations has ", transitions.seats(0).observations().size(),
                           " bytes; expected ", count, " x ", width, " float32 values");
  }

  const size_t row_bytes = sizeof(float) * (width + spec.info.size()) + spec.seats[0].mask_width();
  if (count * row_bytes > kMaxLessonBytes) {
    return InvalidArgument("a lesson for this seat holds at most ", kMaxLessonBytes / row_bytes,
                           " transitions, not ", count, "; split it");
  }

  Lesson lesson(*session.learner(seat));
  lesson.rows_ = StepRecord(spec, count);
  QUARRY_RETURN_IF_ERROR(UnpackRows(transitions, spec, session.has_goal(seat), lesson.rows_));
  QUARRY_ASSIGN_OR_RETURN(lesson.order_, OrderByCopy(transitions));
  if (RewardStage* goal = session.goal(seat)) {
    // A recording has the info after each step only, which is the info before the next.
    for (int i = 0; i < count; ++i) {
      const bool follows = lesson.Continues(i) && !lesson.rows_.At(0, lesson.order_[i - 1]).ended();
      std::ranges::copy(lesson.rows_.after.info[lesson.order_[follows ? i - 1 : i]],
                        lesson.rows_.before.info[lesson.order_[i]].begin());
    }
    QUARRY_RETURN_IF_ERROR(goal->Apply(0, lesson.rows_));
  }
  return lesson;
}

bool Lesson::Continues(int place) const {
  return place > 0 && std::ranges::equal(rows_.after.seats[0].observation[order_[place - 1]],
                                         rows_.before.seats[0].observation[order_[place]]);
}

// Every row goes through copy 0, whose own episode is cut before and after.
void Lesson::Step() {
  if (taught_ == first_ || !Continues(taught_)) learner_->Abandon(0);
  learner_->Observe(0, rows_.At(0, order_[taught_]));
  learner_->Plan();
  if (++taught_ == size()) learner_->Abandon(0);
}

std::optional<int> LessonLog::Left(absl::string_view request_id) const {
  for (const v1::LessonRecord& lesson : lessons_) {
    if (!request_id.empty() && lesson.request_id() == request_id) return lesson.left();
  }
  return std::nullopt;
}

void LessonLog::Note(absl::string_view request_id, int seat, int left) {
  std::erase_if(lessons_, [&](const auto& lesson) { return lesson.request_id() == request_id; });
  if (lessons_.size() == kRememberedLessons) lessons_.erase(lessons_.begin());
  v1::LessonRecord& lesson = lessons_.emplace_back();
  lesson.set_request_id(std::string(request_id));
  lesson.set_left(left);
  if (left > 0) lesson.set_seat(seat);
}

void LessonLog::Save(v1::SessionRecord& record) const {
  record.mutable_lessons()->Assign(lessons_.begin(), lessons_.end());
}

absl::Status LessonLog::Load(const v1::SessionRecord& record, Session& session) {
  const auto misfits = [&session](const v1::LessonRecord& lesson) {
    const int seat = lesson.seat();
    return lesson.has_seat() && (seat < 0 || seat >= session.seat_count() || !session.learns(seat));
  };
  if (record.lessons_size() > kRememberedLessons ||
      std::ranges::any_of(record.lessons(), misfits)) {
    return absl::DataLossError("the stored lessons do not fit the rest of the state");
  }
  lessons_.assign(record.lessons().begin(), record.lessons().end());
  for (v1::LessonRecord& lesson : lessons_) {
    if (lesson.has_seat()) session.learner(lesson.seat())->Abandon(0);
    lesson.clear_seat();
  }
  return absl::OkStatus();
}

absl::Status Teach(Session& session, int seat, const v1::Transitions& transitions) {
  QUARRY_ASSIGN_OR_RETURN(Lesson lesson, Lesson::Create(session, seat, transitions));
  while (!lesson.done()) lesson.Step();
  return absl::OkStatus();
}

}  // namespace quarry
