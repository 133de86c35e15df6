// Q-learning and SARSA on a table, as in Sutton and Barto, "Reinforcement Learning".
#include "learners/common_options.h"
#include "learners/tile_learner.h"

namespace quarry::tabular {
namespace {

bool Register(std::string name, std::string help, TileUpdate update) {
  const auto settings = [update](const Options& options) {
    return TileSettings{.update = update,
                        .tiles = static_cast<int>(options.Integer("bins")),
                        .tiles_option = "bins",
                        .alpha_half_life = static_cast<float>(options.Real("alpha_half_life"))};
  };
  return Learners::Add({
      .name = std::move(name),
      .help = std::move(help),
      .options = JoinOptions(
          {{IntegerOption("bins", 10, 1, 4096, "Cells along each real dimension"),
            IntegerOption("alpha_half_life", 30, 0, 1'000'000'000,
                          "Visits to a cell and action after which its alpha is a half, then a "
                          "third, and so on; 0 keeps alpha constant")},
           TileOptions(0.5, 0, {})}),
      .estimate_memory =
          [settings](const LearnerSetup& setup) {
            return EstimateTileLearner(setup, settings(setup.options));
          },
      .create =
          [settings](const LearnerSetup& setup) {
            return CreateTileLearner(setup, settings(setup.options));
          },
  });
}

const bool kRegistered =
    Register("q-learning", "Watkins' Q(lambda) on a table, or on a grid over real observations",
             TileUpdate::kWatkins) &&
    Register("sarsa", "SARSA(lambda) on a table, or on a grid over real observations",
             TileUpdate::kSarsa);

}  // namespace
}  // namespace quarry::tabular
