// A session whose outcomes come from a hosted environment.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "session/flag_scan.h"
#include "session/packed.h"
#include "session/session.h"

namespace quarry {
namespace {

// Keeps a start state, and whatever follows from it, finite.
constexpr double kLargestStartOption = 1e6;

// So many copies go through all of a step together, while their rows are in the nearest caches.
constexpr int kCopiesInCache = 1024;

const StartOptions kDefaultStart;

// A stream that only restarts use has left the cache by the next one. It may lie across two lines.
void Prefetch(const Random& random) {
  __builtin_prefetch(&random, 1);
  __builtin_prefetch(reinterpret_cast<const char*>(&random + 1) - 1, 1);
}

}  // namespace

absl::Status Session::SubmitActions(int seat, absl::string_view packed) {
  if (!is_remote(seat) || seats_[seat].submitted) {
    return FailedPrecondition("seat ", spec().seats[seat].name, " has its actions for this step");
  }
  QUARRY_RETURN_IF_ERROR(
      UnpackActions("action", spec().seats[seat].action, packed, record_.seats[seat].action));
  seats_[seat].submitted = true;
  return absl::OkStatus();
}

absl::Status Session::Step(const RangeRunner& run_ranges) {
  if (!environment_) return FailedPrecondition("only the client can step its own environment");
  for (int seat = 0; seat < seat_count(); ++seat) {
    if (!is_remote(seat)) continue;
    const bool missed = !std::exchange(seats_[seat].submitted, false);
    if (missed) ApplyDefaultActions(seat);
    record_.seats[seat].substituted.Fill(missed);
  }
  NoteLiveCopies();
  std::swap(record_.before, frame_);
  LetLearnersChoose(record_.before);
  const auto step_range = [this](CopyRange range) {
    for (int first = range.begin; first < range.end; first += kCopiesInCache) {
      StepCopies({first, std::min(first + kCopiesInCache, range.end)});
    }
  };
  run_ranges&& copies() > kCopyPadding ? run_ranges(copies(), step_range)
                                       : step_range(all_copies());
  if (has_any_goal_) {
    QUARRY_RETURN_IF_ERROR(ApplyGoals());
    CountRewards(all_copies());
  }
  FinishStep();
  return absl::OkStatus();
}

void Session::StepCopies(CopyRange range) {
  LetPoliciesChoose(record_.before, range);
  const std::span<const int> idle = IdleIn(range);
  for (const int copy : idle) Prefetch(environment_random_[copy]);
  for (SeatStep& step : record_.seats) {
    std::fill(&step.verdict[range.begin], step.verdict.data() + range.end, Verdict::kUnknown);
  }
  environment_->Step(range, environment_random_, record_);
  tally_.Truncate(record_, range);
  if (!idle.empty()) IgnoreIdleCopies(range);
  if (restarts_at_once()) {
    ForEndedCopies(record_, range, [this](int copy) { Prefetch(environment_random_[copy]); });
  }
  if (!has_any_goal_) CountRewards(range);
  frame_.CopyRows(record_.after, range.begin, range.begin, range.end - range.begin);

  const auto restart = [this](int copy) {
    environment_->Reset(copy, environment_random_[copy], kDefaultStart, frame_);
  };
  if (restarts_at_once()) ForEndedCopies(record_, range, restart);
  for (const int copy : idle) {
    if (config().restart() == v1::RESTART_NEXT_STEP) {
      restart(copy);
    } else {
      frame_.CopyRows(record_.before, copy, copy);
    }
  }
}

absl::Status Session::CheckCopy(int copy) const {
  if (copy >= 0 && copy < copies()) return absl::OkStatus();
  return InvalidArgument("there is no copy ", copy, "; choose 0 to ", copies() - 1);
}

absl::StatusOr<Scene> Session::Draw(int copy) const {
  if (!environment_) return FailedPrecondition("only the client can draw its own environment");
  QUARRY_RETURN_IF_ERROR(CheckCopy(copy));
  return environment_->Draw(copy);
}

// To whoever seeds an episode, a script is part of the environment.
void Session::SeedCopy(int copy, uint64_t seed) {
  environment_random_[copy] = Random(seed);
  for (int seat = 0; seat < seat_count(); ++seat) {
    if (seats_[seat].policy) seats_[seat].random[copy] = PlayerStream(seat, seed);
  }
}

absl::Status Session::Reset(const v1::Reset& request) {
  if (!environment_) return FailedPrecondition("only the client can reset its own environment");
  std::vector<int> chosen(request.copies().begin(), request.copies().end());
  if (chosen.empty()) {
    chosen.resize(copies());
    std::iota(chosen.begin(), chosen.end(), 0);
  }
  for (const int copy : chosen) QUARRY_RETURN_IF_ERROR(CheckCopy(copy));
  for (const auto& [copy, seed] : request.seeds()) QUARRY_RETURN_IF_ERROR(CheckCopy(copy));
  const StartOptions options{{request.options().begin(), request.options().end()}};
  for (const auto& [name, value] : options.values) {
    if (!(std::abs(value) <= kLargestStartOption)) {
      return InvalidArgument("reset option ", Quoted(name), " is ", value,
                             "; choose a number from ", -kLargestStartOption, " to ",
                             kLargestStartOption);
    }
  }
  QUARRY_RETURN_IF_ERROR(environment_->CheckStart(options));

  for (const int copy : chosen) {
    if (const auto seed = request.seeds().find(copy); seed != request.seeds().end()) {
      SeedCopy(copy, seed->second);
    } else if (request.has_seed()) {
      SeedCopy(copy, request.seed() + copy);
    }
    environment_->Reset(copy, environment_random_[copy], options, frame_);
    AbandonEpisode(copy);
  }
  return absl::OkStatus();
}

bool Session::Place(int copy, std::span<const float> observation) {
  if (!environment_ || !environment_->Place(copy, observation, frame_)) return false;
  AbandonEpisode(copy);
  return true;
}

}  // namespace quarry
