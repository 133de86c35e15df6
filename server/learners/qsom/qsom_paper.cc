// QSOM as printed in Lim and Kim, "SOM-Based Generalization for Multiagent Reinforcement Learning".
// A neuron is a (state, action, reward) vector. Nothing discounts or looks at the next state, so it
// cannot learn from delayed rewards. The paper gives no scales or rates: states and action numbers
// are scaled to run from 0 to 1 here.
#include <algorithm>
#include <cmath>
#include <limits>

#include "learners/centres.h"
#include "learners/choice.h"
#include "learners/common_options.h"
#include "learners/qsom/lattice.h"
#include "learners/ranges.h"
#include "learners/warm_up.h"

namespace quarry::qsom_paper {
namespace {

// The reward that the map is asked for when it is to act.
constexpr float kWantedReward = 1;

class PaperMap final : public Policy {
 public:
  PaperMap(const RangedSetup& setup, Random random)
      : menu_(setup.menu),
        cube_(setup.seat.observation),
        lattice_(static_cast<int>(setup.options.Integer("size")), setup.options),
        states_(cube_.dimensions()),
        actions_(lattice_.size()),
        rewards_(lattice_.size()),
        usage_(lattice_.size()) {
    states_.Grow(lattice_.size());
    for (int unit = 0; unit < lattice_.size(); ++unit) {
      for (int i = 0; i < cube_.dimensions(); ++i) {
        states_.at(unit, i) = static_cast<float>(random.Uniform());
      }
      actions_[unit] = static_cast<float>(random.Uniform());
    }
  }

  // Plays the allowed action nearest to that of the best match for (state, any action, +1).
  void Act(const Situation& situation, Random&, std::span<float> action) const override {
    const float wanted = actions_[BestMatch(Scale(situation.observation), rewards_, kWantedReward)];
    thread_local std::vector<float> closeness;
    closeness.resize(menu_.size());
    for (int i = 0; i < menu_.size(); ++i) closeness[i] = -std::abs(Code(i) - wanted);
    menu_.Write(BestAction(closeness, situation.mask), action);
  }

  // Pulls the best match for (state, action, any reward), and its neighbours, towards all three.
  void Learn(const Transition& transition, Pull pull) {
    const std::span<const float> state = Scale(transition.before.observation);
    const float action = Code(menu_.Nearest(transition.action));
    const int winner = BestMatch(state, actions_, action);
    ++usage_[winner];
    lattice_.ForNeighbourhood(winner, pull.width, [&](int unit, float weight) {
      const float share = pull.rate * weight;
      states_.MoveToward(unit, state, share);
      actions_[unit] += share * (action - actions_[unit]);
      rewards_[unit] += share * (transition.reward - rewards_[unit]);
    });
  }

  std::vector<Unit> Units() const override {
    std::vector<Unit> units(lattice_.size());
    for (int unit = 0; unit < lattice_.size(); ++unit) {
      for (int i = 0; i < cube_.dimensions(); ++i) {
        units[unit].centre.push_back(cube_.Unscale(i, states_.at(unit, i)));
      }
      units[unit].usage = static_cast<double>(usage_[unit]);
      units[unit].lattice_position = lattice_.Position(unit);
    }
    return units;
  }

  void Archive(StateArchive archive) {
    states_.Archive(archive, "states", lattice_.size(), lattice_.size());
    archive.Fixed("actions", actions_);
    archive.Fixed("rewards", rewards_);
    archive.Fixed("usage", usage_);
  }

 private:
  float Code(int action) const {
    return static_cast<float>(action) / static_cast<float>(std::max(1, menu_.size() - 1));
  }

  // Valid until the next call on this thread.
  std::span<const float> Scale(std::span<const float> observation) const {
    thread_local std::vector<float> state;
    state.resize(observation.size());
    cube_.Scale(observation, state);
    return state;
  }

  // By the state and one other part of the vector.
  int BestMatch(std::span<const float> state, std::span<const float> part, float wanted) const {
    thread_local std::vector<float> distances;
    distances.resize(states_.blocks() * Centres::kBlock);
    states_.SquaredDistances(state, distances);
    int best = 0;
    float least = std::numeric_limits<float>::infinity();
    for (int unit = 0; unit < lattice_.size(); ++unit) {
      const float distance = distances[unit] + (part[unit] - wanted) * (part[unit] - wanted);
      if (distance < least) {
        least = distance;
        best = unit;
      }
    }
    return best;
  }

  ActionMenu menu_;
  UnitCube cube_;
  Lattice lattice_;
  Centres states_;
  std::vector<float> actions_, rewards_;
  std::vector<uint64_t> usage_;
};

class PaperLearner final : public Learner {
 public:
  explicit PaperLearner(const RangedSetup& setup)
      : menu_(setup.menu),
        map_(setup, setup.random),
        schedule_(PullSchedule::From(setup.options)),
        epsilon_(setup.options.Real("epsilon")) {}

  void SetCopies(int) override {}
  void Abandon(int) override {}

  void Act(int, const Situation& situation, Random& random, std::span<float> action) override {
    if (!random.Chance(epsilon_)) return map_.Act(situation, random, action);
    menu_.Write(RandomAction(menu_.size(), situation.mask, random), action);
  }

  void Observe(int, const Transition& transition) override {
    map_.Learn(transition, schedule_.At(steps_++));
  }

  std::shared_ptr<const Policy> Freeze() const override { return std::make_shared<PaperMap>(map_); }

  void Archive(StateArchive archive) override {
    map_.Archive(archive);
    archive.Value("steps", steps_);
    archive.Require(steps_ >= 0 && steps_ < int64_t{1} << 62, "steps");
  }

 private:
  ActionMenu menu_;
  PaperMap map_;
  PullSchedule schedule_;
  double epsilon_;
  int64_t steps_ = 0;
};

const bool kRegistered = Learners::Add({
    .name = "qsom-paper",
    .help = "QSOM as its paper prints it, which learns from immediate rewards only",
    .options = JoinOptions({
        Lattice::Declare(),
        PullSchedule::Declare({{0.3F, 4}, {0.02F, 0.5F}, 100'000}),
        {RealOption("epsilon", 0.1, 0, 1, "The chance of a random action in training"),
         RealOption("gamma", 0, 0, 0, "The discount; the paper's rule has none")},
        RangedOptions(),
    }),
    .estimate_memory =
        [](const LearnerSetup& setup) {
          const size_t side = setup.options.Integer("size");
          return WarmUpMemory(setup) + (side * side + Centres::kBlock) *
                                           (setup.seat.observation.size() + 5) * sizeof(float);
        },
    .create =
        [](const LearnerSetup& setup) {
          return CreateRanged(setup, [](const RangedSetup& ranged) {
            return std::make_unique<PaperLearner>(ranged);
          });
        },
});

}  // namespace
}  // namespace quarry::qsom_paper
