#include "cli/frame/session_draft.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/frame/config_file.h"
#include "cli/frame/run_folder.h"

namespace quarry::cli {
namespace {

// A seat that has only options or a seed of its own is played by the session's learner.
v1::Player& SeatPlayer(v1::SessionConfig& config, const std::string& seat) {
  const std::string name = Options::CanonicalName(seat);
  if (!config.seats().contains(name)) (*config.mutable_seats())[name] = config.learner();
  return config.mutable_seats()->at(name);
}

absl::Status SetSeats(const SessionDraft& draft, v1::SessionConfig& config) {
  for (const Setting& seat : draft.seats) {
    v1::Player& player = SeatPlayer(config, seat.key);
    if (player.name() != seat.value) player.Clear();
    player.set_name(seat.value);
  }
  for (const Setting& setting : draft.seat_options) {
    const std::pair<std::string, std::string> key =
        absl::StrSplit(setting.key, absl::MaxSplits('.', 1));
    if (key.second.empty()) {
      return InvalidArgument("seat option ", Quoted(setting.key), " is not of the form SEAT.KEY");
    }
    v1::Player& player = SeatPlayer(config, key.first);
    SetLearnerOptions(player.name(), {{key.second, setting.value}}, *player.mutable_options());
  }
  for (const Setting& setting : draft.seat_seeds) {
    uint64_t seed = 0;
    QUARRY_RETURN_IF_ERROR(WithContext(ParseValue(setting.value, seed), "seed of " + setting.key));
    SeatPlayer(config, setting.key).set_seed(seed);
  }
  return absl::OkStatus();
}

std::map<std::string, std::string> InKeyOrder(const StringMap& options) {
  return {options.begin(), options.end()};
}

void AddOptions(ConfigWriter& yaml, std::vector<std::string> path, const StringMap& options) {
  path.emplace_back();
  for (const auto& [key, value] : InKeyOrder(options)) {
    path.back() = key;
    if (!value.empty()) yaml.Add(path, value);
  }
}

// Only what sets a seat apart from the session's learner or the environment's default.
void AddSeats(ConfigWriter& yaml, const v1::Session& session, const v1::Player& learner) {
  std::map<std::string, v1::Player> special;
  for (const v1::SeatSpec& seat : session.spec().seats()) {
    const v1::Player& player = session.config().seats().at(seat.name());
    const bool usual = seat.default_player().empty()
                           ? player.name() == learner.name() &&
                                 InKeyOrder(player.options()) == InKeyOrder(learner.options())
                           : player.name() == seat.default_player();
    if (!usual) special[seat.name()] = player;
  }
  for (const auto& [seat, player] : special) yaml.Add({"seats", seat}, player.name());
  for (const auto& [seat, player] : special) {
    AddOptions(yaml, {"seat_options", seat}, player.options());
  }
  for (const v1::SeatSpec& seat : session.spec().seats()) {
    const v1::Player& player = session.config().seats().at(seat.name());
    if (player.seed() == session.config().seed()) continue;
    yaml.Add({"seat_seeds", seat.name()}, absl::StrCat(player.seed()));
  }
}

}  // namespace

void TargetDraft::Declare(Arguments& arguments) {
  arguments.Add("--steps N", steps, "Stop at this many steps in all");
  arguments.Add("--episodes N", episodes, "Stop at this many episodes in all");
  arguments.Add("--until-solved", solved, "Stop at the first greedy check that solves the task");
  arguments.Add("--until-sustained", sustained, "Stop at the third such check in a row");
}

absl::StatusOr<std::optional<v1::Target>> TargetDraft::Build() const {
  if (steps == 0) return InvalidArgument("steps is 0; choose 1 or more");
  if (episodes == 0) return InvalidArgument("episodes is 0; choose 1 or more");
  if (!steps && !episodes && !solved && !sustained) return std::nullopt;
  v1::Target target;
  target.set_steps(steps.value_or(0));
  target.set_episodes(episodes.value_or(0));
  target.set_solved(solved);
  target.set_sustained(sustained);
  return target;
}

void SessionDraft::DeclareTask(Arguments& arguments) {
  arguments.Add("--env NAME", env, "The environment; see `quarry envs`");
  arguments.Add("--env-set KEY=VALUE", env_options, "An option of the environment")
      .Key("env_options");
  arguments.Add("--goal TEXT", goal, "A goal in words, such as \"angle is near zero\"");
  arguments.Add("--goal-set KEY=VALUE", goal_options, "An option of the goal, such as mode=guide")
      .Key("goal_options");
  arguments.Add("--copies N", copies, "Copies of the environment that step together [1]");
  arguments.Add("--seat SEAT=PLAYER", seats, "A learner, a script or `remote` for one seat")
      .Key("seats");
  arguments.Add("--seat-set SEAT.KEY=VALUE", seat_options, "An option of one seat's learner")
      .Key("seat_options");
  arguments.Add("--checks quick|full|none", checks, "Greedy checks along the curve [quick]");
}

void SessionDraft::Declare(Arguments& arguments) {
  DeclareTask(arguments);
  arguments.Add("--learner NAME", learner, "For each seat with no player; see `quarry learners`");
  arguments.Add("--set KEY=VALUE", options, "An option of the learner").Key("options");
  arguments.Add("--seed N", seed, "Decides every random draw [0]");
  arguments.Add("--seat-seed SEAT=N", seat_seeds, "A seed for one seat's player").Key("seat_seeds");
  arguments.Add("--step-deadline TIME", step_deadline,
                "How long a step waits for remote seats, such as 100ms [for ever]");
}

absl::StatusOr<v1::SessionConfig> SessionDraft::Build() const {
  if (env.empty()) return InvalidArgument("name an environment with --env; see `quarry envs`");
  if (copies == 0) return InvalidArgument("copies is 0; choose 1 or more");
  v1::SessionConfig config;
  config.set_env(env);
  config.set_seed(seed);
  config.set_copies(copies);
  config.set_step_deadline_seconds(step_deadline.count());
  QUARRY_RETURN_IF_ERROR(
      SetEnvOptions(env, env_options, *config.mutable_env_options(), *config.mutable_env_files()));
  if (!learner.empty()) {
    config.mutable_learner()->set_name(learner);
    SetLearnerOptions(learner, options, *config.mutable_learner()->mutable_options());
  } else if (!options.empty()) {
    return InvalidArgument("--set needs --learner; for one seat, use --seat-set SEAT.KEY=VALUE");
  }
  if (!goal.empty() || !goal_options.empty()) {
    config.mutable_goal()->set_text(goal);
    SetOptions(goal_options, *config.mutable_goal()->mutable_options());
  }
  v1::Checks kind{};
  if (!v1::Checks_Parse("CHECKS_" + absl::AsciiStrToUpper(checks), &kind)) {
    return UnknownName("kind of checks", checks, std::vector<std::string>{"quick", "full", "none"});
  }
  config.set_checks(kind);
  QUARRY_RETURN_IF_ERROR(SetSeats(*this, config));
  return config;
}

void EvaluationDraft::Declare(Arguments& arguments) {
  arguments.Add("--episodes N", episodes, "How many greedy episodes [100]");
  arguments.Add("--seed N", seed, "Episode i is seeded with N + i [starts that training avoids]");
  arguments.Add("--env-set KEY=VALUE", env_options, "Change an option of the environment");
}

absl::StatusOr<v1::EvaluationConfig> EvaluationDraft::Build(const std::string& env) const {
  if (episodes == 0) return InvalidArgument("episodes is 0; choose 1 or more");
  v1::EvaluationConfig config;
  config.set_episodes(episodes);
  if (seed) config.set_seed(*seed);
  QUARRY_RETURN_IF_ERROR(
      SetEnvOptions(env, env_options, *config.mutable_env_options(), *config.mutable_env_files()));
  return config;
}

std::map<std::string, std::string> ConfigFiles(const v1::Session& session) {
  const v1::SessionConfig& config = session.config();
  std::map<std::string, std::string> files;
  StringMap env_options = config.env_options();
  for (const auto& [option, bytes] : config.env_files()) {
    if (!bytes.empty()) files[env_options[option] = "env-" + option] = bytes;
  }
  // The first seat that the session's learner plays has its options with the defaults filled in.
  v1::Player usual;
  for (const v1::SeatSpec& seat : session.spec().seats()) {
    if (seat.default_player().empty() && usual.name().empty())
      usual = config.seats().at(seat.name());
  }

  ConfigWriter yaml;
  yaml.Add({"env"}, config.env());
  if (!usual.name().empty()) yaml.Add({"learner"}, usual.name());
  yaml.Add({"seed"}, absl::StrCat(config.seed()));
  const v1::Target& target = session.progress().target();
  if (target.steps() > 0) yaml.Add({"steps"}, absl::StrCat(target.steps()));
  if (target.episodes() > 0) yaml.Add({"episodes"}, absl::StrCat(target.episodes()));
  if (target.solved()) yaml.Add({"until_solved"}, "true");
  if (target.sustained()) yaml.Add({"until_sustained"}, "true");
  if (config.copies() > 1) yaml.Add({"copies"}, absl::StrCat(config.copies()));
  if (config.checks() > v1::CHECKS_QUICK) {
    yaml.Add({"checks"},
             absl::AsciiStrToLower(absl::StripPrefix(v1::Checks_Name(config.checks()), "CHECKS_")));
  }
  if (config.step_deadline_seconds() > 0) {
    yaml.Add({"step_deadline"}, absl::StrCat(config.step_deadline_seconds(), "s"));
  }
  if (!config.goal().text().empty()) yaml.Add({"goal"}, config.goal().text());
  AddOptions(yaml, {"goal_options"}, config.goal().options());
  AddOptions(yaml, {"env_options"}, env_options);
  AddOptions(yaml, {"options"}, usual.options());
  AddSeats(yaml, session, usual);
  files[kConfigFile] = yaml.text();
  return files;
}

}  // namespace quarry::cli
