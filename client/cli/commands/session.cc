#include "cli/frame/command.h"
#include "cli/frame/reports.h"
#include "cli/frame/session_draft.h"
#include "cli/frame/session_start.h"
#include "quarry/client/client.h"

namespace quarry::cli::session_command {
namespace {

absl::Status Show(const Context& context, const absl::StatusOr<v1::Session>& session) {
  if (session.ok()) context.Print(SessionJson(*session), SessionText(*session));
  return session.status();
}

class Create : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("--name SESSION", name_, "Made up by the server if left out");
    start_.Declare(arguments, "--from CHECKPOINT", "Branch off a checkpoint");
    arguments.Add("--paused", paused_, "Start paused, as to watch from the very first step");
  }

  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(SessionOrder order, start_.Build(context, arguments()));
    order.request.set_name(name_);
    order.request.set_paused(paused_);
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
    return Show(context, StartSession(server, order));
  }

  std::string name_;
  SessionStart start_;
  bool paused_ = false;
};

class List : public Command {
  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
    QUARRY_ASSIGN_OR_RETURN(const std::vector<v1::Session> sessions, server.ListSessions());
    Json list = Json::Array();
    TextTable table({"name", "state", "environment", "steps", "episodes", "return"});
    for (const v1::Session& session : sessions) {
      const v1::Progress& progress = session.progress();
      if (context.json()) list.Push(SessionJson(session));
      table.Add(
          {session.name(), StateWord(progress), EnvName(session.config()),
           FormatCount(progress.steps()), FormatCount(progress.episodes()),
           progress.recent().episodes() > 0 ? FormatNumber(progress.recent().mean_return()) : ""});
    }
    context.Print(Json::Object({{"sessions", list}}), table.Render());
    return absl::OkStatus();
  }
};

// A command on the one session that it names.
class OnSession : public Command {
 protected:
  void Declare(Arguments& arguments) override {
    arguments.Add("SESSION", name_, "The session's name").Required();
  }

  virtual absl::Status RunOn(Context& context, const client::Client& server,
                             const std::string& name) = 0;

 private:
  absl::Status Run(Context& context) final {
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
    return RunOn(context, server, name_);
  }

  std::string name_;
};

class Get : public OnSession {
  absl::Status RunOn(Context& context, const client::Client& server,
                     const std::string& name) override {
    return Show(context, server.GetSession(name));
  }
};

class Pause : public OnSession {
  absl::Status RunOn(Context& context, const client::Client& server,
                     const std::string& name) override {
    return Show(context, server.PauseSession(name));
  }
};

class Resume : public OnSession {
  void Declare(Arguments& arguments) override {
    OnSession::Declare(arguments);
    target_.Declare(arguments);
  }

  absl::Status RunOn(Context& context, const client::Client& server,
                     const std::string& name) override {
    QUARRY_ASSIGN_OR_RETURN(const std::optional<v1::Target> target, target_.Build());
    return Show(context, server.ResumeSession(name, target ? &*target : nullptr));
  }

  TargetDraft target_;
};

class Eval : public OnSession {
  void Declare(Arguments& arguments) override {
    OnSession::Declare(arguments);
    evaluation_.Declare(arguments);
  }

  absl::Status RunOn(Context& context, const client::Client& server,
                     const std::string& name) override {
    QUARRY_ASSIGN_OR_RETURN(const v1::Session session, server.GetSession(name));
    QUARRY_ASSIGN_OR_RETURN(const auto config, evaluation_.Build(session.config().env()));
    QUARRY_ASSIGN_OR_RETURN(const v1::Score score, server.EvaluateSession(name, config));
    context.Print(score, FormatScore(score));
    return absl::OkStatus();
  }

  EvaluationDraft evaluation_;
};

class Delete : public OnSession {
  absl::Status RunOn(Context& context, const client::Client& server,
                     const std::string& name) override {
    QUARRY_RETURN_IF_ERROR(server.DeleteSession(name));
    context.Print(Json::Object({{"name", name}, {"deleted", true}}), "deleted " + name);
    return absl::OkStatus();
  }
};

const bool kRegistered =
    AddCommandGroup("session", "Create and steer a server's sessions") &&
    AddCommand<Create>("session create", "Create a session; seats with no player are remote") &&
    AddCommand<List>("session list", "List the sessions") &&
    AddCommand<Get>("session get", "Show a session") &&
    AddCommand<Pause>("session pause", "Stop a session between two steps, and store it") &&
    AddCommand<Resume>("session resume", "Let a session run on, perhaps to a new target") &&
    AddCommand<Eval>("session eval", "Score the latest policies, remote seats included") &&
    AddCommand<Delete>("session delete", "Delete a session and its checkpoints");

}  // namespace
}  // namespace quarry::cli::session_command
