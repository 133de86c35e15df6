#include "session/evaluation.h"

#include <algorithm>

namespace quarry {
namespace {

constexpr int kDefaultEpisodes = 100;
constexpr int kMaxEpisodes = 1'000'000;
constexpr int kHostedWave = 100;
// Far from the small seeds that people train with.
constexpr uint64_t kDefaultEvaluationSeed = uint64_t{1} << 40;

v1::SessionConfig FrozenConfig(const Session& scored, const v1::EvaluationConfig& request,
                               int episodes, uint64_t seed) {
  v1::SessionConfig config = scored.config();
  config.set_seed(seed);
  config.set_restart(v1::RESTART_MANUAL);
  config.clear_learner();
  if (!scored.has_remote_seat()) config.set_copies(std::min(episodes, kHostedWave));
  for (const auto& [name, value] : request.env_options()) {
    (*config.mutable_env_options())[Options::CanonicalName(name)] = value;
  }
  for (const auto& [name, content] : request.env_files()) {
    (*config.mutable_env_files())[Options::CanonicalName(name)] = content;
  }
  for (int seat = 0; seat < scored.seat_count(); ++seat) {
    const SeatSpec& seat_spec = scored.spec().seats[seat];
    v1::Player& player = (*config.mutable_seats())[seat_spec.name];
    player.clear_seed();
    player.clear_options();
    // A frozen policy takes a learner's place. New options may choose another default player.
    if (scored.learns(seat)) player.set_name(kRemotePlayer);
    if (player.name() == seat_spec.default_player) player.clear_name();
  }
  return config;
}

absl::Status CheckSameSeats(const Session& scored, const Session& frozen) {
  const auto alike = [](const SeatSpec& a, const SeatSpec& b) {
    return a.name == b.name && Names(a.observation) == Names(b.observation) && a.action == b.action;
  };
  if (std::ranges::equal(scored.spec().seats, frozen.spec().seats, alike)) return absl::OkStatus();
  return InvalidArgument(
      "these environment options change the seats, observations or actions that were learned");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Evaluation>> Evaluation::Create(const Session& scored,
                                                               const v1::EvaluationConfig& config,
                                                               const SizeLimits& limits) {
  if (scored.environment() == nullptr) {
    return FailedPrecondition(
        "this learner plays the client's own environment, so only that client can evaluate it");
  }
  const int episodes = config.episodes() == 0 ? kDefaultEpisodes : config.episodes();
  if (episodes < 1 || episodes > kMaxEpisodes) {
    return InvalidArgument("episodes is ", episodes, "; choose 1 to ", kMaxEpisodes);
  }
  const uint64_t seed = config.has_seed() ? config.seed() : kDefaultEvaluationSeed;
  QUARRY_ASSIGN_OR_RETURN(std::unique_ptr<Session> session,
                          Session::Create(FrozenConfig(scored, config, episodes, seed), limits));
  QUARRY_RETURN_IF_ERROR(CheckSameSeats(scored, *session));
  for (int seat = 0; seat < scored.seat_count(); ++seat) {
    if (scored.learns(seat)) session->Install(seat, scored.Freeze(seat));
  }
  if (session->spec().step_limit == 0) {
    session->tally().set_step_limit(session->spec().evaluation_step_limit);
  }
  std::unique_ptr<Evaluation> evaluation(new Evaluation(std::move(session), episodes, seed));
  QUARRY_RETURN_IF_ERROR(evaluation->StartWave());
  return evaluation;
}

absl::Status Evaluation::StartWave() {
  const int count = std::min(session_->copies(), episodes_ - started_);
  v1::Reset reset;
  reset.set_seed(seed_ + started_);
  QUARRY_RETURN_IF_ERROR(session_->Reset(reset));
  for (int copy = count; copy < session_->copies(); ++copy) session_->SitOut(copy);
  started_ += count;
  return absl::OkStatus();
}

absl::Status Evaluation::StepWave() {
  for (int seat = 0; seat < session_->seat_count(); ++seat) {
    missed_deadlines_ += session_->awaits_actions_from(seat);
  }
  return session_->Step();
}

absl::Status Evaluation::Step() {
  QUARRY_RETURN_IF_ERROR(StepWave());
  return wave_done() && !done() ? StartWave() : absl::OkStatus();
}

v1::Score Evaluation::score() const {
  v1::Score score;
  session_->tally().ScoreWindow(score);
  score.set_missed_deadlines(missed_deadlines_);
  return score;
}

absl::StatusOr<v1::Score> Evaluate(const Session& scored, const v1::EvaluationConfig& config) {
  if (scored.has_remote_seat()) {
    return FailedPrecondition(
        "some seats are played by clients; evaluate the running session, or a client's own "
        "checkpoint");
  }
  QUARRY_ASSIGN_OR_RETURN(const auto evaluation,
                          Evaluation::Create(scored, config, scored.limits()));
  while (!evaluation->done()) QUARRY_RETURN_IF_ERROR(evaluation->Step());
  return evaluation->score();
}

bool Solves(const v1::Score& score, const EnvironmentSpec& spec) {
  return (spec.solved_return || spec.solved_success_rate) &&
         score.mean_return() >= spec.solved_return.value_or(score.mean_return()) &&
         score.success_rate() >= spec.solved_success_rate.value_or(0);
}

}  // namespace quarry
