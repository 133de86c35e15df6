#include "cli/frame/checkpoint_argument.h"
#include "cli/frame/command.h"
#include "cli/frame/reports.h"
#include "cli/frame/session_draft.h"
#include "session/evaluation.h"
#include "session/training.h"

namespace quarry::cli::eval_command {
namespace {

class Eval : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("CHECKPOINT", checkpoint_, kCheckpointHelp).Required();
    evaluation_.Declare(arguments);
  }

  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(const Snapshot snapshot, LoadCheckpoint(context, checkpoint_));
    QUARRY_ASSIGN_OR_RETURN(const auto config, evaluation_.Build(snapshot.record.config().env()));
    QUARRY_ASSIGN_OR_RETURN(const auto training, Training::Restore(snapshot));
    QUARRY_ASSIGN_OR_RETURN(const v1::Score score, Evaluate(training->session(), config));
    context.Print(score, FormatScore(score));
    return absl::OkStatus();
  }

  std::string checkpoint_;
  EvaluationDraft evaluation_;
};

const bool kRegistered = AddCommand<Eval>("eval", "Score a checkpoint's greedy policy");

}  // namespace
}  // namespace quarry::cli::eval_command
