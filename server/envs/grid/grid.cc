// The two experiments of Seo, Youn and Oh, "FuzzyQ-Learning to Process the Vague Goals of
// Intelligent Agent".
#include <algorithm>
#include <cmath>

#include "core/environment.h"
#include "envs/drawing.h"
#include "envs/grid/grid_map.h"
#include "envs/grid/grid_view.h"
#include "envs/step_limit.h"

namespace quarry::grid {
namespace {

class Grid final : public Environment {
 public:
  static absl::StatusOr<std::unique_ptr<Environment>> Create(const Options& options, int copies) {
    absl::StatusOr<GridMap> map = GridMap::Parse(options.Text("map"));
    QUARRY_RETURN_IF_ERROR(WithContext(map.status(), "map"));
    GridView view(*map, options.Text("view"), options.Real("radius"));
    return std::make_unique<Grid>(*std::move(map), std::move(view), StepLimit(options), copies);
  }

  Grid(GridMap map, GridView view, int step_limit, int copies)
      : Environment(Describe(view, step_limit)),
        map_(std::move(map)),
        view_(std::move(view)),
        cells_(copies, map_.starts().front()) {}

  absl::Status CheckStart(const StartOptions& options) const override {
    if (!ChoosesStart(options)) return absl::OkStatus();
    const double x = options.Get("x", -1);
    const double y = options.Get("y", -1);
    const auto within = [](double at, int size) {
      return at >= 0 && at < size && at == std::floor(at);
    };
    if (within(x, map_.width()) && within(y, map_.height()) && IsOpen(ChosenStart(options))) {
      return absl::OkStatus();
    }
    return InvalidArgument("the start needs both x and y, on a free cell of the ", map_.width(),
                           " by ", map_.height(), " map");
  }

  void Reset(int copy, Random& random, const StartOptions& options, Frame& frame) override {
    const std::vector<int>& starts = map_.starts();
    Enter(copy, ChoosesStart(options) ? ChosenStart(options) : starts[random.Below(starts.size())],
          frame);
  }

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    SeatStep& walker = step.seats[0];
    for (int copy = copies.begin; copy < copies.end; ++copy) {
      const int cell = map_.Move(cells_[copy], static_cast<int>(walker.action[copy][0]));
      Enter(copy, cell, step.after);
      const bool arrived = map_.tile(cell) == Tile::kGoal;
      const bool trapped = map_.tile(cell) == Tile::kTrap;
      walker.native_reward[copy] = static_cast<float>(arrived - trapped);
      step.terminated[copy] = arrived || trapped;
      if (arrived || trapped)
        walker.verdict[copy] = arrived ? Verdict::kSuccess : Verdict::kFailure;
    }
  }

  bool Place(int copy, std::span<const float> observation, Frame& frame) override {
    int matches = 0;
    int match = 0;
    for (int cell = 0; cell < map_.cells(); ++cell) {
      if (!IsOpen(cell) || !std::ranges::equal(view_.observations[cell], observation)) continue;
      ++matches;
      match = cell;
    }
    if (matches == 1) Enter(copy, match, frame);
    return matches == 1;
  }

  Scene Draw(int copy) const override {
    using namespace drawing;
    Scene scene{.high = At(map_.width(), map_.height()), .cells = true};
    const std::pair<Tile, Look> looks[] = {{Tile::kWall, {"wall", kDark, '#'}},
                                           {Tile::kGoal, {"goal", kGreen, 'G'}},
                                           {Tile::kTrap, {"trap", kRed, 'T'}}};
    const auto corner = [this](int cell, double offset) {
      return At(map_.x(cell) + offset, map_.y(cell) + offset);
    };
    for (const auto& [tile, look] : looks) {
      for (const int cell : map_.CellsOf(tile)) {
        scene.shapes.push_back(Box(corner(cell, 0), corner(cell, 1), look));
      }
    }
    scene.shapes.push_back(Disc(corner(cells_[copy], 0.5), 0.4F, {"agent", kBlue, '@'}));
    return scene;
  }

  void Archive(StateArchive archive) override {
    archive.Fixed("cells", cells_);
    const auto on_board = [this](int cell) { return cell >= 0 && cell < map_.cells(); };
    archive.Require(std::ranges::all_of(cells_, on_board), "cells");
  }

 private:
  static EnvironmentSpec Describe(const GridView& view, int step_limit) {
    const std::vector<std::string> moves(GridMap::kMoveNames.begin(), GridMap::kMoveNames.end());
    return {
        .seats = {{.observation = view.observation, .action = {Dimension::Choice("move", moves)}}},
        .info = view.info,
        .step_limit = step_limit,
        .verdict_at_step_limit = Verdict::kFailure,
        .solved_success_rate = 0.99,
        .goal_declarations = view.declarations,
        .default_goal = view.goal};
  }

  static bool ChoosesStart(const StartOptions& options) {
    return options.values.contains("x") || options.values.contains("y");
  }
  int ChosenStart(const StartOptions& options) const {
    return static_cast<int>(options.Get("y", 0) * map_.width() + options.Get("x", 0));
  }
  bool IsOpen(int cell) const { return map_.tile(cell) != Tile::kWall && !map_.ends(cell); }

  void Enter(int copy, int cell, Frame& frame) {
    cells_[copy] = cell;
    std::ranges::copy(view_.observations[cell], frame.seats[0].observation[copy].begin());
    std::ranges::copy(view_.infos[cell], frame.info[copy].begin());
  }

  GridMap map_;
  GridView view_;
  std::vector<int> cells_;
};

EnvironmentDescriptor GridDescriptor(std::string name, std::string help, const std::string& top_row,
                                     const std::string& default_view) {
  std::string map = top_row;
  for (int row = 1; row < 8; ++row) map += "/........";
  OptionSpec view = ChoiceOption(
      "view", {"offsets", "axes", "distance", "benefit_cost", "cell"},
      "What the agent sees: signed or unsigned offsets to the goal, its distance, the closeness of "
      "goal and trap, or x and y. A map with walls needs cell");
  view.default_value = default_view;
  return {
      .name = std::move(name),
      .help = std::move(help),
      .options = {TextOption("map", map,
                             "Rows from the top, one a line or split by /. Cells: . free, # wall, "
                             "G goal, T trap, S start"),
                  view,
                  RealOption("radius", 0, 0, 1000,
                             "Cells at which benefit and cost fade out; 0 for the map's size"),
                  StepLimitOption(200)},
      .estimate_memory =
          [](const Options&, int copies) {
            return copies * sizeof(int) + size_t{64} * GridMap::kMaxSide * GridMap::kMaxSide;
          },
      .create = Grid::Create,
  };
}

const bool kGoalGridRegistered = Environments::Add(GridDescriptor(
    "GoalGrid-v0", "Walk to a cell, told only in words where it is", ".......G", "offsets"));
const bool kTrapGridRegistered = Environments::Add(GridDescriptor(
    "TrapGrid-v0", "Walk to a reward and avoid a trap, sensing only how close each is", "T......G",
    "benefit_cost"));

}  // namespace
}  // namespace quarry::grid
