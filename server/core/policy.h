#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/action_menu.h"
#include "core/map_model.h"
#include "core/random.h"
#include "core/transition.h"

namespace quarry {

// One cluster, neuron or cell of a map.
struct Unit {
  // Where it sits, as an observation.
  std::vector<float> centre;
  // Its share of the experience, in any scale.
  double usage = 0;
  // Its place in words, for a learner that has them: "benefit is high and cost is low".
  std::string words;
  // Its column and row, for a map on a lattice.
  std::vector<int> lattice_position;
};

// A fixed way to play. Immutable, so any number of threads may share one.
class Policy {
 public:
  virtual ~Policy() = default;

  // The greedy action among those allowed. Allocates nothing once warm. Only scripts and ties may
  // draw from `random`.
  virtual void Act(const Situation& situation, Random& random, std::span<float> action) const = 0;

  // Act, for each copy in the range that is live.
  virtual void ActInBatch(CopyRange copies, const Column<uint8_t>& live, const SeatFrame& seen,
                          std::span<Random> random, Table<float>& actions) const {
    for (int copy = copies.begin; copy < copies.end; ++copy) {
      if (live[copy]) Act(seen[copy], random[copy], actions[copy]);
    }
  }

  // The actions that Values scores, or null for a policy with no values.
  virtual const ActionMenu* menu() const { return nullptr; }

  // The expected return of each entry of the menu.
  virtual void Values(std::span<const float> observation, std::span<float> values) const {}

  // Empty unless the policy is a map.
  virtual std::vector<Unit> Units() const { return {}; }

  // Numbers that reproduce Act, where the map has that form.
  virtual std::optional<MapModel> Model() const { return std::nullopt; }
};

}  // namespace quarry
