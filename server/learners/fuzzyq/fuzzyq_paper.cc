// Seo, Youn and Oh, "FuzzyQ-Learning to Process the Vague Goals of Intelligent Agent". Its
// equations are read as its prose describes them: docs/fuzzyq.md lists each reading.
#include <cmath>

#include "fuzzy/label_overlap.h"
#include "learners/cell_table.h"
#include "learners/common_options.h"
#include "learners/exploration.h"
#include "learners/fuzzyq/label_policy.h"

namespace quarry::fuzzyq {
namespace {

// A row of the table holds each action's value, and then the cell's visits.
class PaperFuzzyQ final : public Learner {
 public:
  explicit PaperFuzzyQ(LabelledSetup setup)
      : menu_(setup.menu),
        labels_(std::move(setup.labels)),
        table_(setup.options, menu_.size() + 1, 1),
        exploration_(setup.options),
        alpha_(setup.options.Real("alpha")),
        gamma_(setup.options.Real("gamma")),
        exponent_(setup.options.Real("exponent")) {
    if (setup.goal && setup.options.Text("reward") == "overlap") overlap_.emplace(*setup.goal);
  }

  void SetCopies(int copies) override {}
  void Abandon(int copy) override {}

  void Act(int copy, const Situation& situation, Random& random, std::span<float> action) override {
    menu_.Write(exploration_.Choose(ValuesAt(situation), situation.mask, random), action);
    exploration_.CountStep();
  }

  void Observe(int copy, const Transition& transition) override {
    float target = overlap_
                       ? std::pow(overlap_->Degree(transition.after.observation, {}), exponent_)
                       : transition.reward;
    if (!transition.terminated) {
      const std::span<const float> next = ValuesAt(transition.after);
      target += gamma_ * next[BestAction(next, transition.after.mask)];
    }
    const size_t index = table_.FindOrAdd(labels_.CellOf(transition.before.observation), 0);
    const std::span<float> row = table_.weights().subspan(index * table_.width(), table_.width());
    float& value = row[menu_.Nearest(transition.action)];
    value += alpha_ * (target - value);
    ++row.back();
  }

  std::shared_ptr<const Policy> Freeze() const override {
    std::vector<LabelPolicy::Rule> rules;
    for (const uint64_t cell : table_.cells()) {
      const std::span<const float> row = table_.row(rules.size() + 1);
      rules.push_back({cell, row.back(), {row.begin(), row.end() - 1}});
    }
    return std::make_shared<LabelPolicy>(menu_, labels_, std::move(rules));
  }

  void Archive(StateArchive archive) override {
    table_.Archive(archive.Part("table"));
    exploration_.Archive(archive.Part("exploration"));
  }

 private:
  std::span<const float> ValuesAt(const Situation& situation) const {
    return table_.row(table_.Find(labels_.CellOf(situation.observation), 0)).first(menu_.size());
  }

  ActionMenu menu_;
  StateLabels labels_;
  CellTable table_;
  Exploration exploration_;
  std::optional<fuzzy::LabelOverlap> overlap_;
  float alpha_;
  float gamma_;
  double exponent_;
};

const bool kPaperRegistered = Learners::Add({
    .name = "fuzzyq-paper",
    .help =
        "FuzzyQ-learning as published: a table of labels, rewarded by their overlap with the goal",
    .options = JoinOptions(
        {{AlphaOption(0.5), GammaOption(0.9), StateLabels::TermsOption(5),
          ChoiceOption(
              "reward", {"overlap", "given"},
              "overlap: the paper's fuzzy reward, where a goal reads only the observation; "
              "given: the reward that any other learner would get"),
          RealOption(
              "exponent", 32, 0.01, 1000,
              "The power of the overlap; with a low one, loitering pays more than finishing"),
          CellTable::LimitOption()},
         Exploration::Declare({.boltzmann = true, .temperature = 0.03}),
         RangedOptions()}),
    .estimate_memory = [](const LearnerSetup& setup) { return EstimateLabelled(setup, 1); },
    .create =
        [](const LearnerSetup& setup) {
          return CreateLabelled(setup, [](LabelledSetup labelled) {
            return std::make_unique<PaperFuzzyQ>(std::move(labelled));
          });
        },
});

}  // namespace
}  // namespace quarry::fuzzyq
