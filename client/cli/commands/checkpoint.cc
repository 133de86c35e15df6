#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "cli/frame/checkpoint_argument.h"
#include "cli/frame/command.h"
#include "cli/frame/run_folder.h"
#include "quarry/client/client.h"
#include "session/stored/checkpoint_file.h"
#include "text/layout.h"

namespace quarry::cli::checkpoint_command {
namespace {

constexpr char kNameHelp[] = "As `checkpoint list` shows it, or SESSION/ID";

std::string Listing(const std::vector<v1::Checkpoint>& checkpoints) {
  TextTable table({"name", "steps", "size", "saved", "digest", ""});
  for (const v1::Checkpoint& checkpoint : checkpoints) {
    table.Add(
        {checkpoint.name(), FormatCount(checkpoint.steps()), FormatBytes(checkpoint.size_bytes()),
         absl::FormatTime("%Y-%m-%d %H:%M:%S", absl::FromUnixSeconds(checkpoint.create_time()),
                          absl::LocalTimeZone()),
         checkpoint.digest(), checkpoint.autosave() ? "autosave" : ""});
  }
  return table.Render();
}

class Save : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("SESSION", session_, "The session's name").Required();
    arguments.Add("--name ID", id_, "Made up by the server if left out");
  }

  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
    QUARRY_ASSIGN_OR_RETURN(const v1::Checkpoint saved, server.SaveCheckpoint(session_, id_));
    context.Print(saved, Listing({saved}));
    return absl::OkStatus();
  }

  std::string session_;
  std::string id_;
};

class List : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("SESSION", session_, "Only this session's");
  }

  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
    QUARRY_ASSIGN_OR_RETURN(const auto checkpoints, server.ListCheckpoints(session_));
    context.Print(Json::Object({{"checkpoints", Json::Array(checkpoints)}}), Listing(checkpoints));
    return absl::OkStatus();
  }

  std::string session_;
};

class Download : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("CHECKPOINT", name_, absl::StrCat(kNameHelp, "; or SESSION, as it stands"))
        .Required();
    arguments.Add("FILE", out_, "A file that does not exist yet, or a folder [here]");
    arguments.Add("--out FILE", out_, "The same");
  }

  absl::Status Run(Context& context) override {
    const std::string name = ServerCheckpointName(name_);
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
    QUARRY_ASSIGN_OR_RETURN(const std::string bytes, server.DownloadCheckpoint(name));
    QUARRY_ASSIGN_OR_RETURN(const v1::CheckpointSummary summary, DecodeSummary(MemoryFile(bytes)));
    Path path = out_;
    if (out_.empty() || std::filesystem::is_directory(path)) {
      path /= absl::StrReplaceAll(name.substr(name.find('/') + 1), {{"/checkpoints/", "-"}}) +
              ".quarry";
    }
    QUARRY_RETURN_IF_ERROR(SaveNewFile(path, bytes));
    context.Print(Json::Object({{"name", name},
                                {"checkpoint", std::filesystem::absolute(path).string()},
                                {"size_bytes", uint64_t{bytes.size()}},
                                {"steps", summary.steps()},
                                {"digest", summary.digest()}}),
                  path.string());
    return absl::OkStatus();
  }

  std::string name_;
  std::string out_;
};

class Upload : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("FILE", file_, "A checkpoint file, or a run's folder").Required();
    arguments.Add("--name ID", id_, "Made up by the server if left out");
  }

  absl::Status Run(Context& context) override {
    Path path = file_;
    if (std::filesystem::is_directory(path)) {
      QUARRY_ASSIGN_OR_RETURN(path, FindRunCheckpoint(path));
    }
    QUARRY_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(LocalFileSystem(), path));
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
    QUARRY_ASSIGN_OR_RETURN(const v1::Checkpoint uploaded, server.UploadCheckpoint(bytes, id_));
    context.Print(uploaded, Listing({uploaded}));
    return absl::OkStatus();
  }

  std::string file_;
  std::string id_;
};

class Delete : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("CHECKPOINT", name_, kNameHelp).Required();
  }

  absl::Status Run(Context& context) override {
    const std::string name = ServerCheckpointName(name_);
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
    QUARRY_RETURN_IF_ERROR(server.DeleteCheckpoint(name));
    context.Print(Json::Object({{"name", name}, {"deleted", true}}), "deleted " + name);
    return absl::OkStatus();
  }

  std::string name_;
};

const bool kRegistered =
    AddCommandGroup("checkpoint", "Manage the checkpoints that a server holds") &&
    AddCommand<Save>("checkpoint save", "Save a session as it stands") &&
    AddCommand<List>("checkpoint list", "List the checkpoints") &&
    AddCommand<Download>("checkpoint download", "Copy a checkpoint to a file") &&
    AddCommand<Upload>("checkpoint upload", "Copy a file to the server") &&
    AddCommand<Delete>("checkpoint delete", "Delete a checkpoint");

}  // namespace
}  // namespace quarry::cli::checkpoint_command
