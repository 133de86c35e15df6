#include <filesystem>
#include <thread>

#include "cli/frame/checkpoint_argument.h"
#include "cli/frame/command.h"
#include "cli/frame/progress_bar.h"
#include "cli/frame/reports.h"
#include "cli/frame/run_folder.h"
#include "cli/frame/seat_learner.h"
#include "cli/frame/settings.h"
#include "session/stored/checkpoint_file.h"

namespace quarry::cli::join_command {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr char kDefaultLearner[] = "qsom";
constexpr std::chrono::milliseconds kReportInterval{100};

class Join : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("SESSION", session_, "The session's name").Required();
    arguments.Add("--seat SEAT", seat_, "A remote seat, such as hunter_0").Required();
    arguments.Add("--learner L", learner_, "The learner to play it [qsom]");
    arguments.Add("--set KEY=VALUE", options_, "An option of the learner");
    arguments.Add("--steps N", steps_,
                  "Leave when the learner has had this many in all [when the session finishes]");
    arguments.Add("--seed N", seed_, "The learner's seed [the session's]");
    arguments.Add("--out DIR", out_,
                  "The folder to save in; if it is in use, a new one inside it [runs/]");
    arguments.Add("--resume CHECKPOINT", resume_,
                  "Go on from a checkpoint, or from a folder of `quarry join` and save there");
    arguments.Add("--save-every TIME", save_every_, "How often the learner is saved [10s]");
    arguments.Add("--replace", replace_, "Take the seat even from a client that is connected");
    arguments.Add("--delay TIME", delay_, "Wait this long before each move, to be watched");
  }

  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
    QUARRY_ASSIGN_OR_RETURN(const v1::Session game, server.GetSession(session_));
    // Sitting down may start the game, so everything that can be refused here comes first.
    QUARRY_ASSIGN_OR_RETURN(const v1::SeatSpec spec, SeatLearner::FindSeat(game, seat_));
    QUARRY_ASSIGN_OR_RETURN(SeatLearner learner,
                            resume_.empty() ? Start(game, spec) : Resume(context, spec));
    CatchInterrupts();
    const bool claims = folder_.empty();
    if (claims) {
      QUARRY_ASSIGN_OR_RETURN(folder_, ClaimRunFolder(out_, game.name() + "-" + seat_));
    }
    v1::Join join;
    join.set_session(session_);
    join.add_seats(seat_);
    join.set_replace(replace_);
    auto seat = client::RemoteSeat::Join(server, join, {.cancelled = Interrupted});
    if (!seat.ok()) {
      if (claims) ReleaseRunFolder(folder_);
      return seat.status();
    }

    Note(
        absl::StrCat("playing ", seat_, " of ", game.name(), ", and saving in ", folder_.string()));
    const absl::Status played = Play(learner, **seat);
    seat->reset();
    QUARRY_ASSIGN_OR_RETURN(const Snapshot snapshot, Save(learner));
    const bool finished = played.ok() || absl::IsOutOfRange(played);
    if (finished || Interrupted()) Report(context, learner, snapshot);
    if (finished && !Interrupted()) return absl::OkStatus();
    Note(absl::StrCat("saved; go on with: quarry join ", game.name(), " --seat ", seat_,
                      " --resume ", folder_.string()));
    return Interrupted() ? absl::CancelledError() : played;
  }

  absl::StatusOr<SeatLearner> Start(const v1::Session& game, const v1::SeatSpec& spec) const {
    v1::Player player;
    player.set_name(learner_.empty() ? kDefaultLearner : learner_);
    SetLearnerOptions(player.name(), options_, *player.mutable_options());
    if (seed_) player.set_seed(*seed_);
    return SeatLearner::Create(game, spec, player);
  }

  absl::StatusOr<SeatLearner> Resume(const Context& context, const v1::SeatSpec& spec) {
    QUARRY_ASSIGN_OR_RETURN(const Snapshot snapshot, LoadCheckpoint(context, resume_));
    QUARRY_ASSIGN_OR_RETURN(SeatLearner learner, SeatLearner::Resume(spec, snapshot));
    const Session& session = learner.training().session();
    QUARRY_RETURN_IF_ERROR(CheckUnchanged(session.player(0)));

    // Only a folder that this same seat was saved in is written again.
    std::error_code error;
    const bool own = snapshot.record.config().has_client_env() &&
                     session.spec().seats[0].name == seat_ && fs::is_directory(resume_, error);
    if (own && (out_.empty() || fs::equivalent(out_, resume_, error))) folder_ = resume_;
    return learner;
  }

  // Repeating the first command with --resume added is fine.
  absl::Status CheckUnchanged(const v1::Player& saved) const {
    if (!learner_.empty() && Learners::Find(learner_).value_or(nullptr) !=
                                 Learners::Find(saved.name()).value_or(nullptr)) {
      return InvalidArgument("--learner is ", Quoted(learner_), ", but the checkpoint holds ",
                             saved.name());
    }
    if (seed_ && *seed_ != saved.seed()) {
      return InvalidArgument("--seed is ", *seed_, ", but the checkpoint's is ", saved.seed());
    }
    if (options_.empty()) return absl::OkStatus();
    QUARRY_ASSIGN_OR_RETURN(const LearnerDescriptor* descriptor, Learners::Find(saved.name()));
    StringMap wanted = saved.options();
    SetLearnerOptions(saved.name(), options_, wanted);
    QUARRY_ASSIGN_OR_RETURN(const Options options,
                            Options::Parse(descriptor->options, {wanted.begin(), wanted.end()}));
    for (const auto& [name, value] : saved.options()) {
      if (const std::string& asked = options.values().at(name); asked != value) {
        return InvalidArgument("--set gives ", name, "=", asked, ", but the checkpoint has ",
                               value);
      }
    }
    return absl::OkStatus();
  }

  absl::Status Play(SeatLearner& learner, client::RemoteSeat& seat) const {
    Training& training = learner.training();
    QUARRY_RETURN_IF_ERROR(Save(learner).status());
    ProgressBar bar("steps", steps_);
    Clock::time_point reported = Clock::now();
    Clock::time_point saved = reported;
    absl::Status status;
    while (status.ok() && !Interrupted() && (steps_ == 0 || training.session().steps() < steps_)) {
      std::this_thread::sleep_for(delay_);
      status = learner.Play(seat);
      const Clock::time_point now = Clock::now();
      if (now - reported < kReportInterval) continue;
      training.AddSeconds(Seconds(now - std::exchange(reported, now)).count());
      bar.Show(training.session().steps(),
               seat.evaluating() ? "evaluating" : FormatReturns(training.progress()));
      if (now - saved < save_every_) continue;
      saved = now;
      // A full disk need not end the game, and the last save reports it if it is still full.
      if (const absl::Status failure = Save(learner).status(); !failure.ok()) {
        Note(absl::StrCat("not saved: ", failure.message()));
      }
    }
    training.AddSeconds(Seconds(Clock::now() - reported).count());
    return status;
  }

  absl::StatusOr<Snapshot> Save(SeatLearner& learner) const {
    QUARRY_ASSIGN_OR_RETURN(Snapshot snapshot, learner.training().Save());
    QUARRY_RETURN_IF_ERROR(WriteCheckpoint(folder_ / kCheckpointFile, snapshot));
    QUARRY_RETURN_IF_ERROR(SaveFile(folder_ / kCurveFile, CurveCsv(snapshot.record.curve())));
    return snapshot;
  }

  void Report(const Context& context, const SeatLearner& learner, const Snapshot& snapshot) const {
    const v1::Progress& progress = snapshot.record.progress();
    const std::string digest = LearnerDigest(snapshot);
    const fs::path folder = fs::absolute(folder_).lexically_normal();
    const Json json = Json::Object({{"session", session_},
                                    {"seat", seat_},
                                    {"steps", progress.steps()},
                                    {"episodes", progress.episodes()},
                                    {"seconds", progress.seconds()},
                                    {"late_actions", learner.late_actions()},
                                    {"interruptions", learner.interruptions()},
                                    {"recent", progress.recent()},
                                    {"checkpoint", (folder / kCheckpointFile).string()},
                                    {"folder", folder.string()},
                                    {"digest", digest},
                                    {"interrupted", Interrupted()}});
    TextTable table;
    table.Add({"steps", FormatWork(progress)});
    if (progress.recent().episodes() > 0) table.Add({"recent", FormatScore(progress.recent())});
    if (learner.late_actions() > 0) table.Add({"late", FormatCount(learner.late_actions())});
    table.Add({"checkpoint", (folder_ / kCheckpointFile).string()});
    table.Add({"digest", digest});
    context.Print(json, table.Render());
  }

  std::string session_;
  std::string seat_;
  std::string learner_;
  Settings options_;
  int64_t steps_ = 0;
  std::optional<uint64_t> seed_;
  std::string out_;
  std::string resume_;
  Seconds save_every_{10};
  bool replace_ = false;
  Seconds delay_{0};
  fs::path folder_;
};

const bool kRegistered =
    AddCommand<Join>("join", "Play one seat of a session, learning in this process");

}  // namespace
}  // namespace quarry::cli::join_command
