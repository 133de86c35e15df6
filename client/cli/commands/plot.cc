#include "absl/strings/match.h"
#include "analysis/plots/checkpoint_plots.h"
#include "analysis/studies/study_report.h"
#include "cli/frame/checkpoint_argument.h"
#include "cli/frame/command.h"
#include "cli/frame/run_folder.h"
#include "cli/frame/settings.h"
#include "cli/study/study_folder.h"

namespace quarry::cli::plot_command {
namespace {

namespace fs = std::filesystem;

class PlotCommand : public Command {
  void Declare(Arguments& arguments) override {
    arguments.Add("DIR", source_, "A run's or a study's folder, or any checkpoint").Required();
    arguments.Add("--x DIMENSION", *options_.mutable_x(), "Across [the observation's first]");
    arguments.Add("--y DIMENSION", *options_.mutable_y(), "Up [the second]");
    arguments.Add("--at DIMENSION=VALUE", held_,
                  "Hold another dimension here [at its median in play]");
    arguments.Add("--seat SEAT", *options_.mutable_seat(),
                  "Whose map [the first seat with a learner]");
    arguments.Add("--no-history", skip_history_,
                  "Leave out how the map grew, which repeats the training");
    arguments.Add("--out FILE", out_, "The page to write, or its folder [beside the source]");
  }

  absl::Status Run(Context& context) override {
    for (const char* ending : {".png", ".svg", ".pdf", ".jpg"}) {
      if (!absl::EndsWithIgnoreCase(out_, ending)) continue;
      return InvalidArgument("--out is an .html file or a folder; the page has a link under each ",
                             "picture to save it as SVG");
    }
    std::vector<v1::Plot> plots;
    std::string page;
    std::string name =
        fs::is_directory(source_) ? "plots.html" : fs::path(source_).stem().string() + ".html";
    if (fs::exists(fs::path(source_) / kStudyFile)) {
      QUARRY_ASSIGN_OR_RETURN(const StudyResults results, ReadResults(source_));
      plots = StudySection(results).plots;
      name = kStudyReportFile;
      page = StudyFiles(results)[name];
    } else {
      options_.set_skip_history(skip_history_);
      for (const Setting& held : held_) {
        QUARRY_RETURN_IF_ERROR(
            WithContext(ParseValue(held.value, (*options_.mutable_at())[held.key]), "--at"));
      }
      QUARRY_ASSIGN_OR_RETURN(const Snapshot snapshot, LoadCheckpoint(context, source_));
      QUARRY_ASSIGN_OR_RETURN(plots, PlotCheckpoint(snapshot, options_));
      page = CheckpointPage(snapshot.record, plots);
    }
    QUARRY_ASSIGN_OR_RETURN(const fs::path path, Destination(name));
    QUARRY_RETURN_IF_ERROR(SaveFile(path, page));

    Json names = Json::Array();
    for (const v1::Plot& plot : plots) names.Push(plot.name());
    context.Print(Json::Object({{"html", fs::absolute(path).string()}, {"plots", names}}),
                  path.string());
    return absl::OkStatus();
  }

  // Only a page is ever replaced: any other name is a folder, which a file cannot be.
  absl::StatusOr<fs::path> Destination(const std::string& name) const {
    fs::path folder = out_;
    if (out_.empty() && fs::exists(source_))
      folder = fs::is_directory(source_) ? fs::path(source_) : fs::path(source_).parent_path();
    const fs::path path = folder.extension() == ".html" && !out_.empty() ? folder : folder / name;
    std::error_code error;
    if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
    if (!error) return path;
    return InvalidArgument("--out is an .html file or a folder, and ", path.parent_path().string(),
                           " cannot be made: ", error.message());
  }

  std::string source_;
  v1::PlotOptions options_;
  Settings held_;
  bool skip_history_ = false;
  std::string out_;
};

const bool kRegistered = AddCommand<PlotCommand>("plot", "Draw a run or a study on one HTML page");

}  // namespace
}  // namespace quarry::cli::plot_command
