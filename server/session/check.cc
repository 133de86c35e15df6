#include "session/check.h"

#include <cmath>

namespace quarry {
namespace {

constexpr int kScreeningEpisodes = 10;

// More than three standard errors short of a threshold.
bool ClearlyFails(const v1::Score& score, const EnvironmentSpec& spec) {
  const double margin = 3 / std::sqrt(score.episodes() - 1.0);
  const double rate = spec.solved_success_rate.value_or(0);
  return (spec.solved_return &&
          score.mean_return() + margin * score.return_deviation() < *spec.solved_return) ||
         score.success_rate() + margin * std::sqrt(rate * (1 - rate)) < rate;
}

}  // namespace

bool Beats(const v1::Score& score, const v1::Score& other, const EnvironmentSpec& spec) {
  if (score.has_mean_degree() && !spec.solved_success_rate) {
    // Falling at once can have a fine mean degree, so success comes first.
    return std::pair(score.success_rate(), score.mean_degree()) >
           std::pair(other.success_rate(), other.mean_degree());
  }
  if (spec.solved_success_rate) {
    return std::pair(score.success_rate(), -score.mean_length()) >
           std::pair(other.success_rate(), -other.mean_length());
  }
  return score.mean_return() > other.mean_return();
}

Check::Check(const Session& session, std::optional<v1::Score> to_beat)
    : session_(session), to_beat_(std::move(to_beat)) {}

absl::Status Check::Start(int episodes) {
  v1::EvaluationConfig config;
  config.set_episodes(episodes);
  // A quick check has the starts of a plain evaluation, so that the two agree on "solved".
  if (session_.config().checks() == v1::CHECKS_FULL) {
    config.set_seed(Random::Stream(session_.config().seed(), "check", session_.steps()).Next());
  }
  QUARRY_ASSIGN_OR_RETURN(evaluation_, Evaluation::Create(session_, config, session_.limits()));
  return absl::OkStatus();
}

bool Check::Promises(const v1::Score& screening) const {
  return to_beat_ ? Beats(screening, *to_beat_, session_.spec())
                  : !ClearlyFails(screening, session_.spec());
}

absl::Status Check::Step() {
  if (!evaluation_) return Start(kScreeningEpisodes);
  QUARRY_RETURN_IF_ERROR(evaluation_->Step());
  if (!evaluation_->done()) return absl::OkStatus();
  v1::Score score = evaluation_->score();
  if (score.episodes() < kFullEpisodes && Promises(score)) return Start(kFullEpisodes);
  score_ = std::move(score);
  return absl::OkStatus();
}

}  // namespace quarry
