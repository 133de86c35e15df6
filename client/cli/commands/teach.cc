#include "analysis/recording/recording_reader.h"
#include "cli/frame/command.h"
#include "cli/frame/progress_bar.h"
#include "cli/frame/settings.h"
#include "quarry/client/client.h"
#include "text/layout.h"

namespace quarry::cli::teach_command {
namespace {

class Teach : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("SESSION", session_, "The session's name").Required();
    arguments.Add("FILE", file_, "CSV or JSON Lines, as from `watch --transitions`").Required();
    arguments.Add("--seat SEAT", seat_, "The seat to teach [the first with a learner]");
    arguments.Add("--recorded-seat SEAT", recorded_seat_, "Whose rows to take [the same seat's]");
  }

  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(const std::string bytes, ReadUserFile(file_, kLargestRecording));
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
    QUARRY_ASSIGN_OR_RETURN(const v1::Session session, server.GetSession(session_));
    const auto lessons = ReadRecording(bytes, session, seat_, recorded_seat_);
    if (!lessons.ok()) return WithContext(lessons.status(), file_);

    int64_t total = 0;
    for (const v1::Transitions& lesson : *lessons) total += lesson.count();
    v1::TeachRequest request;
    request.set_session(session_);
    request.set_seat(lessons->front().seats(0).seat());
    int64_t taught = 0;
    for (ProgressBar bar("transitions", total); const v1::Transitions& lesson : *lessons) {
      if (taught > 0) bar.Show(taught);
      *request.mutable_transitions() = lesson;
      absl::Status status = server.Teach(request).status();
      if (!status.ok() && taught == 0) return status;
      QUARRY_RETURN_IF_ERROR(WithContext(status, absl::StrCat("after ", taught, " transitions")));
      taught += lesson.count();
    }
    context.Print(
        Json::Object({{"session", session_}, {"seat", request.seat()}, {"transitions", taught}}),
        absl::StrCat("taught ", FormatCount(taught), " transitions to seat ", request.seat()));
    return absl::OkStatus();
  }

  std::string session_;
  std::string file_;
  std::string seat_;
  std::string recorded_seat_;
};

const bool kRegistered =
    AddCommand<Teach>("teach", "Have a session learn from recorded transitions");

}  // namespace
}  // namespace quarry::cli::teach_command
