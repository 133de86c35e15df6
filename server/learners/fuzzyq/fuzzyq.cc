// FuzzyQ's table of labels, learned by Watkins' Q(lambda). Labels lump states together, so one
// action in one cell can end in many ways. Each value therefore settles into a mean as it is tried,
// and exploring follows the size of a cell's errors, which needs no scale for the rewards.
#include <algorithm>
#include <cmath>

#include "learners/cell_table.h"
#include "learners/common_options.h"
#include "learners/exploration.h"
#include "learners/fuzzyq/label_policy.h"
#include "learners/traces.h"

namespace quarry::fuzzyq {
namespace {

// One row of the table.
template <typename Float>
struct CellRow {
  static int Width(int actions) { return 2 * actions + 2; }

  explicit CellRow(std::span<Float> row)
      : values(row.first(row.size() / 2 - 1)),
        tries(row.subspan(values.size(), values.size())),
        visits(row[row.size() - 2]),
        surprise(row.back()) {}

  std::span<Float> values;
  std::span<Float> tries;
  Float& visits;
  // The usual size of an error here.
  Float& surprise;
};

class FuzzyQ final : public Learner {
 public:
  explicit FuzzyQ(LabelledSetup setup)
      : menu_(setup.menu),
        labels_(std::move(setup.labels)),
        table_(setup.options, CellRow<float>::Width(menu_.size()), 1),
        traces_(TraceDecay(setup.options), 1),
        exploration_(setup.options),
        gamma_(setup.options.Real("gamma")),
        half_life_(setup.options.Real("alpha_half_life")),
        optimism_(setup.options.Real("optimism")),
        hopes_(menu_.size()) {}

  void SetCopies(int copies) override { traces_.SetCopies(copies); }
  void Abandon(int copy) override { traces_.Clear(copy); }

  // An upper confidence bound, as in UCB1, in units of the cell's surprise.
  void Act(int copy, const Situation& situation, Random& random, std::span<float> action) override {
    const CellRow row = Row(table_.Find(labels_.CellOf(situation.observation), 0));
    const float doubt = optimism_ * row.surprise * std::sqrt(std::log1p(row.visits));
    for (int a = 0; a < menu_.size(); ++a) {
      hopes_[a] = row.tries[a] > 0 ? row.values[a] + doubt / std::sqrt(row.tries[a])
                                   : std::numeric_limits<float>::max();
    }
    menu_.Write(exploration_.Choose(hopes_, situation.mask, random), action);
    exploration_.CountStep();
  }

  void Observe(int copy, const Transition& transition) override {
    const int index = table_.FindOrAdd(labels_.CellOf(transition.before.observation), 0);
    float target = transition.reward;
    if (!transition.terminated) {
      const CellRow next = Row(Enter(labels_.CellOf(transition.after.observation), index));
      target += gamma_ * next.values[BestAction(next.values, transition.after.mask)];
    }
    const CellRow row = Row(index);
    const int action = menu_.Nearest(transition.action);
    const float error = target - row.values[action];
    if (row.values[action] < row.values[BestAction(row.values, transition.before.mask)]) {
      traces_.Clear(copy);
    }
    const float alpha = half_life_ / (half_life_ + row.tries[action]++);
    const int32_t weight = index * table_.width() + action;
    traces_.Sweep(copy, {&weight, 1}, error, alpha, table_.weights());
    traces_.Renew(copy, weight, alpha, error, table_.weights());
    if (transition.ended()) traces_.Clear(copy);
    row.surprise += (std::abs(error) - row.surprise) / ++row.visits;
  }

  std::shared_ptr<const Policy> Freeze() const override {
    std::vector<LabelPolicy::Rule> rules;
    for (size_t i = 0; i < table_.cells().size(); ++i) {
      const CellRow row(table_.row(i + 1));
      if (row.visits > 0) rules.push_back({table_.cells()[i], row.visits, KnownValues(row)});
    }
    return std::make_shared<LabelPolicy>(menu_, labels_, std::move(rules));
  }

  void Archive(StateArchive archive) override {
    table_.Archive(archive.Part("table"));
    traces_.Archive(archive.Part("traces"), table_.weights().size());
    exploration_.Archive(archive.Part("exploration"));
  }

 private:
  CellRow<float> Row(size_t index) {
    return CellRow(table_.weights().subspan(index * table_.width(), table_.width()));
  }

  // A new cell starts no lower than the one that led to it. Starting at 0 would make every road
  // into the unknown look bad wherever rewards are positive.
  int Enter(uint64_t cell, int from) {
    const size_t known = table_.cells().size();
    const int index = table_.FindOrAdd(cell, 0);
    if (table_.cells().size() > known) {
      std::ranges::transform(Row(from).values, Row(index).values.begin(),
                             [](float value) { return std::max(0.0F, value); });
    }
    return index;
  }

  // An action that was never tried ranks below all that were.
  static std::vector<float> KnownValues(const CellRow<const float>& row) {
    std::vector<float> values(row.values.begin(), row.values.end());
    const float least = std::ranges::min(values);
    for (size_t a = 0; a < values.size(); ++a) {
      if (row.tries[a] == 0) values[a] = least - std::max(row.surprise, std::abs(least) / 1024);
    }
    return values;
  }

  ActionMenu menu_;
  StateLabels labels_;
  CellTable table_;
  Traces traces_;
  Exploration exploration_;
  float gamma_;
  float half_life_;
  float optimism_;
  std::vector<float> hopes_;
};

const bool kRegistered = Learners::Add({
    .name = "fuzzyq",
    .help =
        "Q-learning on a table of labels such as \"price is low\", which reads as rules in words",
    .options = JoinOptions(
        {{GammaOption(0.96), LambdaOption(0.8), StateLabels::TermsOption(7),
          IntegerOption("alpha_half_life", 20, 1, 1'000'000'000,
                        "Tries of an action in a cell after which its learning rate, at first 1, "
                        "is a half, then a third, and so on"),
          RealOption(
              "optimism", 1.5, 0, 100,
              "How much a rarely tried action is favoured, in units of a cell's usual error"),
          CellTable::LimitOption()},
         Exploration::Declare({.epsilon = 0.02}),
         RangedOptions()}),
    .estimate_memory =
        [](const LearnerSetup& setup) {
          return EstimateLabelled(setup, 3) +
                 setup.copies * Traces::BytesPerCopy(TraceDecay(setup.options), 1);
        },
    .create =
        [](const LearnerSetup& setup) {
          return CreateLabelled(setup, [](LabelledSetup labelled) {
            return std::make_unique<FuzzyQ>(std::move(labelled));
          });
        },
});

}  // namespace
}  // namespace quarry::fuzzyq
