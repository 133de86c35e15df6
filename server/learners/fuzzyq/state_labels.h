// FuzzyQ's state: one label for each variable, the term that its value fits best.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fuzzy/goal.h"
#include "learners/warm_up.h"

namespace quarry::fuzzyq {

struct LabelAxis {
  int count() const { return partition.empty() ? values : static_cast<int>(partition.size()); }
  int LabelOf(float x) const;
  float Peak(int label) const;

  std::string name;
  // Into the observation.
  int index = 0;
  Dimension dimension;
  // If this is empty, each of `values` whole numbers from the dimension's lowest is a label.
  fuzzy::Partition partition;
  int values = 1;
};

// Numbers the combinations of labels, which are the cells of a table.
class StateLabels {
 public:
  // "terms".
  static OptionSpec TermsOption(int default_count);

  // `variables` has one for each dimension of `ranges`, whose bounds are all usable. One that is
  // optional is left out unless `goal` names it.
  StateLabels(std::span<const fuzzy::Variable> variables, const std::optional<fuzzy::Goal>& goal,
              const Space& ranges, int terms);

  const std::vector<LabelAxis>& axes() const { return axes_; }
  double cells() const;

  uint64_t CellOf(std::span<const float> observation) const;
  // The observation at the peaks of a cell's labels.
  std::vector<float> Centre(uint64_t cell) const;
  // "benefit is strong and cost is nil".
  std::string Words(uint64_t cell) const;

 private:
  std::vector<int> LabelsOf(uint64_t cell) const;

  std::vector<LabelAxis> axes_;
  // Stands for the variables that are left out.
  std::vector<float> middle_;
};

// What a learner on labels is made from.
struct LabelledSetup {
  const Options& options;
  const ActionMenu& menu;
  StateLabels labels;
  // Set if there is a goal and it reads only the observation. Its variables are partitioned by the
  // labels.
  std::optional<fuzzy::Goal> goal;
};

// Takes bounds and partitions from the goal's declarations, and measures the bounds still missing.
absl::StatusOr<std::unique_ptr<Learner>> CreateLabelled(
    const LearnerSetup& setup, std::function<std::unique_ptr<Learner>(LabelledSetup)> make);

// For a table with this many numbers for each action.
size_t EstimateLabelled(const LearnerSetup& setup, int numbers_per_action);

}  // namespace quarry::fuzzyq
