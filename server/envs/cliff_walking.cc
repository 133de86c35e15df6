// Sutton and Barto's walk along a cliff, as in Gymnasium.
#include "envs/step_limit.h"
#include "envs/table_task.h"

namespace quarry::cliff_walking {
namespace {

constexpr CellBoard kBoard{4, 12};
constexpr int kStart = 36, kGoal = 47;
constexpr CellBoard::Move kMoves[] = {{-1, 0}, {0, 1}, {1, 0}, {0, -1}};

bool IsCliff(int cell) { return cell > kStart && cell < kGoal; }

TableOutcome Walk(int cell, int direction) {
  const int next = kBoard.After(cell, kMoves[direction]);
  if (IsCliff(next)) return {.state = kStart, .reward = -100};
  return {.state = next,
          .reward = -1,
          .verdict = next == kGoal ? Verdict::kSuccess : Verdict::kUnknown};
}

Scene Draw(int walker) {
  using namespace drawing;
  Scene scene = kBoard.Backdrop();
  for (int cell = 0; cell < kGoal; ++cell) {
    scene.shapes.push_back(
        kBoard.Tile(cell, IsCliff(cell) ? Look{"cliff", kDark, '#'} : Look{"path", kPale, '.'}));
  }
  scene.shapes.push_back(kBoard.Tile(kGoal, {"goal", kGreen, 'G'}));
  scene.shapes.push_back(Disc(kBoard.Centre(walker), 0.3F, {"walker", kRed, '@'}));
  return scene;
}

absl::StatusOr<std::unique_ptr<Environment>> Create(const Options& options, int copies) {
  const bool slippery = options.Flag("is_slippery");
  const auto outcomes = [slippery](int cell, int action) {
    return Slipping(action, slippery ? 1.0 / 3 : 1, [cell](int way) { return Walk(cell, way); });
  };
  return MakeTableTask(
      {.seats = {{.observation = {{"cell", "", 0, kGoal, true}},
                  .action = {Dimension::Choice("move", {"up", "right", "down", "left"})}}},
       .step_limit = StepLimit(options),
       .verdict_at_step_limit = Verdict::kFailure,
       .solved_return = slippery ? std::nullopt : std::optional<double>(-13)},
      {.starts = {{.state = kStart}}, .outcomes = outcomes, .draw = Draw}, copies);
}

const bool kRegistered = Environments::Add({
    .name = "CliffWalking-v1",
    .aliases = {"CliffWalking-v0"},
    .help = "Walk to the far corner; the shortest way runs along a cliff",
    .options = {StepLimitOption(0),
                FlagOption("is_slippery", false, "Whether two moves in three slip to one side")},
    .estimate_memory = EstimateTableTask,
    .create = Create,
});

}  // namespace
}  // namespace quarry::cliff_walking
