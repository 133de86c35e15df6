// Dietterich's taxi, as in Gymnasium.
#include <algorithm>
#include <array>

#include "envs/step_limit.h"
#include "envs/table_task.h"

namespace quarry::taxi {
namespace {

constexpr CellBoard kBoard{5, 5};
constexpr std::array kStops = {0, 4, 20, 23};
// The cells with a wall on their east side.
constexpr std::array kWalls = {1, 6, 15, 17, 20, 22};
constexpr CellBoard::Move kMoves[] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
constexpr int kPickUp = 4, kDropOff = 5, kAboard = 4, kStates = 500;

struct Trip {
  int taxi;
  // The number of a stop, or kAboard.
  int passenger;
  int destination;

  static Trip Decode(int state) { return {state / 20, state / 4 % 5, state % 4}; }
  int Encode() const { return (taxi * 5 + passenger) * 4 + destination; }
};

TableOutcome Drive(Trip trip, int action) {
  if (action < kPickUp) {
    const int next = kBoard.After(trip.taxi, kMoves[action]);
    const bool walled =
        kMoves[action].right != 0 && std::ranges::count(kWalls, std::min(trip.taxi, next)) > 0;
    if (!walled) trip.taxi = next;
    return {.state = trip.Encode(), .reward = -1};
  }
  const auto* const stop = std::ranges::find(kStops, trip.taxi);
  const auto here = static_cast<int>(stop - kStops.begin());
  if (stop == kStops.end() || trip.passenger != (action == kDropOff ? kAboard : here)) {
    return {.state = trip.Encode(), .reward = -10};
  }
  trip.passenger = action == kDropOff ? here : kAboard;
  if (action == kDropOff && here == trip.destination) {
    return {.state = trip.Encode(), .reward = 20, .verdict = Verdict::kSuccess};
  }
  return {.state = trip.Encode(), .reward = -1};
}

std::vector<TableOutcome> Starts() {
  std::vector<TableOutcome> starts;
  for (int state = 0; state < kStates; ++state) {
    const Trip trip = Trip::Decode(state);
    if (trip.passenger != kAboard && trip.passenger != trip.destination) {
      starts.push_back({.probability = 1.0 / 300, .state = state});
    }
  }
  return starts;
}

// The picture has a column between each two of the board's, where a wall may stand.
Scene Draw(int state) {
  using namespace drawing;
  constexpr CellBoard kPicture{5, 9};
  const auto spot = [](int cell) { return cell / 5 * 9 + cell % 5 * 2; };
  const Trip trip = Trip::Decode(state);
  Scene scene = kPicture.Backdrop();
  for (int cell = 0; cell < kBoard.cells(); ++cell) {
    scene.shapes.push_back(kPicture.Tile(spot(cell), {"road", kPale, '.'}));
  }
  for (const int cell : kWalls) {
    scene.shapes.push_back(kPicture.Tile(spot(cell) + 1, {"wall", kDark, '|'}));
  }
  scene.shapes.push_back(
      kPicture.Tile(spot(kStops[trip.destination]), {"destination", kGreen, 'D'}));
  const bool aboard = trip.passenger == kAboard;
  scene.shapes.push_back(Disc(kPicture.Centre(spot(trip.taxi)), 0.42F, {"taxi", kOrange, 'T'}));
  scene.shapes.push_back(Disc(kPicture.Centre(spot(aboard ? trip.taxi : kStops[trip.passenger])),
                              0.22F, {"passenger", kBlue, aboard ? '@' : 'P'}));
  return scene;
}

absl::StatusOr<std::unique_ptr<Environment>> Create(const Options& options, int copies) {
  const Dimension action =
      Dimension::Choice("move", {"south", "north", "east", "west", "pick up", "drop off"});
  return MakeTableTask(
      {.seats = {{.observation = {{"state", "", 0, kStates - 1, true}},
                  .action = {action},
                  .masked = options.Flag("action_mask")}},
       .step_limit = StepLimit(options),
       .verdict_at_step_limit = Verdict::kFailure,
       .solved_return = 8},
      {.starts = Starts(),
       .outcomes = [](int state,
                      int move) { return std::vector{Drive(Trip::Decode(state), move)}; },
       .draw = Draw},
      copies);
}

const bool kRegistered = Environments::Add({
    .name = "Taxi-v3",
    .aliases = {"Taxi-v4"},
    .help = "Fetch a passenger and drive them to their stop",
    .options = {StepLimitOption(200),
                FlagOption("action_mask", true,
                           "Tell players which actions would change the state. Learners keep to "
                           "those; a remote player may still take any")},
    .estimate_memory = EstimateTableTask,
    .create = Create,
});

}  // namespace
}  // namespace quarry::taxi
