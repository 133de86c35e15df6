#include "analysis/studies/study_report.h"
#include "cli/frame/command.h"
#include "cli/frame/config_file.h"
#include "cli/frame/run_folder.h"
#include "cli/study/study_draft.h"
#include "cli/study/study_folder.h"

namespace quarry::cli::compare_command {
namespace {

namespace fs = std::filesystem;

class Compare : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("CONFIG", config_file_, "A YAML file with the same settings; flags replace them");
    draft_.Declare(arguments);
    arguments.Add("--out DIR", out_,
                  "The study's folder; one that holds this study goes on [runs/]");
    arguments.Add("--resume DIR", resume_,
                  "Go on with the study in this folder, perhaps to more --seeds");
  }

  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(const v1::Study study, resume_.empty() ? Described() : Resumed());
    QUARRY_ASSIGN_OR_RETURN(StudyPlan plan, StudyPlan::Create(study));
    fs::path folder = resume_.empty() ? out_ : resume_;
    if (folder.empty() || !HoldsStudy(folder, study)) {
      QUARRY_ASSIGN_OR_RETURN(folder,
                              ClaimRunFolder(out_, "compare-" + study.config().env(), kStudyFile));
    }
    CatchInterrupts();
    const absl::StatusOr<StudyResults> results = CompleteStudy(context, std::move(plan), folder);
    if (!results.ok()) {
      Note("the runs so far are saved; go on with: quarry compare --resume " + folder.string());
      return results.status();
    }
    const fs::path whole = fs::absolute(folder).lexically_normal();
    context.Print(
        Json::Object({{"env", study.config().env()},
                      {"seeds", study.seeds()},
                      {"folder", whole.string()},
                      {"report", (whole / kStudyReportFile).string()},
                      {"csv", (whole / kStudyRunsFile).string()}})
            .Merge(results->summary()),
        absl::StrCat(StudyText(*results), "Report: ", (folder / kStudyReportFile).string()));
    return absl::OkStatus();
  }

  absl::StatusOr<v1::Study> Described() {
    if (config_file_.empty()) return draft_.Build();
    Arguments keys;
    (draft_ = {}).Declare(keys);
    QUARRY_RETURN_IF_ERROR(ReadConfigFile(config_file_, keys));
    StartFrom(config_file_, draft_.task.env_options);
    StartFrom(config_file_, draft_.eval_env_options);
    QUARRY_RETURN_IF_ERROR(keys.TakeTyped(arguments()));
    return draft_.Build();
  }

  absl::StatusOr<v1::Study> Resumed() {
    QUARRY_ASSIGN_OR_RETURN(v1::Study study, ReadStudy(resume_));
    for (const Argument& argument : arguments().all()) {
      if (argument.typed.empty() || argument.name == "--resume") continue;
      if (argument.name != "--seeds" || draft_.seeds < study.seeds()) {
        return InvalidArgument("a study that is resumed can only be given more --seeds than its ",
                               study.seeds());
      }
      study.set_seeds(draft_.seeds);
    }
    return study;
  }

  std::string config_file_;
  StudyDraft draft_;
  std::string out_;
  std::string resume_;
};

const bool kRegistered =
    AddCommand<Compare>("compare", "Compare learners over many seeds, with intervals");

}  // namespace
}  // namespace quarry::cli::compare_command
