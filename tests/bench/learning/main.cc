#include <cstdio>
#include <functional>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "sections.h"

ABSL_FLAG(int, seeds, 3, "How many seeds to run");
ABSL_FLAG(uint64_t, first_seed, 7000, "The first of them");
ABSL_FLAG(std::vector<std::string>, steps, std::vector<std::string>({"2000", "5000", "20000"}),
          "Where to score, in the sections suite, new, held-out and cost");
ABSL_FLAG(std::vector<std::string>, set, {}, "Options of fuzzy-qmap, as name=value,...");

namespace quarry::bench {
namespace {

Plan ReadPlan() {
  Plan plan;
  for (int i = 0; i < std::max(1, absl::GetFlag(FLAGS_seeds)); ++i) {
    plan.seeds.push_back(absl::GetFlag(FLAGS_first_seed) + i);
  }
  for (const std::string& steps : absl::GetFlag(FLAGS_steps)) {
    plan.steps.push_back(std::stoll(steps));
  }
  for (const std::string& option : absl::GetFlag(FLAGS_set)) {
    plan.learner_options.insert(std::pair<std::string, std::string>(absl::StrSplit(option, '=')));
  }
  return plan;
}

void Run(std::vector<std::string> chosen) {
  const Plan plan = ReadPlan();
  std::map<std::string, std::function<void(const Plan&)>> sections = {
      {"cmac", RaceCmac}, {"rig", ChangeRig},    {"set-points", HoldSetPoints},
      {"aids", TryAids},  {"cost", MeasureCost},
  };
  for (const Task& task : kTasks) {
    for (const std::string& name : {task.group, task.name}) {
      sections.emplace(name, [name](const Plan& plan) { ScoreGroup(plan, name); });
    }
  }
  std::vector<std::string> names;
  names.reserve(sections.size());
  for (const auto& [name, section] : sections) names.push_back(name);
  for (const std::string& name : chosen) {
    if (!sections.contains(name)) Check(UnknownName("section", name, names));
  }
  if (chosen.empty()) chosen = {"suite", "new", "held-out", "rig", "cmac", "cost"};
  for (const std::string& name : chosen) {
    absl::PrintF("\n%s, %d seeds from %d\n", name, plan.seeds.size(), plan.seeds[0]);
    sections.at(name)(plan);
  }
}

}  // namespace
}  // namespace quarry::bench

int main(int argc, char** argv) {
  absl::SetProgramUsageMessage(
      "[suite] [new] [held-out] [rig] [cmac] [set-points] [aids] [cost] [TASK...] [FLAGS]");
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  try {
    const std::vector<char*> arguments = absl::ParseCommandLine(argc, argv);
    quarry::bench::Run({arguments.begin() + 1, arguments.end()});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
