#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/policy.h"
#include "learners/fuzzy_qmap/basis.h"

namespace quarry::fuzzy_qmap {

inline constexpr int kMaxActions = 128;

// A state value and an advantage for each action, as weights on a basis.
struct Head {
  Head(int actions, int width) : weights((1 + actions) * width) {}

  // [1 + action][width], the state value first.
  Floats weights;
  // How far, on average, a stored action fell short of the best one.
  float mean_gap = 0;
};

// What one refit learned. As a Policy it plays the greedy head.
class Map final : public Policy {
 public:
  // Knows nothing: every action is worth zero.
  Map(ActionMenu menu, int dimensions);

  void Act(const Situation& situation, Random& random, std::span<float> action) const override;
  const ActionMenu* menu() const override { return &actions; }
  void Values(std::span<const float> observation, std::span<float> values) const override;
  std::vector<Unit> Units() const override;
  std::optional<MapModel> Model() const override;

  const Head& greedy() const { return heads.front(); }
  const Head& exploring() const { return heads.back(); }
  void Advantages(const Head& head, std::span<const float> observation,
                  std::span<float> advantages) const {
    Evaluate(head, 1, observation, advantages);
  }
  // The greedy head's, less `baseline`.
  float StateValue(std::span<const float> observation) const;

  void Archive(StateArchive archive);

  ActionMenu actions;
  Basis basis;
  // The first learns the reward. A second, while there is one, learns the reward plus a bonus for
  // novelty.
  std::vector<Head> heads;
  // What the heads' values are measured from.
  float baseline = 0;
  // The standard deviation of the greedy head's returns. Zero until it has found something to
  // learn: while rewards are all the same, or differ only by what effort costs.
  float spread = 0;

 private:
  // Rows `first` and on of the head, at one observation.
  void Evaluate(const Head& head, int first, std::span<const float> observation,
                std::span<float> out) const;
};

}  // namespace quarry::fuzzy_qmap
