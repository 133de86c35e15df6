#include "session/blueprint.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "fuzzy/goal_stage.h"
#include "session/client_spec.h"
#include "session/describe.h"
#include "session/random_policy.h"

namespace quarry {
namespace {

using TextMap = google::protobuf::Map<std::string, std::string>;

constexpr double kLongestDeadlineSeconds = 3600;
// For the goal of a player that has no discount of its own.
constexpr double kDefaultGamma = 0.99;
constexpr size_t kMaxAnnotationBytes = 256 << 10;

OptionValues ReadValues(const TextMap& map) { return {map.begin(), map.end()}; }

bool IsFileOption(const EnvironmentDescriptor& environment, absl::string_view name) {
  return std::ranges::any_of(environment.options, [name](const OptionSpec& option) {
    return option.type == OptionType::kFile && absl::EqualsIgnoreCase(option.name, name);
  });
}

absl::Status CheckCopyCount(int copies) {
  if (copies >= 1 && copies <= kMaxCopies) return absl::OkStatus();
  return InvalidArgument("copies is ", copies, "; choose 1 to ", kMaxCopies);
}

absl::Status CheckMemory(double bytes, const SizeLimits& limits) {
  if (bytes <= static_cast<double>(limits.memory_bytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the session may need ", std::ceil(bytes / (1 << 20)), " MiB of memory, and ",
      limits.memory_bytes >> 20, " MiB is allowed; use fewer copies or a smaller map"));
}

absl::Status FillGeneralDefaults(v1::SessionConfig& config) {
  if (config.copies() == 0) config.set_copies(1);
  if (config.restart() == v1::RESTART_UNSPECIFIED) config.set_restart(v1::RESTART_SAME_STEP);
  if (config.checks() == v1::CHECKS_UNSPECIFIED) config.set_checks(v1::CHECKS_QUICK);
  if (!v1::Restart_IsValid(config.restart()) || !v1::Checks_IsValid(config.checks())) {
    return InvalidArgument("restart or checks has a number that this server does not know");
  }
  const double deadline = config.step_deadline_seconds();
  if (!(deadline == 0 || (deadline >= 0.001 && deadline <= kLongestDeadlineSeconds))) {
    return InvalidArgument("the step deadline is ", deadline, " s; choose 0.001 to ",
                           kLongestDeadlineSeconds, ", or 0 for none");
  }
  if (config.has_client_env() == !config.env().empty()) {
    return InvalidArgument(config.has_client_env() ? "give env or client_env, not both"
                                                   : "no environment is given; set env");
  }
  size_t annotation_bytes = 0;
  for (const auto& [name, text] : config.annotations())
    annotation_bytes += name.size() + text.size();
  if (annotation_bytes > kMaxAnnotationBytes) {
    return InvalidArgument("the annotations take ", annotation_bytes, " bytes; at most ",
                           kMaxAnnotationBytes, " are kept");
  }
  return CheckCopyCount(config.copies());
}

// Builds the hosted environment, and spells out its name and options in the config.
absl::StatusOr<const EnvironmentDescriptor*> BuildEnvironment(SessionParts& parts) {
  Blueprint& blueprint = parts.blueprint;
  v1::SessionConfig& config = blueprint.config;
  QUARRY_ASSIGN_OR_RETURN(const EnvironmentDescriptor* descriptor,
                          Environments::Find(config.env()));
  OptionValues given = ReadValues(config.env_options());
  for (const auto& [name, value] : given) {
    if (IsFileOption(*descriptor, name) && !value.empty()) {
      return InvalidArgument("option ", name, " is a file; send its content in env_files");
    }
  }
  for (const auto& [name, content] : config.env_files()) {
    if (!IsFileOption(*descriptor, name)) {
      return InvalidArgument(descriptor->name, " takes no file named ", Quoted(name));
    }
    given[name] = content;
  }
  const absl::StatusOr<Options> options = Options::Parse(descriptor->options, given);
  QUARRY_RETURN_IF_ERROR(WithContext(options.status(), descriptor->name));
  blueprint.memory_estimate = descriptor->estimate_memory(*options, config.copies());
  QUARRY_RETURN_IF_ERROR(CheckMemory(blueprint.memory_estimate, blueprint.limits));
  auto environment = descriptor->create(*options, config.copies());
  QUARRY_RETURN_IF_ERROR(WithContext(environment.status(), descriptor->name));
  parts.environment = *std::move(environment);
  blueprint.spec = parts.environment->spec();

  config.set_env(descriptor->name);
  config.clear_env_options();
  config.clear_env_files();
  for (const auto& [name, value] : options->values()) {
    if (!IsFileOption(*descriptor, name)) {
      (*config.mutable_env_options())[name] = value;
    } else if (!value.empty()) {
      (*config.mutable_env_files())[name] = value;
    }
  }
  return descriptor;
}

// The names that can play a seat without learning.
std::vector<std::string> FixedPlayers(const EnvironmentDescriptor* environment) {
  std::vector<std::string> names{kRandomPlayer};
  if (environment == nullptr) return names;
  for (const ScriptDescriptor& script : environment->scripts) names.push_back(script.name);
  names.emplace_back(kRemotePlayer);
  return names;
}

// Null for a player that does not learn. The player's name must have been resolved.
const LearnerDescriptor* LearnerOf(const v1::Player& player) {
  return Learners::Find(player.name()).value_or(nullptr);
}

Options OptionsOf(const LearnerDescriptor& learner, const v1::Player& resolved) {
  return *Options::Parse(learner.options, ReadValues(resolved.options()));
}

absl::Status ResolveNameAndOptions(const EnvironmentDescriptor* environment, const SeatSpec& seat,
                                   v1::Player& player) {
  std::vector<std::string> choices = FixedPlayers(environment);
  const LearnerDescriptor* learner = LearnerOf(player);
  const std::string name = learner ? learner->name : absl::AsciiStrToLower(player.name());
  if (learner == nullptr && std::ranges::count(choices, name) == 0) {
    const std::vector<std::string> learners = Learners::Names();
    choices.insert(choices.begin(), learners.begin(), learners.end());
    return UnknownName("learner", player.name(), choices);
  }
  OptionValues given = ReadValues(player.options());
  if (learner != nullptr && learner->seat_defaults) {
    OptionValues defaults = learner->seat_defaults(seat);
    for (const auto& [typed, value] : given) defaults.erase(Options::CanonicalName(typed));
    given.merge(defaults);
  }
  const absl::StatusOr<Options> options =
      Options::Parse(learner ? learner->options : std::span<const OptionSpec>(), given);
  QUARRY_RETURN_IF_ERROR(WithContext(options.status(), name));
  player.set_name(name);
  *player.mutable_options() = TextMap(options->values().begin(), options->values().end());
  return absl::OkStatus();
}

// A seat takes its own entry, else its default player, else the session's learner, else a client.
absl::Status AssignPlayers(const EnvironmentDescriptor* environment, Blueprint& blueprint) {
  v1::SessionConfig& config = blueprint.config;
  const EnvironmentSpec& spec = blueprint.spec;
  std::vector<std::string> seat_names;
  seat_names.reserve(spec.seats.size());
  for (const SeatSpec& seat : spec.seats) seat_names.push_back(seat.name);
  for (const auto& [name, player] : config.seats()) {
    if (std::ranges::count(seat_names, name) == 0) return UnknownName("seat", name, seat_names);
  }
  const v1::Player learner = config.learner();
  if (config.has_learner()) {
    QUARRY_RETURN_IF_ERROR(
        ResolveNameAndOptions(environment, spec.seats[0], *config.mutable_learner()));
  }
  for (const SeatSpec& seat : spec.seats) {
    v1::Player& player = (*config.mutable_seats())[seat.name];
    if (player.name().empty() && !seat.default_player.empty()) {
      player.set_name(seat.default_player);
    } else if (player.name().empty() && config.has_learner()) {
      player.MergeFrom(std::exchange(player, learner));
    } else if (player.name().empty()) {
      if (environment == nullptr) return InvalidArgument("client_env needs a learner");
      player.set_name(kRemotePlayer);
    }
    QUARRY_RETURN_IF_ERROR(ResolveNameAndOptions(environment, seat, player));
    if (!player.has_seed()) player.set_seed(config.seed());
    if (!seat.default_player.empty()) continue;

    if (!player.has_goal() && config.has_goal()) *player.mutable_goal() = config.goal();
    if (player.goal().text().empty() && !spec.default_goal.empty()) {
      player.mutable_goal()->set_text(spec.default_goal);
    }
    if (player.goal().text().empty() && !player.goal().options().empty()) {
      return InvalidArgument("there are goal options but no goal");
    }
    if (!player.goal().text().empty() && !spec.default_goal_mode.empty()) {
      player.mutable_goal()->mutable_options()->insert({"mode", spec.default_goal_mode});
    }
  }
  return absl::OkStatus();
}

LearnerSetup SetupFor(const Blueprint& blueprint, const SeatSpec& seat) {
  const v1::Player& player = blueprint.config.seats().at(seat.name);

  return {seat, OptionsOf(*LearnerOf(player), player),
          Random::Stream(player.seed(), absl::StrCat("learner/", seat.name)),
          blueprint.config.copies(),
          absl::StrCat(blueprint.spec.goal_declarations, "\n", player.goal().text())};
}

// Adds the session's buffers and its learners to the environment's own estimate.
absl::Status EstimateMemory(Blueprint& blueprint) {
  constexpr int kFrames = 3;
  constexpr int kBookkeeping = 96;
  double bytes = blueprint.memory_estimate;
  size_t per_copy = kBookkeeping + kFrames * sizeof(float) * blueprint.spec.info.size();
  for (const SeatSpec& seat : blueprint.spec.seats) {
    per_copy += kBookkeeping + sizeof(float) * seat.action.size() +
                kFrames * (sizeof(float) * seat.observation.size() + seat.mask_width());
    if (const LearnerDescriptor* learner = LearnerOf(blueprint.config.seats().at(seat.name))) {
      bytes += learner->estimate_memory(SetupFor(blueprint, seat));
    }
  }
  bytes += per_copy * PaddedCopies(blueprint.config.copies());
  QUARRY_RETURN_IF_ERROR(CheckMemory(bytes, blueprint.limits));
  blueprint.memory_estimate = static_cast<size_t>(bytes);
  return absl::OkStatus();
}

absl::StatusOr<SeatParts> BuildSeat(const SessionParts& parts, int index) {
  const Blueprint& blueprint = parts.blueprint;
  const SeatSpec& seat = blueprint.spec.seats[index];
  const v1::Player& player = blueprint.config.seats().at(seat.name);
  SeatParts built;
  QUARRY_ASSIGN_OR_RETURN(built.goal,
                          BuildGoal(player, blueprint.spec, index, blueprint.config.copies()));
  if (const LearnerDescriptor* descriptor = LearnerOf(player)) {
    auto learner = descriptor->create(SetupFor(blueprint, seat));
    QUARRY_RETURN_IF_ERROR(WithContext(learner.status(), descriptor->name));
    built.learner = *std::move(learner);
  } else if (player.name() == kRandomPlayer) {
    QUARRY_ASSIGN_OR_RETURN(built.policy, MakeRandomPolicy(seat.action));
  } else if (player.name() != kRemotePlayer) {
    QUARRY_ASSIGN_OR_RETURN(built.policy, parts.environment->Script(player.name(), index));
  }
  return built;
}

}  // namespace

absl::StatusOr<SessionParts> BuildParts(const v1::SessionConfig& config, const SizeLimits& limits) {
  SessionParts parts{.blueprint = {.config = config, .limits = limits}};
  Blueprint& blueprint = parts.blueprint;
  QUARRY_RETURN_IF_ERROR(FillGeneralDefaults(blueprint.config));
  const EnvironmentDescriptor* environment = nullptr;
  if (config.has_client_env()) {
    if (!config.env_options().empty() || !config.env_files().empty()) {
      return InvalidArgument("the client's own environment takes no options");
    }
    QUARRY_ASSIGN_OR_RETURN(blueprint.spec, ReadClientSpec(config.client_env()));
    *blueprint.config.mutable_client_env() = ToProto(blueprint.spec);
  } else {
    QUARRY_ASSIGN_OR_RETURN(environment, BuildEnvironment(parts));
  }
  QUARRY_RETURN_IF_ERROR(AssignPlayers(environment, blueprint));
  QUARRY_RETURN_IF_ERROR(EstimateMemory(blueprint));
  for (int seat = 0; seat < std::ssize(blueprint.spec.seats); ++seat) {
    QUARRY_ASSIGN_OR_RETURN(parts.seats.emplace_back(), BuildSeat(parts, seat));
  }
  return parts;
}

absl::StatusOr<Blueprint> WithCopies(Blueprint blueprint, int copies) {
  QUARRY_RETURN_IF_ERROR(CheckCopyCount(copies));
  blueprint.config.set_copies(copies);
  blueprint.memory_estimate = 0;
  QUARRY_RETURN_IF_ERROR(EstimateMemory(blueprint));
  return blueprint;
}

absl::StatusOr<std::unique_ptr<RewardStage>> BuildGoal(const v1::Player& player,
                                                       const EnvironmentSpec& spec, int seat,
                                                       int copies) {
  if (player.goal().text().empty()) return nullptr;
  GoalSetup setup{player.goal().text(),
                  ReadValues(player.goal().options()),
                  kDefaultGamma,
                  &spec,
                  seat,
                  copies};
  if (const LearnerDescriptor* learner = LearnerOf(player)) {
    const Options options = OptionsOf(*learner, player);
    if (options.Has("gamma")) setup.gamma = options.Real("gamma");
  }
  auto stage = MakeGoalStage(setup);
  QUARRY_RETURN_IF_ERROR(WithContext(stage.status(), "goal"));
  return stage;
}

}  // namespace quarry
