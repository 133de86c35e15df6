// Trains one team for each line of standard input, and answers each with a line of JSON:
//
//   qsom seed=7 first_pass=1 episodes=500 score_at=2000 score_at=100000 gamma=0.9 env.prey=hard
//
// Keys other than these four are options of the learner, or with "env." of the environment.
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "session/evaluation.h"

namespace quarry {
namespace {

constexpr double kFirstCheck = 500;
constexpr double kCheckRatio = 1.2;

struct Trial {
  v1::SessionConfig config;
  bool first_pass = false;
  int episodes = 100;
  std::vector<int64_t> score_at;
};

absl::StatusOr<Trial> ParseTrial(const std::string& line) {
  Trial trial;
  trial.config.set_env("PreyHunters-v0");
  v1::Player& learner = *trial.config.mutable_learner();
  for (const absl::string_view word : absl::StrSplit(line, ' ', absl::SkipEmpty())) {
    auto [key, value] = std::pair<absl::string_view, std::string>(absl::StrSplit(word, '='));
    int number = 0;
    const bool counts = absl::SimpleAtoi(value, &number);
    if (learner.name().empty()) {
      learner.set_name(std::string(word));
    } else if (absl::ConsumePrefix(&key, "env.")) {
      (*trial.config.mutable_env_options())[std::string(key)] = value;
    } else if (counts && key == "seed") {
      trial.config.set_seed(number);
    } else if (counts && key == "first_pass") {
      trial.first_pass = number != 0;
    } else if (counts && key == "episodes") {
      trial.episodes = number;
    } else if (counts && key == "score_at") {
      trial.score_at.push_back(number);
    } else {
      (*learner.mutable_options())[std::string(key)] = value;
    }
  }
  if (!std::ranges::is_sorted(trial.score_at)) return InvalidArgument("score_at must rise");
  return trial;
}

// No two evaluations of a trial share a start, nor do two trials.
absl::StatusOr<v1::Score> ScoreFresh(const Session& session, int episodes, uint64_t& next_seed) {
  v1::EvaluationConfig config;
  config.set_episodes(episodes);
  config.set_seed(next_seed);
  next_seed += episodes;
  return Evaluate(session, config);
}

// Captures in 17 of 20 episodes, and then in 190 of 200 others.
absl::StatusOr<bool> Passes(const Session& session, uint64_t& next_seed) {
  QUARRY_ASSIGN_OR_RETURN(const v1::Score screen, ScoreFresh(session, 20, next_seed));
  if (screen.success_rate() < 0.849) return false;
  QUARRY_ASSIGN_OR_RETURN(const v1::Score full, ScoreFresh(session, 200, next_seed));
  return full.success_rate() > 0.949;
}

absl::StatusOr<std::string> Run(const std::string& line) {
  QUARRY_ASSIGN_OR_RETURN(const Trial trial, ParseTrial(line));
  QUARRY_ASSIGN_OR_RETURN(const auto session, Session::Create(trial.config));
  uint64_t next_seed = (trial.config.seed() + 1) << 32;
  double next_check = kFirstCheck;
  std::optional<int64_t> passed_at;
  std::vector<std::string> scores;
  for (const int64_t steps : trial.score_at) {
    while (session->steps() < steps) {
      QUARRY_RETURN_IF_ERROR(session->Step());
      if (!trial.first_pass || passed_at || static_cast<double>(session->steps()) < next_check) {
        continue;
      }
      next_check *= kCheckRatio;
      QUARRY_ASSIGN_OR_RETURN(const bool passed, Passes(*session, next_seed));
      if (passed) passed_at = session->steps();
    }
    QUARRY_ASSIGN_OR_RETURN(const v1::Score score, ScoreFresh(*session, trial.episodes, next_seed));
    scores.push_back(absl::StrCat(R"({"captured":)", score.success_rate(), R"(,"length":)",
                                  score.mean_length(), R"(,"capture_length":)",
                                  score.mean_success_length(), "}"));
  }
  return absl::StrCat(R"({"passed_at":)", passed_at ? absl::StrCat(*passed_at) : "null",
                      R"(,"scores":[)", absl::StrJoin(scores, ","), "]}");
}

}  // namespace
}  // namespace quarry

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    const absl::StatusOr<std::string> result = quarry::Run(line);
    if (!result.ok()) {
      std::cerr << line << ": " << result.status().message() << "\n";
      return 1;
    }
    std::cout << *result << "\n" << std::flush;
  }
}
