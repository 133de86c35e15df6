#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/frame/command.h"
#include "cli/frame/reports.h"
#include "fuzzy/goal_stage.h"
#include "session/describe.h"
#include "session/session.h"

namespace quarry::cli::reference_command {
namespace {

std::string Row(std::initializer_list<std::string> cells) {
  std::string row = "|";
  for (const std::string& cell : cells) {
    absl::StrAppend(&row, " ", absl::StrReplaceAll(cell, {{"|", "\\|"}, {"\n", " "}}), " |");
  }
  return row + "\n";
}

std::string Code(const std::string& text) { return text.empty() ? "" : "`" + text + "`"; }

std::string OptionRows(const std::vector<OptionSpec>& options) {
  if (options.empty()) return "";
  std::string table = "\n| Option | Default | Allowed | Meaning |\n|---|---|---|---|\n";
  for (const OptionSpec& option : options) {
    table += Row({Code(option.name), Code(option.default_value), option.Allowed(), option.help});
  }
  return table;
}

template <typename Descriptor>
std::string Opening(const Descriptor& descriptor) {
  return absl::StrCat("\n### ", descriptor.name, "\n\n", descriptor.help, ".",
                      descriptor.aliases.empty()
                          ? ""
                          : " Also called " + absl::StrJoin(descriptor.aliases, ", ") + ".",
                      "\n");
}

absl::StatusOr<std::string> EnvironmentPage(const EnvironmentDescriptor& environment) {
  v1::SessionConfig config;
  config.set_env(environment.name);
  QUARRY_ASSIGN_OR_RETURN(const auto session, Session::Create(config));
  const v1::EnvironmentSpec spec = ToProto(session->spec());
  std::string page = Opening(environment) + "\n";
  for (const auto& [label, text] : DescribeEnvironment(spec)) {
    absl::StrAppend(&page, "- **", label, "**: ", absl::StrJoin(text, "; "), "\n");
  }
  for (const ScriptDescriptor& script : environment.scripts) {
    absl::StrAppend(&page, "- **script** `", script.name, "`: ", script.help, "\n");
  }
  return page + OptionRows(environment.options);
}

std::string CommandPage(const std::string& name, const CommandEntry& entry) {
  std::string page = absl::StrCat("\n### quarry ", name, "\n\n", entry.help, ".\n");
  const auto& arguments = entry.command->arguments().all();
  if (!arguments.empty()) page += "\n| Argument | Meaning [default] |\n|---|---|\n";
  for (const Argument& argument : arguments) {
    page +=
        Row({Code(argument.name + (argument.value_name.empty() ? "" : " " + argument.value_name)),
             argument.help});
  }
  return page;
}

class Reference : public Command {
  absl::Status Run(Context& context) override {
    std::string page =
        "# Reference\n\nEvery [environment](#environments), [learner](#learners), [goal "
        "option](#goals) and\n"
        "[command](#commands). `quarry reference > docs/reference.md` writes this page.\n\n## "
        "Environments\n";
    for (const EnvironmentDescriptor* environment : Environments::All()) {
      QUARRY_ASSIGN_OR_RETURN(const std::string part, EnvironmentPage(*environment));
      page += part;
    }
    page += "\n## Learners\n";
    for (const LearnerDescriptor* learner : Learners::All())
      page += Opening(*learner) + OptionRows(learner->options);
    page += "\n## Goals\n" + OptionRows(GoalOptions()) + "\n## Commands\n";
    for (const auto& [name, entry] : Commands()) {
      if (entry.command) page += CommandPage(name, entry);
    }
    context.Print(Json::Object({{"markdown", page}}), page);
    return absl::OkStatus();
  }
};

const bool kRegistered =
    AddCommand<Reference>("reference", "Print every environment, learner and command, as Markdown");

}  // namespace
}  // namespace quarry::cli::reference_command
