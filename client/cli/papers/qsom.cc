#include "absl/strings/str_join.h"
#include "analysis/plots/checkpoint_plots.h"
#include "cli/papers/paper.h"
#include "text/layout.h"

namespace quarry::cli::qsom_paper {
namespace {

constexpr double kEnoughCaptures = 0.95;

std::string Captures(const v1::StageSummary& stage) {
  return FormatShare(stage.success_rate().mean());
}

absl::Status Judge(Reproduction& results) {
  const v1::StageSummary& large = results.Stage("as-printed", "qsom-paper size=30");
  const v1::StageSummary& small = results.Stage("as-printed", "qsom-paper size=7");
  results.AddClaim(
      {"QSOM, as printed, lets hunters learn to capture the prey",
       absl::StrCat(Captures(large), " captures on 30 by 30 and ", Captures(small),
                    " on 7 by 7, after ", FormatNumber(large.steps().mean()), " steps"),
       HoldsIf(large.success_rate().mean() >= kEnoughCaptures)});

  const auto last = [&](const char* player) -> auto& {
    return results.Stage("convergence", player);
  };
  results.AddClaim(
      {"A self-organizing map can stand in for the Q-table",
       "Quarry's qsom, which adds discounting and uses the game's aids, captures " +
           Captures(last("qsom")),
       last("qsom").success_rate().mean() >= kEnoughCaptures ? Finding::kPartly : Finding::kFails});

  const auto each = [](const std::vector<const char*>& labels, const auto& figure) {
    return absl::StrJoin(labels, "; ", [&](std::string* text, const char* label) {
      absl::StrAppend(text, label, " ", figure(label));
    });
  };
  const std::vector<const char*> learners = {"qsom", "modular-q", "qcon"};
  results.AddClaim({"Planned: speed of convergence, as steps to 95% captures",
                    each(learners,
                         [&](const char* label) {
                           return FormatSolve(results.Arm("convergence", label).solved());
                         }),
                    Finding::kNoClaim});
  results.AddClaim(
      {"Planned: steps to a capture",
       each(learners,
            [&](const char* label) { return FormatEstimate(last(label).success_length()); }),
       Finding::kNoClaim});
  const double script = last("surround").success_length().mean();
  results.AddClaim(
      {"Planned: optimality of the actions",
       absl::StrCat("qsom takes ", FormatShare(last("qsom").success_length().mean() / script),
                    " of the ", FormatNumber(script), " steps of the surround script"),
       Finding::kNoClaim});
  results.AddClaim(
      {"Planned: choosing the neurons' number, arrangement, rate and decay",
       "Captures after 5,000 steps: " +
           each({"8 by 8", "16 by 16", "hexagonal", "low map rate", "slow decay"},
                [&](const char* label) { return Captures(results.Stage("lattice", label)); }),
       Finding::kNoClaim});

  for (const auto& [study, label] :
       {std::pair("convergence", "qsom"), {"as-printed", "qsom-paper size=30"}}) {
    QUARRY_ASSIGN_OR_RETURN(const Snapshot snapshot, results.Rerun(study, label));
    QUARRY_ASSIGN_OR_RETURN(std::vector<v1::Plot> plots, PlotCheckpoint(snapshot, {}));
    results.AddFigures({.heading = absl::StrCat("One hunter's neurons, and a hunt: ", label),
                        .plots = std::move(plots)},
                       {"settling", "centres", "lattice-actions", "lattice-values", "path"});
  }
  results.AddClaim({"Planned: the history of the neurons' states, actions and values",
                    "Drawn in the report, for qsom and for qsom-paper", Finding::kNoClaim});
  return absl::OkStatus();
}

const bool kRegistered = Papers::Add({
    .name = "qsom",
    .citation = "Lim and Kim, \"SOM-Based Generalization for Multiagent Reinforcement Learning\"",
    .studies = {"as-printed", "convergence", "lattice"},
    .judge = Judge,
});

}  // namespace
}  // namespace quarry::cli::qsom_paper
