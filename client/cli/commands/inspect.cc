#include "analysis/studies/learner_size.h"
#include "cli/frame/checkpoint_argument.h"
#include "cli/frame/command.h"
#include "cli/frame/reports.h"
#include "cli/frame/settings.h"
#include "session/describe.h"
#include "session/training.h"

namespace quarry::cli::inspect_command {
namespace {

// Adds the seat's rows to `table` as well.
Json DescribeSeat(const Snapshot& snapshot, const Session& session, int seat, TextTable& table) {
  const std::string& name = session.spec().seats[seat].name;
  const v1::Player& player = session.config().seats().at(name);
  Json json = Json::Object({{"name", name}, {"player", player.name()}});
  std::string text = player.name();
  if (session.learns(seat)) {
    const uint64_t bytes = LearnerBytes(snapshot, name);
    const uint64_t units = session.Freeze(seat)->Units().size();
    json.Set("digest", LearnerDigest(snapshot, name)).Set("bytes", bytes).Set("units", units);
    if (units > 0) absl::StrAppend(&text, ", ", FormatCount(units), " units");
    absl::StrAppend(&text, ", ", FormatBytes(bytes));
  }
  table.Add({"seat " + name, text});
  if (!player.options().empty()) table.Add({"", FormatOptions(player.options())});
  return json;
}

class Inspect : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("CHECKPOINT", checkpoint_, kCheckpointHelp).Required();
    arguments.Add("--arrays", arrays_, "List the stored arrays too");
  }

  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(const Snapshot snapshot, LoadCheckpoint(context, checkpoint_));
    QUARRY_ASSIGN_OR_RETURN(const auto training, Training::Restore(snapshot));
    const Session& session = training->session();
    const v1::SessionRecord& record = snapshot.record;
    const std::string digest = LearnerDigest(snapshot);

    TextTable table = DescribeSession(record.config(), record.progress());
    Json seats = Json::Array();
    for (int seat = 0; seat < session.seat_count(); ++seat) {
      seats.Push(DescribeSeat(snapshot, session, seat, table));
    }
    table.Add({"digest", digest});
    Json json = Json::Object({{"env", record.config().env()}, {"digest", digest}});
    json.Merge(record.progress()).Set("seats", seats);
    json.Set("config", record.config()).Set("spec", ToProto(session.spec()));

    std::string text = table.Render();
    if (arrays_) {
      Json arrays = Json::Array();
      TextTable sizes({"array", "type", "bytes"});
      for (const auto& [path, array] : snapshot.state) {
        const uint64_t bytes = array.bytes.size();
        arrays.Push(Json::Object({{"path", path}, {"type", array.type}, {"bytes", bytes}}));
        sizes.Add({path, array.type, FormatCount(bytes)});
      }
      json.Set("arrays", arrays);
      absl::StrAppend(&text, "\n", sizes.Render());
    }
    context.Print(json, text);
    return absl::OkStatus();
  }

  std::string checkpoint_;
  bool arrays_ = false;
};

const bool kRegistered = AddCommand<Inspect>("inspect", "Show what a checkpoint holds");

}  // namespace
}  // namespace quarry::cli::inspect_command
