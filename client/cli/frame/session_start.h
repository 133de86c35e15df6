// What `train` and `session create` share: a session from flags, a config file or a checkpoint.
#pragma once

#include <filesystem>
#include <string>

#include "cli/frame/context.h"
#include "cli/frame/session_draft.h"
#include "quarry/client/client.h"

namespace quarry::cli {

struct SessionOrder {
  // The config is there even with a checkpoint, whose own it is.
  v1::CreateSessionRequest request;
  // The bytes of the checkpoint to go on from, or empty.
  std::string checkpoint;
  // Where the best policy so far would be, if the checkpoint is a run's last.
  std::filesystem::path earlier_best;
};

class SessionStart {
 public:
  void Declare(Arguments& arguments, absl::string_view checkpoint_usage,
               std::string checkpoint_help);

  // `typed` is the command's arguments. Flags replace what the file says.
  absl::StatusOr<SessionOrder> Build(const Context& context, const Arguments& typed,
                                     const std::string& default_learner = "");

 private:
  absl::StatusOr<SessionOrder> FromCheckpoint(const Context& context, const Arguments& typed) const;

  std::string config_file_;
  std::string checkpoint_;
  SessionDraft session_;
  TargetDraft target_;
};

absl::StatusOr<v1::Session> StartSession(const client::Client& server, const SessionOrder& order);

}  // namespace quarry::cli
