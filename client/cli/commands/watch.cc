#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "analysis/recording/recording_writer.h"
#include "cli/frame/command.h"
#include "cli/frame/reports.h"
#include "cli/frame/scene_watch.h"
#include "quarry/client/client.h"
#include "session/describe.h"

namespace quarry::cli::watch_command {
namespace {

// A new file, or stdout. Each write is flushed, so that what was recorded survives a kill.
class Recording {
 public:
  explicit Recording(std::string path) : path_(std::move(path)) {}
  Recording(const Recording&) = delete;
  ~Recording() {
    if (file_ != nullptr && file_ != stdout) std::fclose(file_);
  }

  bool begun() const { return file_ != nullptr; }

  absl::Status Append(const std::string& text) {
    if (file_ == nullptr) file_ = path_.empty() ? stdout : std::fopen(path_.c_str(), "wx");
    if (file_ != nullptr && std::fwrite(text.data(), 1, text.size(), file_) == text.size() &&
        std::fflush(file_) == 0) {
      return absl::OkStatus();
    }
    return FailedPrecondition("cannot write ", path_.empty() ? "to stdout" : path_, ": ",
                              std::strerror(errno));
  }

 private:
  std::string path_;
  std::FILE* file_ = nullptr;
};

class Watch : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("SESSION", name_, "The session's name").Required();
    arguments.Add("--interval TIME", interval_,
                  "The least time between reports [0.5s, or 50ms with --render]");
    arguments.Add("--render", render_, "Draw the first copy in the terminal");
    arguments.Add("--transitions", transitions_,
                  "Stream every transition; the session waits for it");
    arguments.Add("--sampled", sampled_, "Skip transitions rather than slow the session");
    arguments.Add("--seat SEAT", seat_, "Only this seat's transitions");
    arguments.Add("--out FILE", out_, "Record the transitions in a new .csv or .jsonl file");
    arguments.Add("--format csv|jsonl", format_,
                  "[by the file's name, or jsonl with --json, or csv]");
    arguments.Add("--limit N", limit_, "Stop after this many reports, pictures or transitions");
    arguments.Add("--resume", resume_, "Resume the session once the watch is in place");
  }

  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
    CatchInterrupts();
    const bool records =
        transitions_ || sampled_ || !seat_.empty() || !out_.empty() || !format_.empty();
    if (render_ && records) return InvalidArgument("--render draws, and records no transitions");
    absl::Status status = render_   ? Render(context, server)
                          : records ? WatchTransitions(context, server)
                                    : WatchMetrics(context, server);
    if (!Stopped()) QUARRY_RETURN_IF_ERROR(status);
    if (!out_.empty()) {
      context.Print(
          Json::Object({{"file", out_}, {"transitions", seen_}, {"skipped_steps", skipped_}}),
          absl::StrCat("recorded ", FormatCount(seen_), " transitions in ", out_));
    }
    if (skipped_ > 0) Note(absl::StrCat("skipped ", FormatCount(skipped_), " steps"));
    return absl::IsCancelled(status) ? absl::OkStatus() : status;
  }

  bool Stopped() const { return Interrupted() || (limit_ && seen_ >= *limit_); }

  absl::Status ResumeIfAsked(const client::Client& server) {
    return std::exchange(resume_, false) ? server.ResumeSession(name_).status() : absl::OkStatus();
  }

  absl::Status Render(const Context& context, const client::Client& server) {
    QUARRY_RETURN_IF_ERROR(ResumeIfAsked(server));
    return WatchScenes(context, server, name_, interval_.value_or(Seconds(0.05)), limit_);
  }

  absl::Status WatchMetrics(const Context& context, const client::Client& server) {
    v1::WatchMetricsRequest request;
    request.set_name(name_);
    request.set_interval_seconds(interval_.value_or(Seconds(0.5)).count());
    const auto show = [&](const v1::WatchMetricsResponse& report) {
      const v1::Progress& progress = report.progress();
      context.Print(
          Json::Object({{"name", name_}}).Merge(progress).Set("curve", Json::Array(report.curve())),
          absl::StrCat(StateWord(progress), "  ", FormatCount(progress.steps()), " steps  ",
                       FormatCount(progress.episodes()), " episodes  ", FormatReturns(progress)));
      ++seen_;
      if (progress.state() == v1::Progress::STATE_FAILED) {
        return FailedPrecondition("the session failed: ", progress.error());
      }
      return ResumeIfAsked(server);
    };
    return server.WatchMetrics(request, show, {.cancelled = [this] { return Stopped(); }});
  }

  absl::StatusOr<RecordingWriter::Format> ChooseFormat(const Context& context) const {
    std::string format = format_;
    if (format.empty() && out_.empty()) format = context.json() ? "jsonl" : "csv";
    if (format.empty()) format = std::filesystem::path(out_).extension().string().erase(0, 1);
    absl::AsciiStrToLower(&format);
    if (format == "csv") return RecordingWriter::Format::kCsv;
    if (format == "jsonl" || format == "ndjson" || format == "json")
      return RecordingWriter::Format::kJsonLines;
    return UnknownName("format", format, std::vector<std::string>{"csv", "jsonl"});
  }

  absl::Status WatchTransitions(const Context& context, const client::Client& server) {
    QUARRY_ASSIGN_OR_RETURN(const RecordingWriter::Format format, ChooseFormat(context));
    QUARRY_ASSIGN_OR_RETURN(const v1::Session session, server.GetSession(name_));
    EnvironmentSpec spec = FromProto(session.spec());
    std::vector<std::string> seats;
    seats.reserve(spec.seats.size());
    for (const SeatSpec& seat : spec.seats) seats.push_back(seat.name);
    std::erase_if(spec.seats,
                  [&](const SeatSpec& seat) { return !seat_.empty() && seat.name != seat_; });
    if (spec.seats.empty()) return UnknownName("seat", seat_, seats);

    const RecordingWriter writer(spec, format);
    Recording recording(out_);
    const auto record = [&](const v1::WatchTransitionsResponse& response) {
      if (!recording.begun()) {
        QUARRY_RETURN_IF_ERROR(recording.Append(writer.Header()));
        Note(absl::StrCat("watching ", name_, " from step ", response.next_step_number()));
      }
      const int64_t count =
          std::min<int64_t>(response.transitions().count(), limit_.value_or(INT64_MAX) - seen_);
      QUARRY_ASSIGN_OR_RETURN(const std::string rows, writer.Rows(response.transitions(), count));
      QUARRY_RETURN_IF_ERROR(recording.Append(rows));
      seen_ += count;
      skipped_ += response.skipped_steps();
      return ResumeIfAsked(server);
    };
    v1::WatchTransitionsRequest request;
    request.set_name(name_);
    request.set_sampled(sampled_);
    return server.WatchTransitions(request, record, {.cancelled = [this] { return Stopped(); }});
  }

  std::string name_;
  std::optional<Seconds> interval_;
  bool render_ = false;
  bool transitions_ = false;
  bool sampled_ = false;
  std::string seat_;
  std::string out_;
  std::string format_;
  std::optional<int64_t> limit_;
  bool resume_ = false;
  int64_t seen_ = 0;
  int64_t skipped_ = 0;
};

const bool kRegistered = AddCommand<Watch>("watch", "Stream a session's metrics or transitions");

}  // namespace
}  // namespace quarry::cli::watch_command
