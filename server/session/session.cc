// What every session does, wherever its outcomes come from. The two sources are in
// session_hosted.cc and session_client.cc.
#include "session/session.h"

#include <algorithm>

#include "session/flag_scan.h"

namespace quarry {

absl::StatusOr<std::unique_ptr<Session>> Session::Create(const v1::SessionConfig& config,
                                                         const SizeLimits& limits) {
  QUARRY_ASSIGN_OR_RETURN(SessionParts parts, BuildParts(config, limits));
  return std::unique_ptr<Session>(new Session(std::move(parts)));
}

Session::Session(SessionParts parts)
    : blueprint_(std::move(parts.blueprint)), environment_(std::move(parts.environment)) {
  const RewardStage* scored_goal = nullptr;
  for (SeatParts& seat : parts.seats) {
    if (seat.goal && spec().seats[seats_.size()].default_player.empty())
      scored_goal = seat.goal.get();
    has_any_goal_ |= seat.goal != nullptr;
    seats_.push_back({std::move(seat)});
  }
  tally_ = EpisodeTally(spec(), scored_goal);
  Allocate(config().copies());
  if (!environment_) return;
  environment_random_.reserve(copies());
  for (int copy = 0; copy < copies(); ++copy) {
    environment_->Reset(copy, environment_random_.emplace_back(config().seed() + copy), {}, frame_);
  }
}

void Session::Allocate(int copies) {
  frame_ = Frame(spec(), copies);
  record_ = StepRecord(spec(), copies);
  live_ = Column<uint8_t>(copies);
  live_.Fill(1);
  record_.live.Fill(1);
  live_copies_ = copies;
  idle_.clear();
  ended_.clear();
  tally_.SetCopies(copies);
  for (int seat = 0; seat < seat_count(); ++seat) {
    // A copy that sits a step out still needs an action that is inside the space.
    ApplyDefaultActions(seat);
    if (learns(seat)) seats_[seat].learner->SetCopies(copies);
    if (!is_remote(seat)) SeedPlayer(seat);
  }
}

Random Session::PlayerStream(int seat, uint64_t copy_seed) const {
  return Random::Stream(copy_seed, absl::StrCat("player/", spec().seats[seat].name));
}

void Session::SeedPlayer(int seat) {
  std::vector<Random>& streams = seats_[seat].random;

  const uint64_t seed = player(seat).seed();
  for (int copy = streams.size(); copy < copies(); ++copy) {
    streams.push_back(PlayerStream(seat, seed + copy));
  }
  streams.resize(copies());
}

absl::StatusOr<int> Session::FindSeat(absl::string_view name) const {
  std::vector<std::string> names;
  for (const SeatSpec& seat : spec().seats) {
    if (seat.name == name) return static_cast<int>(names.size());
    names.push_back(seat.name);
  }
  return UnknownName("seat", name, names);
}

absl::StatusOr<int> Session::FindHostedSeat(absl::string_view name) const {
  int seat = 0;
  if (!name.empty()) {
    QUARRY_ASSIGN_OR_RETURN(seat, FindSeat(name));
  } else if (has_learner()) {
    while (!learns(seat)) ++seat;
  }
  if (!is_remote(seat)) return seat;
  return FailedPrecondition("seat ", spec().seats[seat].name,
                            " is played by a client, so its policy is not here");
}

bool Session::has_learner() const {
  return std::ranges::any_of(seats_, [](const Seat& seat) { return seat.learner != nullptr; });
}

bool Session::has_remote_seat() const {
  return std::ranges::any_of(seats_,
                             [](const Seat& seat) { return !seat.learner && !seat.policy; });
}

std::shared_ptr<const Policy> Session::Freeze(int seat) const {
  return learns(seat) ? seats_[seat].learner->Freeze() : seats_[seat].policy;
}

void Session::Install(int seat, std::shared_ptr<const Policy> policy) {
  seats_[seat].learner.reset();
  seats_[seat].policy = std::move(policy);
  SeedPlayer(seat);
}

void Session::ApplyDefaultActions(int seat) {
  const SeatSpec& seat_spec = spec().seats[seat];
  Table<float>& actions = record_.seats[seat].action;
  for (size_t i = 0; i < seat_spec.action.size(); ++i) {
    const float value = seat_spec.default_action.empty()
                            ? std::clamp(0.0f, seat_spec.action[i].low, seat_spec.action[i].high)
                            : seat_spec.default_action[i];
    for (int copy = 0; copy < copies(); ++copy) actions[copy][i] = value;
  }
}

void Session::NoteLiveCopies() {
  if (live_copies_ == copies() && idle_.empty()) return;
  constexpr uint64_t kAllEightSet = 0x0101010101010101;
  idle_.clear();
  ForFlaggedCopies(
      all_copies(), [this](int first) { return EightFlags(live_, first) ^ kAllEightSet; },
      [this](int copy) { idle_.push_back(copy); });
  std::ranges::copy(live_.all(), record_.live.data());
}

std::span<const int> Session::IdleIn(CopyRange range) const {
  return {std::ranges::lower_bound(idle_, range.begin), std::ranges::lower_bound(idle_, range.end)};
}

void Session::LetLearnersChoose(const Frame& frame) {
  for (int index = 0; index < seat_count(); ++index) {
    Seat& seat = seats_[index];
    if (!seat.learner) continue;
    Table<float>& actions = record_.seats[index].action;
    for (int copy = 0, count = copies(); copy < count; ++copy) {
      if (!live_[copy]) continue;
      seat.learner->Act(copy, frame.seats[index][copy], seat.random[copy], actions[copy]);
    }
  }
}

void Session::LetPoliciesChoose(const Frame& frame, CopyRange range) {
  for (int index = 0; index < seat_count(); ++index) {
    Seat& seat = seats_[index];
    if (seat.learner || !seat.policy) continue;
    seat.policy->ActInBatch(range, live_, frame.seats[index], seat.random,
                            record_.seats[index].action);
  }
}

void Session::IgnoreIdleCopies(CopyRange range) {
  for (const int copy : IdleIn(range)) {
    record_.terminated[copy] = record_.truncated[copy] = 0;
    for (SeatStep& step : record_.seats) {
      step.native_reward[copy] = step.reward[copy] = step.degree[copy] = 0;
      step.verdict[copy] = Verdict::kUnknown;
    }
  }
}

absl::Status Session::ApplyGoals() {
  for (int seat = 0; seat < seat_count(); ++seat) {
    if (!has_goal(seat)) continue;
    if (absl::Status status = seats_[seat].goal->Apply(seat, record_); !status.ok()) {
      return WithContext(status, absl::StrCat("at step ", step_number_));
    }
  }
  IgnoreIdleCopies(all_copies());
  return absl::OkStatus();
}

void Session::CountRewards(CopyRange range) {
  for (int seat = 0; seat < seat_count(); ++seat) {
    if (has_goal(seat)) continue;
    SeatStep& step = record_.seats[seat];
    std::copy_n(&step.native_reward[range.begin], range.end - range.begin,
                &step.reward[range.begin]);
  }
  tally_.Add(record_, range);
}

void Session::FinishStep() {
  const int count = copies();
  ++step_number_;
  steps_ += live_copies_;
  ended_.clear();
  ForEndedCopies(record_, all_copies(), [this](int copy) { ended_.push_back(copy); });
  for (const int copy : ended_) tally_.End(record_, copy);

  for (int seat = 0; seat < seat_count(); ++seat) {
    Learner* learner = seats_[seat].learner.get();
    if (learner == nullptr) continue;
    for (int copy = 0; copy < count; ++copy) {
      if (live_[copy]) learner->Observe(copy, record_.At(seat, copy));
    }
    learner->Plan();
  }

  for (const int copy : ended_) SetLive(copy, restarts_at_once());
  if (config().restart() == v1::RESTART_NEXT_STEP) {
    for (const int copy : idle_) SetLive(copy, true);
  }
}

void Session::SetLive(int copy, bool live) {
  live_copies_ += live - live_[copy];
  live_[copy] = live;
  tally_.Restart(copy);
}

void Session::AbandonEpisode(int copy) {
  for (Seat& seat : seats_) {
    if (seat.learner) seat.learner->Abandon(copy);
  }
  SetLive(copy, true);
}

void Session::Archive(const StateArchive& archive) {
  StateArchive own = archive.Part("session");
  own.Value("step_number", step_number_);
  own.Value("steps", steps_);
  own.Require(
      std::min(step_number_, steps_) >= 0 && std::max(step_number_, steps_) < int64_t{1} << 62,
      "steps");
  own.Fixed("live", live_.all());
  live_copies_ = std::ranges::count(live_.all(), 1);
  own.Require(live_copies_ + std::ranges::count(live_.all(), 0) == copies(), "live");
  own.Fixed("info", frame_.info.all());
  own.Fixed("random", environment_random_);
  tally_.Archive(own.Part("tally"));
  // A copy that is between episodes may hold anything.
  if (environment_) environment_->Archive(archive.Part("environment").AllowingNonFinite());
  for (int seat = 0; seat < seat_count(); ++seat) {
    StateArchive part = archive.Part("seats").Part(spec().seats[seat].name);
    part.Fixed("observation", frame_.seats[seat].observation.all());
    part.Fixed("mask", frame_.seats[seat].mask.all());
    part.Fixed("random", seats_[seat].random);
    if (learns(seat) && archive.ok()) seats_[seat].learner->Archive(part.Part("learner"));
  }
}

absl::Status Session::LoadLearner(int seat, const State& state, absl::string_view stored_seat) {
  const StateArchive archive = StateArchive::Loading(state).Part("seats").Part(stored_seat);
  seats_[seat].learner->Archive(archive.Part("learner"));
  return archive.status();
}

}  // namespace quarry
