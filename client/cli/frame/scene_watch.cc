#include "cli/frame/scene_watch.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "absl/strings/str_replace.h"
#include "cli/frame/reports.h"
#include "cli/frame/scene_text.h"
#include "quarry/client/client.h"

namespace quarry::cli {
namespace {

constexpr char kEraseScreen[] = "\x1b[2J";
constexpr char kCursorHome[] = "\x1b[H";
constexpr char kEraseRestOfLine[] = "\x1b[K";
constexpr char kEraseBelow[] = "\x1b[J";

// Leaves room for the caption and the cursor.
Screen TerminalScreen() {
  Screen screen = {.colour = std::getenv("NO_COLOR") == nullptr};
  if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 2) {
    screen.columns = size.ws_col;
    screen.rows = size.ws_row - 2;
  }
  return screen;
}

std::string Caption(const v1::Progress& progress) {
  std::string caption = absl::StrCat(StateWord(progress), "  ", FormatCount(progress.steps()),
                                     " steps  ", FormatCount(progress.episodes()), " episodes");
  if (const v1::Score& recent = progress.recent(); recent.episodes() > 0) {
    absl::StrAppend(&caption, "  success ", FormatShare(recent.success_rate()), "  length ",
                    FormatNumber(recent.mean_length()));
  }
  return caption + "\n";
}

absl::StatusOr<v1::Progress> ShowScene(const Context& context, const client::Client& server,
                                       const std::string& name, bool first) {
  QUARRY_ASSIGN_OR_RETURN(const v1::Session session, server.GetSession(name));
  QUARRY_ASSIGN_OR_RETURN(const v1::Scene scene, server.DrawSession(name));
  const v1::Progress& progress = session.progress();
  if (context.json()) {
    context.Print(Json::Object({{"name", name}}).Merge(progress).Set("scene", scene), "");
  } else if (isatty(STDOUT_FILENO) != 0) {
    const std::string picture = PaintScene(scene, TerminalScreen()) + Caption(progress);
    Write(absl::StrCat(first ? kEraseScreen : "", kCursorHome,
                       absl::StrReplaceAll(picture, {{"\n", absl::StrCat(kEraseRestOfLine, "\n")}}),
                       kEraseBelow));
  } else {
    Write(absl::StrCat(first ? "" : "\n", PaintScene(scene, {}), Caption(progress)));
  }
  return progress;
}

}  // namespace

absl::Status WatchScenes(const Context& context, const client::Client& server,
                         const std::string& name, Seconds interval, std::optional<int64_t> limit) {
  const client::CallOptions options = {.cancelled = Interrupted};
  for (int64_t drawn = 0; drawn != limit && !Interrupted(); ++drawn) {
    if (drawn > 0) std::this_thread::sleep_for(interval);
    client::Reconnection reconnection(options);
    absl::StatusOr<v1::Progress> progress;
    while (!(progress = ShowScene(context, server, name, drawn == 0)).ok()) {
      // A server that was never there is reported at once.
      if (drawn == 0) return progress.status();
      QUARRY_RETURN_IF_ERROR(reconnection.AwaitRetry(progress.status()));
    }
    if (progress->state() == v1::Progress::STATE_FINISHED) break;
    if (progress->state() == v1::Progress::STATE_FAILED) {
      return FailedPrecondition("the session failed: ", progress->error());
    }
  }
  return absl::OkStatus();
}

}  // namespace quarry::cli
