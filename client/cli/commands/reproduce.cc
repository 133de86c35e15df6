#include "absl/strings/strip.h"
#include "cli/frame/command.h"
#include "cli/frame/config_file.h"
#include "cli/frame/run_folder.h"
#include "cli/papers/paper.h"
#include "cli/study/study_draft.h"
#include "cli/study/study_folder.h"
#include "store/atomic_file.h"
#include "text/csv_writer.h"

namespace quarry::cli::reproduce_command {
namespace {

constexpr char kHowToRead[] =
    "Figures are means over seeds (least to most), or interquartile means [95% interval].";

const char* FindingWords(Finding finding) {
  constexpr const char* kWords[] = {"holds", "holds in part", "does not hold", "no claim"};
  return kWords[static_cast<int>(finding)];
}

class Reproduce : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("PAPER", name_, "fuzzy-qmap, qsom or fuzzyq").Required();
    arguments.Add("--seeds N", seeds_, "Runs of each arm [as each study says]");
    arguments.Add("--out DIR", out_,
                  "The folder; one that holds this paper's studies goes on [runs/]");
  }

  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(const PaperDescriptor* paper, Papers::Find(name_));
    if (seeds_ == 0) return InvalidArgument("seeds is 0; choose 1 or more");
    const std::string claims_file = paper->name + "-claims.csv";
    Path folder = out_;
    if (out_.empty() || !std::filesystem::exists(folder / claims_file)) {
      QUARRY_ASSIGN_OR_RETURN(
          folder, ClaimRunFolder(out_, "reproduce-" + paper->name, claims_file.c_str()));
    }
    CatchInterrupts();
    Reproduction results;
    for (const std::string& study : paper->studies) {
      const absl::Status status =
          RunStudy(context, study, StudyConfig(*paper, study), folder / study, results);
      if (Interrupted())
        Note("the runs so far are saved; go on by adding --out " + folder.string());
      QUARRY_RETURN_IF_ERROR(status);
    }
    QUARRY_RETURN_IF_ERROR(paper->judge(results));
    return Report(context, *paper, results, folder / claims_file);
  }

  absl::Status RunStudy(Context& context, const std::string& name, const std::string& config,
                        const Path& folder, Reproduction& results) const {
    StudyDraft draft;
    Arguments keys;
    draft.Declare(keys);
    QUARRY_RETURN_IF_ERROR(ReadConfig(config, keys));
    draft.seeds = seeds_.value_or(draft.seeds);
    QUARRY_ASSIGN_OR_RETURN(const v1::Study study, draft.Build());
    QUARRY_ASSIGN_OR_RETURN(StudyPlan plan, StudyPlan::Create(study));

    const std::string title(absl::StripPrefix(config.substr(0, config.find('\n')), "# "));
    Note(title);
    QUARRY_RETURN_IF_ERROR(EnsureFolder(LocalFileSystem(), folder));
    QUARRY_RETURN_IF_ERROR(SaveFile(folder / kConfigFile, config));
    QUARRY_ASSIGN_OR_RETURN(StudyResults done, CompleteStudy(context, std::move(plan), folder));
    results.AddStudy(name, title, std::move(done));
    return absl::OkStatus();
  }

  static absl::Status Report(const Context& context, const PaperDescriptor& paper,
                             const Reproduction& results, const Path& claims_path) {
    PageSection claims{.text = paper.citation + ". " + kHowToRead,
                       .table = {{"the paper", "here", "finding"}}};
    std::string text = absl::StrCat(paper.citation, "\n", kHowToRead, "\n\n");
    std::string csv = "claim,ours,finding\n";
    Json list = Json::Array();
    for (const Claim& claim : results.claims()) {
      const char* finding = FindingWords(claim.finding);
      claims.table.push_back({claim.paper, claim.ours, finding});
      csv += CsvLine(claims.table.back());
      absl::StrAppend(&text, claim.paper, "\n    ",
                      claim.finding == Finding::kNoClaim ? "" : finding,
                      claim.finding == Finding::kNoClaim ? "" : ": ", claim.ours, "\n");
      list.Push(Json::Object({{"claim", claim.paper}, {"ours", claim.ours}, {"finding", finding}}));
    }
    std::vector<PageSection> sections = results.sections();
    sections.insert(sections.begin(), std::move(claims));
    const Path report = claims_path.parent_path() / kStudyReportFile;
    QUARRY_RETURN_IF_ERROR(SaveFile(claims_path, csv));
    QUARRY_RETURN_IF_ERROR(SaveFile(report, HtmlPage("Reproducing " + paper.name, sections)));
    context.Print(Json::Object({{"paper", paper.name},
                                {"citation", paper.citation},
                                {"claims", list},
                                {"report", std::filesystem::absolute(report).string()}}),
                  absl::StrCat(text, "\nReport: ", report.string()));
    return absl::OkStatus();
  }

  std::string name_;
  std::optional<int> seeds_;
  std::string out_;
};

const bool kRegistered =
    AddCommand<Reproduce>("reproduce", "Run a paper's experiments, beside its claims");

}  // namespace
}  // namespace quarry::cli::reproduce_command
