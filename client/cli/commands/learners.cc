#include "cli/frame/catalog_text.h"
#include "cli/frame/command.h"
#include "quarry/client/client.h"

namespace quarry::cli::learners_command {
namespace {

class ListLearners : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("NAME", name_, "Show this one in full");
  }

  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.AnyServer());
    QUARRY_ASSIGN_OR_RETURN(const auto catalog, server.ListLearners());
    if (!name_.empty()) {
      QUARRY_ASSIGN_OR_RETURN(const auto learner, FindInfo(catalog.learners(), "learner", name_));
      context.Print(learner, absl::StrCat(learner.name(), ": ", learner.help(), "\n",
                                          OptionTable(learner.options())));
      return absl::OkStatus();
    }
    std::string text;
    for (const v1::LearnerInfo& learner : catalog.learners()) {
      absl::StrAppend(&text, learner.name(), ": ", learner.help(), "\n  ",
                      OptionDefaults(learner.options()), "\n\n");
    }
    for (const v1::ScriptInfo& script : catalog.scripts()) {
      absl::StrAppend(&text, script.name(), " (scripted): ", script.help(), "\n\n");
    }
    context.Print(catalog, text + "`quarry learners NAME` explains the options.");
    return absl::OkStatus();
  }

  std::string name_;
};

const bool kRegistered =
    AddCommand<ListLearners>("learners", "List the learners, with their options");

}  // namespace
}  // namespace quarry::cli::learners_command
