// Crossing slippery ice between holes, as in Gymnasium.
#include <algorithm>

#include "envs/step_limit.h"
#include "envs/table_task.h"

namespace quarry::frozen_lake {
namespace {

constexpr CellBoard::Move kMoves[] = {{0, -1}, {1, 0}, {0, 1}, {-1, 0}};

struct Lake {
  CellBoard board;
  std::vector<int> holes;
  double solved_return;

  Verdict At(int cell) const {
    if (cell == board.cells() - 1) return Verdict::kSuccess;
    return std::ranges::count(holes, cell) > 0 ? Verdict::kFailure : Verdict::kUnknown;
  }

  std::vector<TableOutcome> Outcomes(int cell, int action, double success_rate) const {
    if (At(cell) != Verdict::kUnknown) return {{.state = cell, .verdict = At(cell)}};
    return Slipping(action, success_rate, [&](int direction) {
      const int next = board.After(cell, kMoves[direction]);
      return TableOutcome{
          .state = next, .reward = At(next) == Verdict::kSuccess ? 1.0F : 0, .verdict = At(next)};
    });
  }

  Scene Draw(int walker) const {
    using namespace drawing;
    // In the order of Verdict.
    const Look looks[] = {{"ice", kPale, '.'}, {"goal", kGreen, 'G'}, {"hole", kBlue, 'O'}};
    Scene scene = board.Backdrop();
    for (int cell = 0; cell < board.cells(); ++cell) {
      scene.shapes.push_back(board.Tile(cell, looks[static_cast<int>(At(cell))]));
    }
    scene.shapes.push_back(Disc(board.Centre(walker), 0.3F, {"walker", kRed, '@'}));
    return scene;
  }
};

absl::StatusOr<std::unique_ptr<Environment>> Create(const Options& options, int copies) {
  const Lake lake = options.Text("map_name") == "4x4"
                        ? Lake{{4, 4}, {5, 7, 11, 12}, 0.7}
                        : Lake{{8, 8}, {19, 29, 35, 41, 42, 46, 49, 52, 54, 59}, 0.85};
  const double success_rate = options.Flag("is_slippery") ? options.Real("success_rate") : 1;
  const Dimension cell{"cell", "", 0, static_cast<float>(lake.board.cells() - 1), true};
  return MakeTableTask(
      {.seats = {{.observation = {cell},
                  .action = {Dimension::Choice("move", {"left", "down", "right", "up"})}}},
       .step_limit = StepLimit(options),
       .verdict_at_step_limit = Verdict::kFailure,
       .solved_return = lake.solved_return},
      {.starts = {{.state = 0}},
       .outcomes = [=](int state,
                       int action) { return lake.Outcomes(state, action, success_rate); },
       .draw = [=](int state) { return lake.Draw(state); }},
      copies);
}

bool Register(std::string name, std::string help, int step_limit, std::vector<std::string> maps) {
  return Environments::Add({
      .name = std::move(name),
      .help = std::move(help),
      .options = {StepLimitOption(step_limit),
                  ChoiceOption("map_name", std::move(maps), "The size of the lake"),
                  FlagOption("is_slippery", true, "Whether a move may slip to one side"),
                  RealOption("success_rate", 1.0 / 3, 0, 1,
                             "The chance that a move does not slip")},
      .estimate_memory = EstimateTableTask,
      .create = Create,
  });
}

const bool kRegistered =
    Register("FrozenLake-v1", "Cross a slippery lake without falling into a hole", 100,
             {"4x4", "8x8"}) &&
    Register("FrozenLake8x8-v1", "Cross a larger slippery lake", 200, {"8x8", "4x4"});

}  // namespace
}  // namespace quarry::frozen_lake
