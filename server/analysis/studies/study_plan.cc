#include "analysis/studies/study_plan.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "analysis/studies/study_run.h"

namespace quarry {
namespace {

using StudyOptions = google::protobuf::Map<std::string, std::string>;

// The option that a sweep names: "cmac.alpha" has the owner "cmac", and "gamma" none.
struct SweptOption {
  explicit SweptOption(const std::string& typed) {
    const size_t dot = typed.find('.');
    if (dot != std::string::npos) owner = typed.substr(0, dot);
    name = Options::CanonicalName(typed.substr(dot + 1));
  }

  // Where it is kept in this config, or null if the config's learner has no such option.
  StudyOptions* In(v1::SessionConfig& config) const {
    if (absl::EqualsIgnoreCase(owner, "env")) return config.mutable_env_options();
    if (absl::EqualsIgnoreCase(owner, "goal")) return config.mutable_goal()->mutable_options();
    const LearnerDescriptor* learner = Learners::Find(config.learner().name()).value_or(nullptr);
    if (learner == nullptr) return nullptr;
    // An owner that lacks the option is refused later, with its choices.
    const bool applies = owner.empty()
                             ? std::ranges::count(learner->options, name, &OptionSpec::name) > 0
                             : Learners::Find(owner).value_or(nullptr) == learner;
    return applies ? config.mutable_learner()->mutable_options() : nullptr;
  }

  std::string owner;
  std::string name;
};

absl::Status CheckSweepApplies(const v1::Sweep& sweep, std::vector<v1::Arm> arms) {
  if (sweep.values().empty()) return InvalidArgument(Quoted(sweep.option()), " has no values");
  const SweptOption option(sweep.option());
  std::set<std::string> choices;
  for (v1::Arm& arm : arms) {
    if (option.In(*arm.mutable_config()) != nullptr) return absl::OkStatus();
    const LearnerDescriptor* learner =
        Learners::Find(arm.config().learner().name()).value_or(nullptr);
    if (learner == nullptr) continue;
    for (const OptionSpec& spec : learner->options) {
      choices.insert(option.owner.empty() ? spec.name : learner->name + "." + spec.name);
    }
  }
  return UnknownName("option", sweep.option(), std::vector(choices.begin(), choices.end()));
}

// An option that the arm sets itself is left alone.
absl::StatusOr<std::vector<v1::Arm>> ApplySweeps(const v1::Study& study, v1::Arm merged,
                                                 v1::SessionConfig own) {
  *own.mutable_learner()->mutable_name() = merged.config().learner().name();
  std::vector<v1::Arm> arms = {std::move(merged)};
  for (const v1::Sweep& sweep : study.sweeps()) {
    const SweptOption option(sweep.option());
    const StudyOptions* fixed = option.In(own);
    if (fixed == nullptr || fixed->contains(option.name) || sweep.values().empty()) continue;
    if (arms.size() * sweep.values_size() > StudyPlan::kMaxArms) {
      return InvalidArgument("the study has more than ", StudyPlan::kMaxArms, " arms");
    }
    for (const v1::Arm& arm : std::exchange(arms, {})) {
      for (const std::string& value : sweep.values()) {
        v1::Arm& variant = arms.emplace_back(arm);
        (*option.In(*variant.mutable_config()))[option.name] = value;
        if (sweep.values_size() > 1)
          absl::StrAppend(variant.mutable_label(), " ", option.name, "=", value);
      }
    }
  }
  return arms;
}

absl::Status CheckStudyShape(const v1::Study& study) {
  constexpr size_t kMaxSweeps = 100;
  constexpr size_t kMaxConfigBytes = size_t{256} << 20;
  if (study.arms().empty()) return InvalidArgument("name at least one learner to compare");
  if (study.arms_size() > StudyPlan::kMaxArms || study.sweeps_size() > kMaxSweeps) {
    return InvalidArgument("a study has at most ", StudyPlan::kMaxArms, " arms and ", kMaxSweeps,
                           " sweeps");
  }
  double arms = study.arms_size();
  for (const v1::Sweep& sweep : study.sweeps()) arms *= sweep.values_size();
  if (std::min<double>(arms, StudyPlan::kMaxArms) * study.ByteSizeLong() > kMaxConfigBytes) {
    return InvalidArgument("the arms' configs and files come to more than ", kMaxConfigBytes >> 20,
                           " MiB");
  }
  if (study.seeds() < 1) return InvalidArgument("seeds is ", study.seeds(), "; choose 1 or more");
  if (study.stages().empty() || study.stages_size() > StudyPlan::kMaxStages) {
    return InvalidArgument("the study has ", study.stages_size(), " stages; give 1 to ",
                           StudyPlan::kMaxStages);
  }
  if (std::ranges::any_of(study.stages(),
                          [](const v1::Target& stage) { return stage.steps() < 1; })) {
    return InvalidArgument("every stage needs a limit on its steps, so that every run ends");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<StudyPlan> StudyPlan::Create(const v1::Study& study, const SizeLimits& limits) {
  QUARRY_RETURN_IF_ERROR(CheckStudyShape(study));
  StudyPlan plan;
  plan.limits_ = limits;
  plan.study_ = study;
  std::vector<v1::Arm> merged(study.arms().begin(), study.arms().end());
  for (int i = 0; i < study.arms_size(); ++i) {
    *merged[i].mutable_config() = study.config();
    merged[i].mutable_config()->MergeFrom(study.arms(i).config());
    if (merged[i].label().empty()) merged[i].set_label(merged[i].config().learner().name());
    QUARRY_ASSIGN_OR_RETURN(auto variants, ApplySweeps(study, merged[i], study.arms(i).config()));
    for (v1::Arm& variant : variants) QUARRY_RETURN_IF_ERROR(plan.AddArm(std::move(variant)));
  }
  for (const v1::Sweep& sweep : study.sweeps())
    QUARRY_RETURN_IF_ERROR(CheckSweepApplies(sweep, merged));
  return plan;
}

absl::Status StudyPlan::AddArm(v1::Arm arm) {
  constexpr size_t kLongestLabel = 200;
  if (arm.label().size() > kLongestLabel) {
    return InvalidArgument("the label ", Quoted(arm.label()), " is over ", kLongestLabel, " bytes");
  }
  if (arms_.size() == kMaxArms || (arms_.size() + 1) * study_.seeds() > kMaxRuns) {
    return InvalidArgument("a study has at most ", kMaxArms, " arms and ", kMaxRuns, " runs");
  }
  for (const Arm& other : arms_) {
    if (other.given.label() == arm.label())
      return InvalidArgument(Quoted(arm.label()), " is in the study twice");
  }
  arms_.push_back({std::move(arm)});
  QUARRY_ASSIGN_OR_RETURN(const StudyRun trial, StudyRun::Create(*this, arms_.size() - 1));
  QUARRY_RETURN_IF_ERROR(trial.CheckAhead());
  arms_.back().spec = trial.session().spec();
  run_memory_ = std::max(run_memory_, trial.memory_estimate());
  return absl::OkStatus();
}

v1::SessionConfig StudyPlan::ConfigOf(int run) const {
  v1::SessionConfig config = arms_[ArmOf(run)].given.config();
  config.set_seed(study_.config().seed() + run / arms_.size());
  return config;
}

}  // namespace quarry
