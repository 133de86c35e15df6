#pragma once

#include <cstdint>
#include <vector>

#include "learners/fuzzyq/state_labels.h"
#include "learners/greedy_policy.h"

namespace quarry::fuzzyq {

// A rule for each combination of labels that was met. Any other takes the nearest rule.
class LabelPolicy final : public GreedyPolicy {
 public:
  struct Rule {
    uint64_t cell = 0;
    float visits = 0;
    // For each action.
    std::vector<float> values;
  };

  LabelPolicy(ActionMenu menu, StateLabels labels, std::vector<Rule> rules);

  void Values(std::span<const float> observation, std::span<float> values) const override;
  std::vector<Unit> Units() const override;
  std::optional<MapModel> Model() const override;

 private:
  const Rule& NearestRule(std::span<const float> observation) const;

  StateLabels labels_;
  // In order of cell.
  std::vector<Rule> rules_;
  // For each axis: a power of two, so that a value halfway between two peaks stays exactly so.
  std::vector<float> scales_;
  // [rule][axis], scaled.
  std::vector<float> centres_;
};

}  // namespace quarry::fuzzyq
