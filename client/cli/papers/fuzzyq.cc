#include "analysis/plots/checkpoint_plots.h"
#include "analysis/trained_seat.h"
#include "charts/charts.h"
#include "cli/papers/paper.h"
#include "session/evaluation.h"
#include "text/layout.h"

namespace quarry::cli::fuzzyq_paper {
namespace {

constexpr char kFirst[] = "experiment-1";
constexpr char kSecond[] = "experiment-2";
constexpr int kSide = 8;

double Arrivals(const v1::StageSummary& stage) { return stage.success_rate().mean(); }

// Over the starts of an evaluation. A grid's last info column is the length of the shortest path.
absl::StatusOr<double> FewestSteps(const Snapshot& snapshot) {
  QUARRY_ASSIGN_OR_RETURN(const auto training, Training::Restore(snapshot));
  QUARRY_ASSIGN_OR_RETURN(const auto evaluation, Evaluation::Create(training->session(), {}));
  const Session& session = evaluation->session();
  double sum = 0;
  for (int copy = 0; copy < session.copies(); ++copy) sum += session.frame().info[copy].back();
  return sum / session.copies();
}

absl::StatusOr<v1::Plot> BoardPolicy(const Snapshot& snapshot) {
  QUARRY_ASSIGN_OR_RETURN(const TrainedSeat seat, TrainedSeat::Load(snapshot));
  QUARRY_ASSIGN_OR_RETURN(const auto evaluation, Evaluation::Create(seat.session(), {}));
  v1::Plot plot = FieldChart({"board", "The move in each cell",
                              "The trap is at (0, 7), and the reward at (7, 7).", "move"},
                             {"x (cells)", -0.5, kSide - 0.5, kSide},
                             {"y (cells)", -0.5, kSide - 0.5, kSide}, Colouring::kByLabel);
  AddRow(plot, "keys", {"the trap or the reward", "square", "#dddddd"});
  for (int cell = 0; cell < kSide * kSide; ++cell) {
    const int x = cell % kSide;
    const int y = cell / kSide;
    v1::Reset reset;
    reset.mutable_options()->insert({{"x", 1.0 * x}, {"y", 1.0 * y}});
    const bool is_start = evaluation->session().Reset(reset).ok();
    const int move = seat.Choice(evaluation->session().frame().seats[0][0]);
    AddRow(plot, "cells",
           {"", 1.0 * x, 1.0 * y, is_start ? move : kNoValue,
            is_start ? seat.menu().Label(move) : ""});
  }
  return plot;
}

absl::Status JudgeFirst(Reproduction& results) {
  const auto steps = [&](const char* label) {
    return results.Stage(kFirst, label, 50).steps().mean();
  };
  const auto last = [&](const char* label) -> auto& { return results.Stage(kFirst, label); };
  const auto faster = [&](const char* label) {
    return steps(label) < steps("Q-learning") && Arrivals(last(label)) > 0.9;
  };
  const int quick = faster("axes") + faster("distance");
  results.AddClaim(
      {"Both fuzzy agents converge faster than Q-learning (figure 3)",
       absl::StrCat("Steps in the first 50 episodes: Q-learning ",
                    FormatNumber(steps("Q-learning")), ", axes ", FormatNumber(steps("axes")),
                    ", distance ", FormatNumber(steps("distance")),
                    "; axes with the reward's exponent at 2, not 32: ",
                    FormatNumber(steps("axes with exponent 2"))),
       Graded(quick, 1, 2)});

  QUARRY_ASSIGN_OR_RETURN(const Snapshot snapshot, results.Rerun(kFirst, "axes"));
  QUARRY_ASSIGN_OR_RETURN(const double fewest, FewestSteps(snapshot));
  const auto optimal = [&](const char* label) {
    return Arrivals(last(label)) > 0.99 && last(label).success_length().mean() < 1.01 * fewest;
  };
  results.AddClaim(
      {"Both fuzzy agents reach the optimal policy",
       absl::StrCat("Distance arrives from ", FormatShare(Arrivals(last("distance"))),
                    " of starts. Axes arrives from ", FormatShare(Arrivals(last("axes"))), ", in ",
                    FormatNumber(last("axes").success_length().mean()), " steps where ",
                    FormatNumber(fewest), " would do"),
       HoldsIf(optimal("axes") && optimal("distance"))});
  return absl::OkStatus();
}

absl::Status JudgeSecond(Reproduction& results) {
  const auto arrivals = [&](const char* label) { return Arrivals(results.Stage(kSecond, label)); };
  const double states = results.Arm(kSecond, "fuzzyq-paper").units().median();
  results.AddClaim({"The agent divides the grid into 14 fuzzy states",
                    FormatNumber(states) + ", on our terms; the paper does not give its own",
                    Graded(std::abs(states - 14), 2, 0)});
  results.AddClaim(
      {"It avoids the trap and reaches the reward (figure 4)",
       absl::StrCat("From ", FormatShare(arrivals("fuzzyq-paper")), " of starts, or ",
                    FormatShare(arrivals("exponent 2")),
                    " with the exponent at 2. Quarry's fuzzyq: ", FormatShare(arrivals("fuzzyq"))),
       Graded(arrivals("fuzzyq-paper"), 0.5, 0.99)});
  results.AddClaim(
      {"Q-learning never learns this task",
       absl::StrCat("It arrives from ", FormatShare(arrivals("Q-learning on the goal")),
                    " of starts on the goal's reward, and ", FormatShare(arrivals("Q-learning")),
                    " on the grid's own"),
       HoldsIf(arrivals("Q-learning on the goal") < 0.5)});

  QUARRY_ASSIGN_OR_RETURN(
      const Snapshot snapshot,
      results.Rerun(kSecond, "fuzzyq-paper", results.MedianSeed(kSecond, "fuzzyq-paper")));
  QUARRY_ASSIGN_OR_RETURN(std::vector<v1::Plot> plots, PlotCheckpoint(snapshot, {}));
  QUARRY_ASSIGN_OR_RETURN(plots.emplace_back(), BoardPolicy(snapshot));
  results.AddFigures({.heading = "The median fuzzyq-paper agent of experiment II (figure 4)",
                      .plots = std::move(plots)},
                     {"goal-1", "goal-2", "policy", "board"});
  return absl::OkStatus();
}

const bool kRegistered = Papers::Add({
    .name = "fuzzyq",
    .citation =
        "Seo, Youn and Oh, \"FuzzyQ-Learning to Process the Vague Goals of Intelligent Agent\"",
    .studies = {kFirst, kSecond},
    .judge =
        [](Reproduction& results) {
          QUARRY_RETURN_IF_ERROR(JudgeFirst(results));
          return JudgeSecond(results);
        },
});

}  // namespace
}  // namespace quarry::cli::fuzzyq_paper
