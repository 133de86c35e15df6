#include <algorithm>
#include <cmath>

#include "analysis/plots/checkpoint_plots.h"
#include "charts/charts.h"
#include "cli/papers/paper.h"
#include "text/layout.h"

namespace quarry::cli::fuzzy_qmap_paper {
namespace {

constexpr char kMap[] = "fuzzy-qmap-paper";

// The test has 100 starts, so a success rate in percent is the paper's score.
double Score(const v1::StageSummary& stage) { return 100 * stage.success_rate().mean(); }

std::string ScoreText(const v1::StageSummary& stage) {
  const v1::Estimate& rate = stage.success_rate();
  return absl::StrCat(FormatNumber(Score(stage)), " (", 100 * rate.least(), " to ",
                      100 * rate.most(), ")");
}

const auto& Numbers(const std::vector<v1::Plot>& plots, const char* plot, const char* table,
                    const char* column) {
  return ColumnOf(*std::ranges::find(plots, plot, &v1::Plot::name), table, column).numbers();
}

// The mean of the values whose keys are in [low, high), leaving out those that are missing.
template <typename Column>
double MeanWhere(const Column& values, const Column& keys, double low, double high) {
  double sum = 0;
  int count = 0;
  for (int i = 0; i < values.size(); ++i) {
    if (keys[i] < low || keys[i] >= high || std::isnan(values[i])) continue;
    sum += values[i];
    ++count;
  }
  return sum / count;
}

// From each centre of one map to the nearest of another, in shares of the ranges.
double MeanGap(const std::vector<v1::Plot>& one, const std::vector<v1::Plot>& other,
               const char* moment) {
  const auto centres = [moment](const std::vector<v1::Plot>& plots) {
    const v1::Plot& plot = *std::ranges::find(plots, "centres", &v1::Plot::name);
    const auto& frame = plot.numbers();
    std::vector<std::pair<double, double>> points;
    for (int i = 0; const std::string& when : ColumnOf(plot, "points", "series").texts()) {
      const double x = ColumnOf(plot, "points", "x").numbers(i);
      const double y = ColumnOf(plot, "points", "y").numbers(i++);
      if (when != moment) continue;
      points.emplace_back(x / (frame.at("right") - frame.at("left")),
                          y / (frame.at("top") - frame.at("bottom")));
    }
    return points;
  };
  const auto from = centres(one);
  const auto to = centres(other);
  double sum = 0;
  for (const auto& [x, y] : from) {
    double nearest = HUGE_VAL;
    for (const auto& [u, v] : to) nearest = std::min(nearest, std::hypot(x - u, y - v));
    sum += nearest;
  }
  return sum / from.size();
}

absl::Status JudgeFigures(Reproduction& results) {
  std::vector<v1::Plot> maps[2];
  for (int seed = 0; seed < 2; ++seed) {
    QUARRY_ASSIGN_OR_RETURN(const Snapshot snapshot, results.Rerun("learning", kMap, seed));
    QUARRY_ASSIGN_OR_RETURN(maps[seed], PlotCheckpoint(snapshot, {}));
  }
  results.AddFigures({.heading = "One map after 5,000 arrivals (figures 4 to 6)", .plots = maps[0]},
                     {"centres", "centre-values", "policy", "starts"});

  const double before = MeanGap(maps[0], maps[1], "start");
  const double after = MeanGap(maps[0], maps[1], "end");
  results.AddClaim(
      {"Centres end in similar places wherever they start (figure 4)",
       absl::StrCat("Two maps' nearest centres are ", FormatShare(after),
                    " of the range apart, against ", FormatShare(before), " at the start"),
       Graded(after / before, 0.9, 0.5)});

  const auto& places = Numbers(maps[0], "centre-values", "points", "x");
  const auto& values = Numbers(maps[0], "centre-values", "points", "y");
  const double near = MeanWhere(values, places, 0.2, 1);
  const double valley = MeanWhere(values, places, -0.7, -0.3);
  results.AddClaim({"Values are higher nearer the goal (figure 5)",
                    absl::StrCat(FormatNumber(near), " past position 0.2, and ",
                                 FormatNumber(valley), " in the valley"),
                    HoldsIf(near > valley)});

  const auto& velocities = Numbers(maps[0], "starts", "cells", "y");
  const auto& steps = Numbers(maps[0], "starts", "cells", "value");
  const double backward = MeanWhere(steps, velocities, -1, 0);
  const double forward = MeanWhere(steps, velocities, 0.01, 1);
  results.AddClaim(
      {"Starting backward takes more steps (figure 6)",
       absl::StrCat(FormatNumber(backward), " steps, against ", FormatNumber(forward), " forward"),
       HoldsIf(backward > forward)});
  return absl::OkStatus();
}

void JudgeLearning(Reproduction& results) {
  const auto after = [&](int episodes) -> auto& {
    return results.Stage("learning", kMap, episodes);
  };
  results.AddClaim({"At least 80 of 100 starts reach the goal after 150 episodes",
                    ScoreText(after(150)), HoldsIf(Score(after(150)) >= 80)});
  results.AddClaim({"About 86 after 200 episodes", ScoreText(after(200)),
                    HoldsIf(std::abs(Score(after(200)) - 86) <= 5)});
  results.AddClaim({"The score falls somewhat with more training",
                    ScoreText(after(5000)) + " after 5,000 episodes",
                    HoldsIf(Score(after(5000)) < Score(after(200)))});
  const double steps = after(5000).steps().median();
  results.AddClaim({"5,000 arrivals take about 370,000 steps",
                    FormatNumber(steps) + " steps (median)",
                    HoldsIf(std::abs(steps / 370'000 - 1) <= 0.2)});

  const v1::Estimate& early = after(125).success_rate();
  results.AddClaim(
      {"The result depends on the training starts: 30 to 95 after 125 episodes",
       absl::StrCat(ScoreText(after(125)), " over seeds. From the valley alone, ",
                    ScoreText(results.Stage("starts", "fuzzy-qmap-paper starts=valley")),
                    " after 200 episodes or 300,000 steps"),
       Graded(early.most() - early.least(), 0.1, 0.5)});
}

void JudgeComparison(Reproduction& results) {
  const auto both = [&](const char* learner, int episodes) {
    const std::string lenient = absl::StrCat(learner, " without the penalty");
    const double with = Score(results.Stage(learner, learner, episodes));
    const double without = Score(results.Stage(learner, lenient, episodes));
    return std::pair(
        std::max(with, without),
        absl::StrCat(FormatNumber(with), ", or ", FormatNumber(without), " without the penalty"));
  };
  const auto [cmac_late, cmac_late_text] = both("cmac", 2500);
  results.AddClaim(
      {"CMAC scores 80 to 90 after 2,500 episodes", cmac_late_text, HoldsIf(cmac_late >= 80)});
  const auto [cmac, cmac_text] = both("cmac", 150);
  const double map = Score(results.Stage("learning", kMap, 150));
  results.AddClaim(
      {"The map learns faster than CMAC (figure 8)",
       absl::StrCat("After 150 episodes the map has ", FormatNumber(map), "; CMAC has ", cmac_text),
       HoldsIf(map > cmac)});
  const auto [lwr, lwr_text] = both("lwr", 25);
  const double early_map = Score(results.Stage("learning", kMap, 25));
  results.AddClaim({"LWR, given examples, learns faster than the map (figure 7)",
                    absl::StrCat("After 25 episodes the map has ", FormatNumber(early_map),
                                 "; LWR has ", lwr_text),
                    HoldsIf(lwr > early_map)});
  results.AddClaim({"Quarry's own fuzzy-qmap on the same test",
                    ScoreText(results.Stage("lwr", "fuzzy-qmap")) + " after 25 episodes",
                    Finding::kNoClaim});
}

const bool kRegistered = Papers::Add({
    .name = "fuzzy-qmap",
    .citation = "Lee and Chung, \"Function Approximation for accelerating learning speed in "
                "Reinforcement Learning\"",
    .studies = {"learning", "starts", "cmac", "lwr"},
    .judge =
        [](Reproduction& results) {
          JudgeLearning(results);
          JudgeComparison(results);
          return JudgeFigures(results);
        },
});

}  // namespace
}  // namespace quarry::cli::fuzzy_qmap_paper
