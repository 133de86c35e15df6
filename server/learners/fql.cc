// Glorennec and Jouffe, "Fuzzy Q-Learning": equations 5 to 10 of the Fuzzy Q-Map paper.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "learners/cell_table.h"
#include "learners/common_options.h"
#include "learners/crowding.h"
#include "learners/exploration.h"
#include "learners/greedy_policy.h"
#include "learners/tilings.h"
#include "learners/traces.h"
#include "learners/warm_up.h"

namespace quarry::fql {
namespace {

// Each real dimension doubles the rules that fire.
constexpr int kMaxRealDimensions = 10;
constexpr int kMaxFiring = 1 << kMaxRealDimensions;

int CountReal(const Space& space) {
  return static_cast<int>(std::ranges::count_if(
      space, [](const Dimension& each) { return !each.whole || !HasUsableRange(each); }));
}

bool Blends(const SeatSpec& seat) { return std::ranges::none_of(seat.action, &Dimension::whole); }

// The rules that an observation fires. Their truths sum to 1.
struct Firing {
  std::array<uint64_t, kMaxFiring> rules;
  std::array<float, kMaxFiring> truths;
  std::array<int32_t, kMaxFiring> rows;
};

// A rule for each combination of terms: even triangles on a real dimension, and each value of a
// whole one. A rule's row holds a q for each action, then the sum of its truths so far.
struct RuleBase {
  explicit RuleBase(const RangedSetup& setup)
      : space(setup.seat.observation),
        cube(space),
        terms(static_cast<int>(setup.options.Integer("terms"))),
        firing_count(1 << CountReal(space)),
        actions(setup.menu.size()),
        blends(Blends(setup.seat)),
        initial_value(static_cast<float>(setup.options.Real("initial_value"))),
        table(setup.options, actions + 1, firing_count) {}

  uint64_t TermsOf(const Dimension& dimension) const {
    return dimension.whole ? dimension.count() : terms;
  }

  // `row_of(rule, spare row)` looks a rule up.
  template <typename RowOf>
  void Fire(std::span<const float> observation, const RowOf& row_of, Firing& firing) const {
    firing.rules[0] = 0;
    firing.truths[0] = 1;
    uint64_t shared = 0, stride = 1;
    for (int i = 0, count = 1; i < std::ssize(space); stride *= TermsOf(space[i++])) {
      if (space[i].whole) {
        const double value = std::clamp(observation[i], space[i].low, space[i].high);
        shared += stride * static_cast<uint64_t>(value - space[i].low);
        continue;
      }
      const float place = cube.Scale(i, observation[i]) * static_cast<float>(terms - 1);
      const int lower = std::min(terms - 2, static_cast<int>(place));
      const float upper_truth = place - static_cast<float>(lower);
      shared += stride * lower;
      for (int rule = 0; rule < count; ++rule) {
        firing.rules[count + rule] = firing.rules[rule] + stride;
        firing.truths[count + rule] = firing.truths[rule] * upper_truth;
        firing.truths[rule] *= 1 - upper_truth;
      }
      count *= 2;
    }
    for (int i = 0; i < firing_count; ++i) firing.rows[i] = row_of(shared + firing.rules[i], i);
  }

  // Relative to the initial value.
  std::span<const float> Qualities(int row) const { return table.row(row).first(actions); }

  void Values(const Firing& firing, std::span<float> values) const {
    for (int action = 0; action < actions; ++action) {
      float sum = 0;
      for (int i = 0; i < firing_count; ++i) {
        sum += firing.truths[i] * table.row(firing.rows[i])[action];
      }
      values[action] = initial_value + sum;
    }
  }

  // Equation 5. `choose(i)` is the menu entry of the i-th rule that fires.
  template <typename Choose>
  void Blend(const Firing& firing, const ActionMenu& menu, const Choose& choose,
             std::span<float> action) const {
    std::ranges::fill(action, 0);
    for (int i = 0; i < firing_count; ++i) {
      const std::span<const float> proposal = menu[choose(i)];
      for (size_t j = 0; j < action.size(); ++j) action[j] += firing.truths[i] * proposal[j];
    }
    for (size_t j = 0; j < action.size(); ++j) {
      action[j] = std::clamp(action[j], menu.space()[j].low, menu.space()[j].high);
    }
  }

  std::vector<float> Peak(uint64_t rule) const {
    std::vector<float> peak;
    for (int i = 0; i < std::ssize(space); rule /= TermsOf(space[i++])) {
      const auto term = static_cast<float>(rule % TermsOf(space[i]));
      peak.push_back(space[i].whole ? space[i].low + term
                                    : cube.Unscale(i, term / static_cast<float>(terms - 1)));
    }
    return peak;
  }

  Space space;
  UnitCube cube;
  int terms;
  int firing_count;
  int actions;
  // Whether each rule proposes an action of its own. Otherwise all back the same one.
  bool blends;
  float initial_value;
  CellTable table;
};

class RulePolicy final : public GreedyPolicy {
 public:
  RulePolicy(RuleBase rules, ActionMenu menu)
      : GreedyPolicy(std::move(menu)), rules_(std::move(rules)) {}

  void Act(const Situation& situation, Random& random, std::span<float> action) const override {
    if (!rules_.blends) return GreedyPolicy::Act(situation, random, action);
    const Firing firing = Fire(situation.observation);
    const auto best = [&](int i) { return BestAction(rules_.Qualities(firing.rows[i]), {}); };
    rules_.Blend(firing, *menu(), best, action);
  }

  void Values(std::span<const float> observation, std::span<float> values) const override {
    rules_.Values(Fire(observation), values);
  }

  std::vector<Unit> Units() const override {
    std::vector<Unit> units;
    for (const uint64_t rule : rules_.table.cells()) {
      const float usage = rules_.table.row(rules_.table.Find(rule, 0)).back();
      if (usage > 0) units.push_back({.centre = rules_.Peak(rule), .usage = usage});
    }
    return units;
  }

 private:
  Firing Fire(std::span<const float> observation) const {
    Firing firing;
    const auto find = [this](uint64_t rule, int spare) { return rules_.table.Find(rule, spare); };
    rules_.Fire(observation, find, firing);
    return firing;
  }

  RuleBase rules_;
};

class FqlLearner final : public Learner {
 public:
  explicit FqlLearner(const RangedSetup& setup)
      : menu_(setup.menu),
        gamma_(static_cast<float>(setup.options.Real("gamma"))),
        alpha_(static_cast<float>(setup.options.Real("alpha"))),
        exploration_(setup.options),
        rules_(setup),
        traces_(TraceDecay(setup.options), rules_.firing_count),
        values_(menu_.size()),
        active_(rules_.firing_count) {}

  void SetCopies(int copies) override {
    traces_.SetCopies(copies);
    crowding_.SetCopies(copies);
    proposals_ = Table<int32_t>(copies, rules_.firing_count);
    blended_ = Table<float>(copies, static_cast<int>(menu_.space().size()));
    std::ranges::fill(blended_.all(), kNoAction);
  }

  void Abandon(int copy) override {
    traces_.Clear(copy);
    blended_[copy][0] = kNoAction;
  }

  void Act(int copy, const Situation& situation, Random& random, std::span<float> action) override {
    Fire(situation.observation);
    if (rules_.blends) {
      const auto explore = [&](int i) {
        return proposals_[copy][i] =
                   exploration_.Choose(rules_.Qualities(firing_.rows[i]), {}, random);
      };
      rules_.Blend(firing_, menu_, explore, action);
      std::ranges::copy(action, blended_[copy].begin());
    } else {
      rules_.Values(firing_, values_);
      menu_.Write(exploration_.Choose(values_, situation.mask, random), action);
    }
    exploration_.CountStep();
  }

  void Observe(int copy, const Transition& transition) override {
    const float next_value = transition.terminated ? 0 : StateValue(transition.after);
    // An action that the rules did not blend is credited to the entry nearest it, in every rule.
    if (!std::ranges::equal(transition.action, blended_[copy])) {
      std::ranges::fill(proposals_[copy], menu_.Nearest(transition.action));
    }
    blended_[copy][0] = kNoAction;

    Fire(transition.before.observation);
    const std::span<float> weights = rules_.table.weights();
    float value = rules_.initial_value;
    for (int i = 0; i < rules_.firing_count; ++i) {
      const int32_t row = firing_.rows[i] * rules_.table.width();
      active_[i] = row + proposals_[copy][i];
      value += firing_.truths[i] * weights[active_[i]];
      weights[row + rules_.actions] += firing_.truths[i];
    }
    // Equations 9 and 10.
    const float error = transition.reward + gamma_ * next_value - value;
    const float step = alpha_ * crowding_.Share(firing_.rows[0]);
    const std::span<const float> old = traces_.Sweep(copy, active_, error, step, weights);
    for (int i = 0; i < rules_.firing_count; ++i) {
      traces_.Renew(copy, active_[i], old[i] + step * firing_.truths[i], error, weights);
    }
    if (transition.ended()) traces_.Clear(copy);
  }

  void Plan() override { crowding_.EndStep(); }

  std::shared_ptr<const Policy> Freeze() const override {
    return std::make_shared<RulePolicy>(rules_, menu_);
  }

  void Archive(StateArchive archive) override {
    exploration_.Archive(archive.Part("exploration"));
    rules_.table.Archive(archive);
    traces_.Archive(archive.Part("traces"), rules_.table.weights().size());
  }

 private:
  static constexpr float kNoAction = std::numeric_limits<float>::quiet_NaN();

  void Fire(std::span<const float> observation) {
    const auto add = [this](uint64_t rule, int spare) {
      return rules_.table.FindOrAdd(rule, spare);
    };
    rules_.Fire(observation, add, firing_);
  }

  // The value of greedy play: equation 7 where each rule can have its way.
  float StateValue(const Situation& situation) {
    Fire(situation.observation);
    if (!rules_.blends) {
      rules_.Values(firing_, values_);
      return values_[BestAction(values_, situation.mask)];
    }
    float sum = 0;
    for (int i = 0; i < rules_.firing_count; ++i) {
      sum += firing_.truths[i] * std::ranges::max(rules_.Qualities(firing_.rows[i]));
    }
    return rules_.initial_value + sum;
  }

  ActionMenu menu_;
  float gamma_;
  float alpha_;
  Exploration exploration_;
  RuleBase rules_;
  Traces traces_;
  Crowding crowding_;
  // Between Act and Observe: what each firing rule proposed, and the action that this made.
  Table<int32_t> proposals_;
  Table<float> blended_;

  Firing firing_;
  std::vector<float> values_;
  std::vector<int32_t> active_;
};

double CountRules(const Space& space, const Options& options) {
  return Tilings::CountCells(space, 1, static_cast<int>(options.Integer("terms")));
}

size_t EstimateMemory(const LearnerSetup& setup) {
  const Space space = WithGivenRanges(setup.seat.observation, setup.options).value_or(Space());
  const size_t firing = size_t{1} << std::min(CountReal(space), kMaxRealDimensions);
  const size_t per_copy = Traces::BytesPerCopy(TraceDecay(setup.options), firing) +
                          sizeof(float) * (firing + setup.seat.action.size());
  return CellTable::EstimateMemory(setup.options, CountRules(space, setup.options),
                                   MenuSize(setup) + 1, sizeof(float) + Traces::kBytesPerWeight) +
         PaddedCopies(setup.copies) * per_copy + sizeof(FqlLearner) + WarmUpMemory(setup);
}

absl::StatusOr<std::unique_ptr<Learner>> Create(const LearnerSetup& setup) {
  QUARRY_ASSIGN_OR_RETURN(const Space space,
                          WithGivenRanges(setup.seat.observation, setup.options));
  if (CountReal(space) > kMaxRealDimensions) {
    return InvalidArgument("the observation has ", CountReal(space),
                           " real dimensions, and fql takes at most ", kMaxRealDimensions,
                           ", since each doubles the rules that fire");
  }
  QUARRY_RETURN_IF_ERROR(Tilings::CheckCells(CountRules(space, setup.options), space, "terms"));
  return CreateRanged(
      setup, [](const RangedSetup& ranged) { return std::make_unique<FqlLearner>(ranged); });
}

// When each rule proposes its own action, a step teaches each value less, and with more noise.
OptionValues DefaultsForSeat(const SeatSpec& seat) {
  if (!Blends(seat)) return {};
  return {{"alpha", "0.6"}, {"lambda", "0.4"}, {"gamma", "0.95"}};
}

const bool kRegistered = Learners::Add({
    .name = "fql",
    .help = "Glorennec's fuzzy Q-learning: a fixed grid of rules, which blend continuous actions. "
            "With those, its defaults are alpha=0.6, lambda=0.4 and gamma=0.95",
    .options = JoinOptions(
        {{IntegerOption("terms", 9, 2, 4096, "Triangular terms along each real dimension"),
          AlphaOption(0.3), GammaOption(0.99), LambdaOption(0.3), InitialValueOption()},
         Exploration::Declare(
             {.epsilon = 0.05, .decay = Decay::kExponential, .steps = 30'000, .floor = 0.1}),
         RangedOptions(),
         {CellTable::LimitOption()}}),
    .seat_defaults = DefaultsForSeat,
    .estimate_memory = EstimateMemory,
    .create = Create,
});

}  // namespace
}  // namespace quarry::fql
