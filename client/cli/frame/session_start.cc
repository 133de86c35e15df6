#include "cli/frame/session_start.h"

#include <algorithm>

#include "cli/frame/checkpoint_argument.h"
#include "cli/frame/config_file.h"
#include "cli/frame/run_folder.h"
#include "session/stored/checkpoint_file.h"
#include "text/layout.h"

namespace quarry::cli {

void SessionStart::Declare(Arguments& arguments, absl::string_view checkpoint_usage,
                           std::string checkpoint_help) {
  arguments.Add("CONFIG", config_file_, "A YAML file with the same settings; flags replace them");
  session_.Declare(arguments);
  target_.Declare(arguments);
  arguments.Add(checkpoint_usage, checkpoint_, std::move(checkpoint_help));
}

absl::StatusOr<SessionOrder> SessionStart::Build(const Context& context, const Arguments& typed,
                                                 const std::string& default_learner) {
  if (!checkpoint_.empty()) return FromCheckpoint(context, typed);
  if (!config_file_.empty()) {
    Arguments keys;
    (session_ = {}).Declare(keys);
    (target_ = {}).Declare(keys);
    QUARRY_RETURN_IF_ERROR(ReadConfigFile(config_file_, keys));
    StartFrom(config_file_, session_.env_options);
    QUARRY_RETURN_IF_ERROR(keys.TakeTyped(typed));
    if (session_.env.empty()) return InvalidArgument(config_file_, " has no `env: NAME` line");
  }
  if (session_.learner.empty()) session_.learner = default_learner;
  SessionOrder order;
  QUARRY_ASSIGN_OR_RETURN(*order.request.mutable_config(), session_.Build());
  QUARRY_ASSIGN_OR_RETURN(const std::optional<v1::Target> target, target_.Build());
  if (target) *order.request.mutable_target() = *target;
  return order;
}

absl::StatusOr<SessionOrder> SessionStart::FromCheckpoint(const Context& context,
                                                          const Arguments& typed) const {
  SessionDraft unused;
  Arguments fixed;
  unused.Declare(fixed);
  for (const Argument& argument : typed.all()) {
    const bool is_fixed = argument.name == "CONFIG" ||
                          std::ranges::count(fixed.all(), argument.name, &Argument::name) > 0;
    if (is_fixed && !argument.typed.empty()) {
      return InvalidArgument(argument.name,
                             " cannot go with a checkpoint, which has its own config");
    }
  }
  QUARRY_ASSIGN_OR_RETURN(const std::optional<v1::Target> target, target_.Build());
  QUARRY_ASSIGN_OR_RETURN(const Snapshot snapshot, LoadCheckpoint(context, checkpoint_));
  const v1::Progress& progress = snapshot.record.progress();
  if (target_.steps && *target_.steps < progress.steps()) {
    return InvalidArgument("the checkpoint has ", FormatCount(progress.steps()),
                           " steps already; --steps counts them too, so choose more");
  }
  SessionOrder order{.checkpoint = EncodeCheckpoint(snapshot)};
  const Path named = checkpoint_;
  order.earlier_best =
      (named.filename() == kCheckpointFile ? named.parent_path() : named) / kBestCheckpointFile;
  *order.request.mutable_config() = snapshot.record.config();
  *order.request.mutable_target() = target.value_or(progress.target());
  return order;
}

absl::StatusOr<v1::Session> StartSession(const client::Client& server, const SessionOrder& order) {
  if (order.checkpoint.empty()) return server.CreateSession(order.request);
  QUARRY_ASSIGN_OR_RETURN(const v1::Checkpoint upload, server.UploadCheckpoint(order.checkpoint));
  v1::CreateSessionRequest request = order.request;
  request.clear_config();
  request.set_checkpoint(upload.name());
  absl::StatusOr<v1::Session> session = server.CreateSession(request);
  server.DeleteCheckpoint(upload.name()).IgnoreError();
  return session;
}

}  // namespace quarry::cli
