#include "cli/papers/paper.h"

#include <algorithm>
#include <string_view>

#include "analysis/studies/study_run.h"

namespace quarry {
const std::map<std::string, std::string_view>& PaperStudies();
}

namespace quarry::cli {

void Reproduction::AddStudy(const std::string& name, const std::string& title,
                            StudyResults results) {
  sections_.emplace_back(StudySection(results)).heading = title;
  studies_.emplace(name, std::move(results));
}

int Reproduction::ArmIndex(const std::string& study, const std::string& label) const {
  const auto& arms = studies_.at(study).summary().arms();
  return std::ranges::find(arms, label, &v1::ArmSummary::label) - arms.begin();
}

const v1::ArmSummary& Reproduction::Arm(const std::string& study, const std::string& label) const {
  return studies_.at(study).summary().arms().at(ArmIndex(study, label));
}

const v1::StageSummary& Reproduction::Stage(const std::string& study, const std::string& label,
                                            int64_t episodes) const {
  const auto& stages = studies_.at(study).plan().study().stages();
  const auto stage =
      episodes == 0 ? stages.end() - 1 : std::ranges::find(stages, episodes, &v1::Target::episodes);
  return Arm(study, label).stages().at(stage - stages.begin());
}

int Reproduction::MedianSeed(const std::string& study, const std::string& label) const {
  std::vector<std::pair<double, int>> ranked;
  for (const v1::StudyRun& run : studies_.at(study).runs(ArmIndex(study, label))) {
    ranked.emplace_back(run.stages().empty() ? 0 : run.stages().rbegin()->score().success_rate(),
                        ranked.size());
  }
  std::ranges::sort(ranked);
  return ranked[ranked.size() / 2].second;
}

absl::StatusOr<Snapshot> Reproduction::Rerun(const std::string& study, const std::string& label,
                                             int seed_index) const {
  const StudyPlan& plan = studies_.at(study).plan();
  QUARRY_ASSIGN_OR_RETURN(StudyRun run, StudyRun::Create(plan, seed_index * plan.arms().size() +
                                                                   ArmIndex(study, label)));
  run.Advance();
  return run.Save();
}

void Reproduction::AddFigures(PageSection section, const std::vector<std::string>& names) {
  std::erase_if(section.plots,
                [&](const v1::Plot& plot) { return std::ranges::count(names, plot.name()) == 0; });
  sections_.push_back(std::move(section));
}

std::string StudyConfig(const PaperDescriptor& paper, const std::string& study) {
  return std::string(PaperStudies().at(absl::StrCat(paper.name, ".", study, ".yaml")));
}

}  // namespace quarry::cli
