// Tile coding, or Albus's CMAC. The default update is from van Seijen and others, "True Online
// Temporal-Difference Learning"; the other is equations 13 and 14 of the Fuzzy Q-Map paper.
#include "learners/common_options.h"
#include "learners/tile_learner.h"
#include "learners/tilings.h"

namespace quarry::cmac {
namespace {

TileSettings Settings(const Options& options) {
  return {
      .update = options.Text("update") == "paper" ? TileUpdate::kSarsa : TileUpdate::kTrueOnline,
      .tilings = static_cast<int>(options.Integer("tilings")),
      .tiles = static_cast<int>(options.Integer("tiles")),
      .tiles_option = "tiles"};
}

const bool kRegistered = Learners::Add({
    .name = "cmac",
    .help = "Tile coding with true online SARSA(lambda)",
    .options = JoinOptions(
        {{IntegerOption("tilings", 16, 1, Tilings::kMaxCount, "Grids, shifted against each other"),
          IntegerOption("tiles", 5, 1, 4096, "Tiles along each real dimension of a grid"),
          ChoiceOption("update", {"true-online", "paper"},
                       "The Fuzzy Q-Map paper's update is SARSA(lambda) with replacing traces")},
         TileOptions(0.3, 0.9, {.epsilon = 0.05, .decay = Decay::kExponential, .floor = 0.1})}),
    .estimate_memory =
        [](const LearnerSetup& setup) {
          return EstimateTileLearner(setup, Settings(setup.options));
        },
    .create =
        [](const LearnerSetup& setup) { return CreateTileLearner(setup, Settings(setup.options)); },
});

}  // namespace
}  // namespace quarry::cmac
