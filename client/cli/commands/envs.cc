#include "cli/frame/catalog_text.h"
#include "cli/frame/command.h"
#include "cli/frame/reports.h"
#include "quarry/client/client.h"

namespace quarry::cli::envs_command {
namespace {

std::string Describe(const v1::EnvironmentInfo& env, bool in_full) {
  TextTable table;
  for (auto [label, lines] : DescribeEnvironment(env.spec())) {
    for (const std::string& line : lines) table.Add({std::exchange(label, ""), line});
  }
  for (const v1::ScriptInfo& script : env.scripts()) {
    if (in_full) table.Add({"script", absl::StrCat(script.name(), ": ", script.help())});
  }
  if (!in_full && !env.options().empty()) table.Add({"options", OptionDefaults(env.options())});
  return absl::StrCat(env.name(), ": ", env.help(), "\n", table.Render("  "),
                      in_full ? OptionTable(env.options()) : "");
}

class Envs : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("NAME", name_, "Show this one in full");
  }

  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.AnyServer());
    QUARRY_ASSIGN_OR_RETURN(const auto catalog, server.ListEnvironments());
    if (!name_.empty()) {
      QUARRY_ASSIGN_OR_RETURN(const auto env,
                              FindInfo(catalog.environments(), "environment", name_));
      context.Print(env, Describe(env, /*in_full=*/true));
      return absl::OkStatus();
    }
    std::string text;
    for (const v1::EnvironmentInfo& env : catalog.environments()) {
      absl::StrAppend(&text, Describe(env, /*in_full=*/false), "\n");
    }
    context.Print(catalog, text + "`quarry envs NAME` explains the options.");
    return absl::OkStatus();
  }

  std::string name_;
};

const bool kRegistered = AddCommand<Envs>("envs", "List the environments, with spaces and options");

}  // namespace
}  // namespace quarry::cli::envs_command
