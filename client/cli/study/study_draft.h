#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/frame/session_draft.h"
#include "quarry/v1/study.pb.h"

namespace quarry::cli {

// A study as the user describes it, in flags or in a config file.
struct StudyDraft {
  void Declare(Arguments& arguments);
  absl::StatusOr<v1::Study> Build() const;

  SessionDraft task;
  TargetDraft target;
  std::vector<std::string> learners;
  Settings options;
  Settings vary;
  Settings arms;
  int seeds = 10;
  std::vector<int64_t> test_at_episodes;
  int eval_episodes = 100;
  Settings eval_env_options;
};

}  // namespace quarry::cli
