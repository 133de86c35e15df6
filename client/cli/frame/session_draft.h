// A session as the user describes it, in flags or in a config file.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "cli/frame/arguments.h"
#include "cli/frame/settings.h"
#include "quarry/v1/session.pb.h"

namespace quarry::cli {

inline constexpr int64_t kDefaultSteps = 20'000;

// When a session finishes.
struct TargetDraft {
  void Declare(Arguments& arguments);
  // Null if nothing was given.
  absl::StatusOr<std::optional<v1::Target>> Build() const;

  std::optional<int64_t> steps;
  std::optional<int64_t> episodes;
  bool solved = false;
  bool sustained = false;
};

struct SessionDraft {
  // All but the learner, its options and the seed, which commands take in different ways.
  void DeclareTask(Arguments& arguments);
  void Declare(Arguments& arguments);
  absl::StatusOr<v1::SessionConfig> Build() const;

  std::string env;
  Settings env_options;
  std::string learner;
  Settings options;
  uint64_t seed = 0;
  std::string goal;
  Settings goal_options;
  int copies = 1;
  Settings seats;
  Settings seat_options;
  Settings seat_seeds;
  Seconds step_deadline{0};
  std::string checks = "quick";
};

// How greedy episodes are played for a score.
struct EvaluationDraft {
  void Declare(Arguments& arguments);
  absl::StatusOr<v1::EvaluationConfig> Build(const std::string& env) const;

  int episodes = 100;
  std::optional<uint64_t> seed;
  Settings env_options;
};

// The files from which `quarry train` makes the same session again, by name: the config, and any
// that its options name.
std::map<std::string, std::string> ConfigFiles(const v1::Session& session);

}  // namespace quarry::cli
