#include <filesystem>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/frame/command.h"
#include "cli/frame/progress_bar.h"
#include "cli/frame/reports.h"
#include "cli/frame/run_folder.h"
#include "cli/frame/session_start.h"
#include "session/stored/checkpoint_file.h"

namespace quarry::cli::train_command {
namespace {

namespace fs = std::filesystem;

constexpr char kDefaultLearner[] = "fuzzy-qmap";

// One session, followed from its start to the files that it leaves.
class TrainingRun {
 public:
  TrainingRun(Context& context, fs::path folder) : context_(context), folder_(std::move(folder)) {}

  absl::Status Start(const SessionOrder& order) {
    QUARRY_ASSIGN_OR_RETURN(server_, context_.AnyServer(folder_ / kServerFolder));
    QUARRY_ASSIGN_OR_RETURN(session_, StartSession(*server_, order));
    if (HasRemoteSeat() && !context_.names_server()) {
      return FailedPrecondition("a seat is remote, and no client can join a private server; start ",
                                "quarryd, and name it with --server");
    }
    earlier_best_ = order.earlier_best;
    *session_.mutable_config()->mutable_env_files() = order.request.config().env_files();
    return absl::OkStatus();
  }

  absl::Status Complete() {
    for (const auto& [name, bytes] : ConfigFiles(session_)) {
      QUARRY_RETURN_IF_ERROR(SaveFile(folder_ / name, bytes));
    }
    Note(absl::StrCat("training session ", session_.name(), " in ", folder_.string()));
    // An environment's remarks, such as how many rows of a catalogue it dropped.
    for (absl::string_view line : absl::StrSplit(session_.spec().goal_declarations(), '\n')) {
      if (absl::ConsumePrefix(&line, "# ")) Note(line);
    }
    QUARRY_RETURN_IF_ERROR(Follow());
    QUARRY_ASSIGN_OR_RETURN(const Snapshot snapshot, SaveFiles());
    absl::StatusOr<v1::Score> score = absl::CancelledError();
    // An interrupted game may have lost the remote players that an evaluation needs.
    if (!Interrupted() || !HasRemoteSeat()) score = server_->EvaluateSession(session_.name());
    DropPrivateServer();
    Report(snapshot, score.ok() ? std::optional(*score) : std::nullopt);
    return score.status();
  }

  void DropPrivateServer() {
    // A stopping server waits for clients that are still connected.
    server_.reset();
    context_.StopPrivateServer();
    std::error_code ignored;
    fs::remove_all(folder_ / kServerFolder, ignored);
  }

 private:
  bool HasRemoteSeat() const {
    return std::ranges::count(session_.progress().seats(), "remote", &v1::SeatStatus::player) > 0;
  }

  absl::Status Follow() {
    v1::Progress progress = session_.progress();
    const v1::Target target = progress.target();
    const bool by_episodes = target.steps() == 0 && target.episodes() > 0;
    ProgressBar bar(by_episodes ? "episodes" : "steps",
                    by_episodes ? target.episodes() : target.steps());
    v1::WatchMetricsRequest request;
    request.set_name(session_.name());
    client::CallOptions options{.cancelled = Interrupted};
    // Nobody will start a private server again.
    if (!context_.names_server()) options.patience = {};
    const absl::Status watched = server_->WatchMetrics(
        request,
        [&](const v1::WatchMetricsResponse& report) {
          progress = report.progress();
          const bool running = progress.state() == v1::Progress::STATE_RUNNING;
          bar.Show(by_episodes ? progress.episodes() : progress.steps(),
                   running ? FormatReturns(progress) : StateWord(progress));
          return absl::OkStatus();
        },
        options);
    if (progress.state() == v1::Progress::STATE_FAILED) {
      return FailedPrecondition("the session failed: ", progress.error());
    }
    if (progress.state() == v1::Progress::STATE_FINISHED) return absl::OkStatus();
    if (Interrupted()) return server_->PauseSession(session_.name()).status();
    return watched.ok() ? absl::AbortedError("the session was deleted") : watched;
  }

  absl::StatusOr<Snapshot> SaveFiles() const {
    const std::string name = "sessions/" + session_.name();
    QUARRY_ASSIGN_OR_RETURN(const std::string bytes, server_->DownloadCheckpoint(name));
    QUARRY_ASSIGN_OR_RETURN(Snapshot snapshot, DecodeCheckpoint(bytes));
    QUARRY_RETURN_IF_ERROR(SaveFile(folder_ / kCheckpointFile, bytes));
    QUARRY_RETURN_IF_ERROR(SaveFile(folder_ / kCurveFile, CurveCsv(snapshot.record.curve())));
    // The session has no best policy if it made no check, or none better than before it resumed.
    absl::StatusOr<std::string> best = server_->DownloadCheckpoint(name + "/checkpoints/best");
    if (!best.ok() && !earlier_best_.empty()) best = ReadFile(LocalFileSystem(), earlier_best_);
    if (best.ok()) QUARRY_RETURN_IF_ERROR(SaveFile(folder_ / kBestCheckpointFile, *best));
    return snapshot;
  }

  void Report(const Snapshot& snapshot, const std::optional<v1::Score>& score) const {
    const v1::Progress& progress = snapshot.record.progress();
    const std::string digest = LearnerDigest(snapshot);
    const fs::path folder = fs::absolute(folder_).lexically_normal();
    const auto step_or_null = [](bool reached, int64_t step) {
      return reached ? Json(step) : Json();
    };
    const Json json = Json::Object(
        {{"session", session_.name()},
         {"steps", progress.steps()},
         {"episodes", progress.episodes()},
         {"seconds", progress.seconds()},
         {"solved_at_step", step_or_null(progress.has_solved_at_step(), progress.solved_at_step())},
         {"sustained_at_step",
          step_or_null(progress.has_sustained_at_step(), progress.sustained_at_step())},
         {"checkpoint", (folder / kCheckpointFile).string()},
         {"folder", folder.string()},
         {"digest", digest},
         {"eval", score},
         {"interrupted", Interrupted()}});

    TextTable table;
    table.Add({"steps", FormatWork(progress)});
    if (session_.spec().has_solved_return() || session_.spec().has_solved_success_rate()) {
      table.Add({"solved", progress.has_solved_at_step()
                               ? "at step " + FormatCount(progress.solved_at_step())
                               : "not yet"});
    }
    if (score) table.Add({"greedy", FormatScore(*score)});
    table.Add({"checkpoint", (folder_ / kCheckpointFile).string()});
    table.Add({"digest", digest});
    context_.Print(json, table.Render());
    if (Interrupted())
      Note("interrupted and saved; go on with: quarry train --resume " + folder_.string());
  }

  Context& context_;
  fs::path folder_;
  std::optional<client::Client> server_;
  v1::Session session_;
  fs::path earlier_best_;
};

class Train : public Command {
  void Declare(Arguments& arguments) override {
    start_.Declare(arguments, "--resume CHECKPOINT", "Go on from a checkpoint or a run's folder");
    arguments.Add("--name SESSION", name_, "The session's name");
    arguments.Add("--out DIR", out_,
                  "The run's folder; if it is in use, a new one inside it [runs/]");
    arguments.Add("--detach", detach_, "Leave the session running on the server, and return");
  }

  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(SessionOrder order,
                            start_.Build(context, arguments(), kDefaultLearner));
    const v1::SessionConfig& config = order.request.config();
    order.request.set_name(name_);
    if (config.env().empty()) {
      return FailedPrecondition(
          "this checkpoint learned on a client's own environment; go on from "
          "that program, or with `quarry session create --from`");
    }
    if (detach_) return Detach(context, order);
    if (!order.request.has_target()) order.request.mutable_target()->set_steps(kDefaultSteps);

    CatchInterrupts();
    QUARRY_ASSIGN_OR_RETURN(
        const fs::path folder,
        ClaimRunFolder(out_, name_.empty() ? config.env() + "-" + config.learner().name() : name_));
    TrainingRun run(context, folder);
    if (absl::Status refusal = run.Start(order); !refusal.ok()) {
      run.DropPrivateServer();
      ReleaseRunFolder(folder);
      return refusal;
    }
    absl::Status status = run.Complete();
    if (!status.ok() && !absl::IsCancelled(status) && FindRunCheckpoint(folder).ok()) {
      Note("the last save is in " + folder.string() + ", which `quarry train --resume` takes");
    }
    return status;
  }

  absl::Status Detach(const Context& context, const SessionOrder& order) const {
    if (!out_.empty()) {
      return InvalidArgument(
          "--detach leaves no folder, so it takes no --out; fetch the result "
          "later with `quarry checkpoint download`");
    }
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
    QUARRY_ASSIGN_OR_RETURN(const v1::Session session, StartSession(server, order));
    context.Print(Json::Object({{"session", session.name()}}).Merge(SessionJson(session)),
                  absl::StrCat("started; follow it with: quarry watch ", session.name()));
    return absl::OkStatus();
  }

  SessionStart start_;
  std::string name_;
  std::string out_;
  bool detach_ = false;
};

const bool kRegistered = AddCommand<Train>(
    "train", "Train a learner [fuzzy-qmap, for 20,000 steps], and save it in a folder");

}  // namespace
}  // namespace quarry::cli::train_command
