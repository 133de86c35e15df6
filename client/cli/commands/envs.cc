#include "cli/frame/catalog_text.h"
#include "cli/frame/command.h"
#include "cli/frame/reports.h"
#include "quarry/client/client.h"

namespace quarry::cli::envs_command {
namespace {

using Dimensions = google::protobuf::RepeatedPtrField<v1::Dimension>;

void AddDimensions(TextTable& table, std::string label, const Dimensions& dimensions) {
  for (const v1::Dimension& dimension : dimensions) {
    table.Add({std::exchange(label, ""), FormatDimension(dimension)});
  }
}

std::string Describe(const v1::EnvironmentInfo& env, bool in_full) {
  const v1::EnvironmentSpec& spec = env.spec();
  TextTable table;
  std::vector<std::string> seats;
  for (const v1::SeatSpec& seat : spec.seats()) {
    seats.push_back(seat.default_player().empty()
                        ? seat.name()
                        : absl::StrCat(seat.name(), " (", seat.default_player(), ")"));
  }
  if (seats.size() > 1) table.Add({"seats", absl::StrJoin(seats, ", ")});
  AddDimensions(table, "observation", spec.seats(0).observation());
  AddDimensions(table, "action", spec.seats(0).action());
  if (!in_full) {
    if (!env.options().empty()) table.Add({"options", OptionDefaults(env.options())});
    return absl::StrCat(env.name(), ": ", env.help(), "\n", table.Render("  "));
  }
  AddDimensions(table, "info", spec.info());
  if (spec.has_solved_return())
    table.Add({"solved", "at return " + FormatNumber(spec.solved_return())});
  if (spec.has_solved_success_rate()) {
    table.Add({"solved", "at success " + FormatShare(spec.solved_success_rate())});
  }
  if (!spec.default_goal().empty()) table.Add({"goal", spec.default_goal()});
  for (const v1::ScriptInfo& script : env.scripts()) {
    table.Add({"script", absl::StrCat(script.name(), ": ", script.help())});
  }
  return absl::StrCat(env.name(), ": ", env.help(), "\n", table.Render("  "),
                      OptionTable(env.options()));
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
