// A Fuzzy Q-Map (Lee and Chung, 2003) that is refitted to a bounded store of real transitions.
#include "core/learner.h"

#include "learners/fuzzy_qmap/exploration.h"
#include "learners/fuzzy_qmap/planner.h"
#include "learners/fuzzy_qmap/store.h"

namespace quarry::fuzzy_qmap {
namespace {

int ClustersFor(const LearnerSetup& setup, int actions) {
  return MostClusters(setup.options.Integer("clusters"), setup.seat.observation.size(), actions);
}

class FuzzyQMap final : public Learner {
 public:
  FuzzyQMap(const LearnerSetup& setup, const ActionMenu& menu)
      : store_(setup.seat.observation.size(), setup.seat.mask_width(),
               setup.options.Integer("store")),
        exploration_(menu.size(), setup.options.Integer("explore_steps")),
        planner_(store_, menu, ClustersFor(setup, menu.size()), setup.options.Real("gamma"),
                 setup.random) {}

  void SetCopies(int copies) override {
    store_.SetCopies(copies);
    exploration_.SetCopies(copies);
  }

  void Abandon(int copy) override {
    store_.Abandon(copy);
    exploration_.EndBurst(copy);
  }

  void Act(int copy, const Situation& situation, Random& random, std::span<float> action) override {
    const Map& map = *planner_.map();
    map.actions.Write(exploration_.Choose(copy, map, situation, random), action);
  }

  void Observe(int copy, const Transition& transition) override {
    store_.Add(copy, transition, planner_.map()->actions.Nearest(transition.action));
    planner_.NoteStep(transition.reward);
    if (transition.ended()) exploration_.EndBurst(copy);
  }

  void Plan() override { planner_.Plan(exploration_.bonus()); }

  std::shared_ptr<const Policy> Freeze() const override { return planner_.map(); }

  void Archive(StateArchive archive) override {
    store_.Archive(archive.Part("store"), planner_.map()->actions.size());
    exploration_.Archive(archive.Part("exploration"));
    planner_.Archive(archive);
  }

 private:
  Store store_;
  Exploration exploration_;
  Planner planner_;
};

// The menu of a seat that this learner can play.
absl::StatusOr<ActionMenu> MenuFor(const LearnerSetup& setup) {
  const size_t dimensions = setup.seat.observation.size();
  if (dimensions < 1 || dimensions > kMaxDimensions) {
    return InvalidArgument("the observation has ", dimensions,
                           " dimensions; fuzzy-qmap takes 1 to ", kMaxDimensions,
                           ". Reduce an image or a long vector to a few measurements first");
  }
  QUARRY_ASSIGN_OR_RETURN(
      ActionMenu menu,
      ActionMenu::Create(setup.seat.action, setup.options.Integer("action_levels")));
  if (menu.size() > kMaxActions) {
    return InvalidArgument("the action space makes ", menu.size(),
                           " choices; fuzzy-qmap takes at most ", kMaxActions,
                           ". Use fewer dimensions or a lower action_levels");
  }
  return menu;
}

size_t EstimateMemory(const LearnerSetup& setup) {
  const absl::StatusOr<ActionMenu> menu = MenuFor(setup);
  if (!menu.ok()) return 0;
  const int dimensions = static_cast<int>(setup.seat.observation.size());
  const int rows = static_cast<int>(setup.options.Integer("store"));
  const int clusters = ClustersFor(setup, menu->size());
  constexpr size_t kScratchPerRow = 32, kPerCopy = 8, kScratch = 2 << 20;
  return rows * (Store::BytesPerRow(dimensions, setup.seat.mask_width()) + kScratchPerRow) +
         Regression::MostBytes(rows, menu->size(), Basis::Width(clusters, dimensions),
                               Basis::CodeWidth(clusters, dimensions)) +
         setup.copies * kPerCopy + kScratch;
}

absl::StatusOr<std::unique_ptr<Learner>> Create(const LearnerSetup& setup) {
  QUARRY_ASSIGN_OR_RETURN(const ActionMenu menu, MenuFor(setup));
  return std::make_unique<FuzzyQMap>(setup, menu);
}

const bool kRegistered = Learners::Add({
    .name = "fuzzy-qmap",
    .help = "The default: fuzzy clusters with slopes, refitted to stored experience. It needs no "
            "bounds, units or tuning",
    .options = {RealOption("gamma", 0.99, 0, 0.9999, "Discount for each step"),
                IntegerOption("clusters", 0, 0, kMaxClusters,
                              "The most clusters; 0 chooses by the dimensions and actions"),
                IntegerOption("store", 40'000, 1000, 1'000'000, "The most observations remembered"),
                IntegerOption("explore_steps", 7000, 0, 1'000'000'000,
                              "Steps of full exploration, counted from when a reward other than "
                              "the cost of effort first differs"),
                ActionMenu::LevelsOption()},
    .estimate_memory = EstimateMemory,
    .create = Create,
});

}  // namespace
}  // namespace quarry::fuzzy_qmap
