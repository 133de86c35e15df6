#include "cli/study/study_draft.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace quarry::cli {
namespace {

// The limit where only episodes are given, since an episode may never end.
constexpr int64_t kStepsForEpisodes = 1'000'000;

absl::Status SetInArm(const std::string& typed_key, const std::string& value, v1::Arm& arm) {
  const std::string canonical = Options::CanonicalName(typed_key);
  absl::string_view key = canonical;
  v1::SessionConfig& config = *arm.mutable_config();
  if (key == "learner") {
    config.mutable_learner()->set_name(value);
  } else if (key == "goal") {
    config.mutable_goal()->set_text(value);
  } else if (key == "teacher") {
    arm.mutable_teacher()->set_name(value);
  } else if (key == "taught_steps") {
    int64_t steps = 0;
    QUARRY_RETURN_IF_ERROR(WithContext(ParseValue(value, steps), key));
    arm.set_taught_steps(steps);
  } else if (absl::ConsumePrefix(&key, "env.")) {
    (*config.mutable_env_options())[std::string(key)] = value;
  } else if (absl::ConsumePrefix(&key, "goal.")) {
    (*config.mutable_goal()->mutable_options())[std::string(key)] = value;
  } else {
    (*config.mutable_learner()->mutable_options())[canonical] = value;
  }
  return absl::OkStatus();
}

absl::Status AddArms(const Settings& settings, v1::Study& study) {
  for (const Setting& setting : settings) {
    const std::pair<std::string, std::string> key =
        absl::StrSplit(setting.key, absl::MaxSplits('.', 1));
    if (key.first.empty() || key.second.empty()) {
      return InvalidArgument("arm setting ", Quoted(setting.key), " is not of the form LABEL.KEY");
    }
    const auto found = std::ranges::find(*study.mutable_arms(), key.first, &v1::Arm::label);
    v1::Arm& arm = found == study.mutable_arms()->end() ? *study.add_arms() : *found;
    arm.set_label(key.first);
    QUARRY_RETURN_IF_ERROR(SetInArm(key.second, setting.value, arm));
  }
  return absl::OkStatus();
}

}  // namespace

void StudyDraft::Declare(Arguments& arguments) {
  task.DeclareTask(arguments);
  target.Declare(arguments);
  arguments.Add("--learner NAME", learners, "A learner or a script; give it once for each")
      .Key("learners");
  arguments.Add("--set KEY=VALUE", options, "For each learner that has it, or LEARNER.KEY for one")
      .Key("options");
  arguments.Add("--vary KEY=A,B", vary, "Try each value; KEY may also be env.KEY or goal.KEY");
  arguments
      .Add("--arm LABEL.KEY=VALUE", arms,
           "A contender with settings of its own; KEY may be learner")
      .Key("arms");
  arguments.Add("--seeds N", seeds, "Runs of each learner [10]");
  arguments.Add("--seed N", task.seed, "The first seed [0]");
  arguments.Add("--test-at-episode N", test_at_episodes, "Evaluate at this episode too")
      .Key("test_at_episodes");
  arguments.Add("--eval-episodes N", eval_episodes, "Greedy episodes in an evaluation [100]");
  arguments
      .Add("--eval-env-set KEY=VALUE", eval_env_options, "An environment option for evaluations")
      .Key("eval_env_options");
}

absl::StatusOr<v1::Study> StudyDraft::Build() const {
  v1::Study study;
  study.set_seeds(seeds);
  QUARRY_ASSIGN_OR_RETURN(*study.mutable_config(), task.Build());
  const EvaluationDraft evaluation{.episodes = eval_episodes, .env_options = eval_env_options};
  QUARRY_ASSIGN_OR_RETURN(*study.mutable_evaluation(), evaluation.Build(task.env));

  for (const std::string& learner : learners) {
    v1::Arm& arm = *study.add_arms();
    arm.set_label(learner);
    arm.mutable_config()->mutable_learner()->set_name(learner);
  }
  QUARRY_RETURN_IF_ERROR(AddArms(arms, study));
  for (const Setting& setting : options) {
    v1::Sweep& sweep = *study.add_sweeps();
    sweep.set_option(setting.key);
    sweep.add_values(setting.value);
  }
  for (const Setting& setting : vary) {
    v1::Sweep& sweep = *study.add_sweeps();
    sweep.set_option(setting.key);
    for (const absl::string_view value : absl::StrSplit(setting.value, ',')) {
      sweep.add_values(std::string(absl::StripAsciiWhitespace(value)));
    }
  }

  QUARRY_ASSIGN_OR_RETURN(const std::optional<v1::Target> given, target.Build());
  v1::Target last = given.value_or(v1::Target());
  if (last.steps() == 0) last.set_steps(last.episodes() > 0 ? kStepsForEpisodes : kDefaultSteps);
  std::vector<int64_t> tests = test_at_episodes;
  std::ranges::sort(tests);
  for (const int64_t episodes : tests) {
    if (episodes == 0 || episodes >= last.episodes()) {
      return InvalidArgument("a test at episode ", episodes,
                             " must be from 1, and before --episodes");
    }
    (*study.add_stages() = last).set_episodes(episodes);
  }
  *study.add_stages() = last;
  return study;
}

}  // namespace quarry::cli
