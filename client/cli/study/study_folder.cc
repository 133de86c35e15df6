#include "cli/study/study_folder.h"

#include <fstream>

#include "absl/strings/str_split.h"
#include "analysis/studies/study_report.h"
#include "cli/frame/progress_bar.h"
#include "cli/frame/run_folder.h"
#include "google/protobuf/util/json_util.h"
#include "google/protobuf/util/message_differencer.h"
#include "quarry/client/client.h"
#include "quarry/v1/study_service.pb.h"
#include "store/file_system.h"

namespace quarry::cli {
namespace {

constexpr char kRunsFile[] = "runs.jsonl";

std::string MessageLine(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string text;
  return google::protobuf::util::MessageToJsonString(message, &text, options).ok() ? text + "\n"
                                                                                   : "";
}

// A line that a kill cut short is left out, and so its run is made again.
std::vector<v1::StudyRun> ReadRuns(const Path& folder) {
  const std::string text = ReadFile(LocalFileSystem(), folder / kRunsFile).value_or("");
  std::map<int, v1::StudyRun> by_index;
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    v1::StudyRun run;
    if (google::protobuf::util::JsonStringToMessage(std::string(line), &run).ok())
      by_index[run.index()] = run;
  }
  std::vector<v1::StudyRun> runs;
  runs.reserve(by_index.size());
  for (auto& [index, run] : by_index) runs.push_back(std::move(run));
  return runs;
}

absl::Status MakeRuns(Context& context, const StudyPlan& plan, const Path& folder,
                      std::vector<v1::StudyRun>& runs) {
  v1::RunStudyRequest request;
  *request.mutable_study() = plan.study();
  std::string kept;
  for (const v1::StudyRun& run : runs) {
    request.add_done(run.index());
    kept += MessageLine(run);
  }
  QUARRY_RETURN_IF_ERROR(SaveFile(folder / kRunsFile, kept));
  std::ofstream file(folder / kRunsFile, std::ios::app);

  QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.AnyServer());
  client::Stream stream =
      server.channel().Open("StudyService/RunStudy", {.cancelled = Interrupted});
  stream.WriteLast(request);
  ProgressBar bar("runs", plan.run_count());
  for (v1::RunStudyResponse response; !Interrupted();) {
    QUARRY_ASSIGN_OR_RETURN(const bool more, stream.Read(response));
    if (!more) return absl::OkStatus();
    if (response.has_run()) {
      runs.push_back(response.run());
      file << MessageLine(response.run()) << std::flush;
      if (!file) return FailedPrecondition("cannot write ", (folder / kRunsFile).string());
    }
    bar.Show(runs.size());
  }
  return absl::CancelledError("interrupted");
}

}  // namespace

absl::StatusOr<v1::Study> ReadStudy(const Path& folder) {
  QUARRY_ASSIGN_OR_RETURN(const std::string text, ReadFile(LocalFileSystem(), folder / kStudyFile));
  v1::Study study;
  if (google::protobuf::util::JsonStringToMessage(text, &study).ok()) return study;
  return absl::DataLossError((folder / kStudyFile).string() + " is not a study that Quarry wrote");
}

bool HoldsStudy(const Path& folder, const v1::Study& study) {
  absl::StatusOr<v1::Study> held = ReadStudy(folder);
  if (!held.ok() || held->seeds() > study.seeds()) return false;
  held->set_seeds(study.seeds());
  return google::protobuf::util::MessageDifferencer::Equivalent(*held, study);
}

absl::StatusOr<StudyResults> ReadResults(const Path& folder) {
  QUARRY_ASSIGN_OR_RETURN(v1::Study study, ReadStudy(folder));
  QUARRY_ASSIGN_OR_RETURN(StudyPlan plan, StudyPlan::Create(study));
  return StudyResults::Create(std::move(plan), ReadRuns(folder));
}

absl::StatusOr<StudyResults> CompleteStudy(Context& context, StudyPlan plan, const Path& folder) {
  std::vector<v1::StudyRun> runs;
  if (HoldsStudy(folder, plan.study())) runs = ReadRuns(folder);
  QUARRY_RETURN_IF_ERROR(SaveFile(folder / kStudyFile, MessageLine(plan.study())));
  if (runs.size() < plan.run_count()) QUARRY_RETURN_IF_ERROR(MakeRuns(context, plan, folder, runs));
  QUARRY_ASSIGN_OR_RETURN(StudyResults results,
                          StudyResults::Create(std::move(plan), std::move(runs)));
  for (const auto& [name, bytes] : StudyFiles(results))
    QUARRY_RETURN_IF_ERROR(SaveFile(folder / name, bytes));
  return results;
}

}  // namespace quarry::cli
