#include "session/outcomes.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "session/packed.h"

namespace quarry {

void PackOutcome(const Session& session, int seat, v1::Outcome& outcome) {
  const StepRecord& record = session.record();
  const SeatStep& step = record.seats[seat];
  const auto pack_if = [](bool wanted, const auto& rows, std::string* packed) {
    packed->clear();
    if (wanted) AppendBytes(rows.all(), *packed);
  };
  const bool ended = !session.ended().empty();
  const auto any_set = [&session](const Column<uint8_t>& flags) {
    return std::ranges::any_of(session.ended(), [&flags](int copy) { return flags[copy]; });
  };
  PackView(session.frame(), seat, *outcome.mutable_view());
  pack_if(true, step.reward, outcome.mutable_rewards());
  pack_if(any_set(record.terminated), record.terminated, outcome.mutable_terminated());
  pack_if(any_set(record.truncated), record.truncated, outcome.mutable_truncated());
  pack_if(ended, step.verdict, outcome.mutable_verdicts());
  pack_if(step.substituted[0], step.action, outcome.mutable_applied_actions());
  pack_if(session.has_goal(seat), step.native_reward, outcome.mutable_native_rewards());
  pack_if(session.has_goal(seat), step.degree, outcome.mutable_degrees());

  if (!ended || !session.restarts_at_once()) return outcome.clear_final_view();
  v1::View& last = *outcome.mutable_final_view();
  last.Clear();
  for (const int copy : session.ended()) {
    AppendBytes(record.after.seats[seat].observation[copy], *last.mutable_observations());
    AppendBytes(record.after.seats[seat].mask[copy], *last.mutable_masks());
    AppendBytes(record.after.info[copy], *last.mutable_info());
  }
}

size_t AppendTransitions(const Session& session, v1::Transitions& transitions, int expected_rows) {
  const StepRecord& record = session.record();
  for (int seat = transitions.seats_size(); seat < session.seat_count(); ++seat) {
    transitions.add_seats()->set_seat(session.spec().seats[seat].name);
  }
  thread_local std::vector<int64_t> step_numbers;
  thread_local std::vector<int32_t> copies;
  size_t bytes = 0;
  const std::span<const uint8_t> live = record.live.all();
  // One run of live copies at a time, which is usually all of them.
  for (auto begin = std::ranges::find(live, 1), end = begin; begin != live.end();
       begin = std::find(end, live.end(), 1)) {
    end = std::find(begin, live.end(), 0);
    const int first = begin - live.begin();
    const int count = end - begin;
    const auto append_run = [&](const auto run, std::string* packed) {
      if (packed->empty()) packed->reserve(run.size_bytes() / count * expected_rows);
      AppendBytes(run, *packed);
      bytes += run.size_bytes();
    };
    const auto append = [&](const auto& rows, std::string* packed) {
      const size_t width = rows.width();
      if (width > 0) append_run(rows.all().subspan(first * width, count * width), packed);
    };
    step_numbers.assign(count, session.step_number() - 1);
    copies.resize(count);
    std::iota(copies.begin(), copies.end(), first);
    append_run(std::span(step_numbers), transitions.mutable_step_numbers());
    append_run(std::span(copies), transitions.mutable_copies());
    transitions.set_count(transitions.count() + count);
    append(record.terminated, transitions.mutable_terminated());
    append(record.truncated, transitions.mutable_truncated());
    append(record.after.info, transitions.mutable_info());
    for (int seat = 0; seat < session.seat_count(); ++seat) {
      const SeatStep& step = record.seats[seat];
      v1::SeatTransitions& rows = *transitions.mutable_seats(seat);
      append(record.before.seats[seat].observation, rows.mutable_observations());
      append(record.before.seats[seat].mask, rows.mutable_masks());
      append(step.action, rows.mutable_actions());
      append(step.substituted, rows.mutable_substituted());
      append(step.reward, rows.mutable_rewards());
      append(step.native_reward, rows.mutable_native_rewards());
      append(record.after.seats[seat].observation, rows.mutable_next_observations());
      append(record.after.seats[seat].mask, rows.mutable_next_masks());
      append(step.verdict, rows.mutable_verdicts());
    }
  }
  return bytes;
}

}  // namespace quarry
