// What qsom and its baselines differ in. They share the rest: see value_learner.h.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/policy.h"
#include "core/state.h"

namespace quarry {

// An observation in the form that one ValueFunction works on.
struct Reading {
  std::vector<float> inputs;
  std::vector<int32_t> units;
};

class ValueFunction {
 public:
  virtual ~ValueFunction() = default;

  virtual std::unique_ptr<ValueFunction> Clone() const = 0;

  // Only Experience may change what this gives.
  virtual void Read(std::span<const float> observation, Reading& reading) const = 0;
  virtual void Values(const Reading& reading, std::span<float> values) const = 0;

  // Notes a real step, as opposed to a replayed one. `pace` falls from 1 and scales every rate.
  virtual void Experience(const Reading& reading, int action, float pace, Random& random) {}
  // Moves the action's value part of the way up by `error`.
  virtual void Correct(const Reading& reading, int action, float error, float pace) = 0;

  // As in Policy.
  virtual std::vector<Unit> Units() const { return {}; }
  virtual std::optional<MapModel> Model() const { return std::nullopt; }

  virtual void Archive(StateArchive archive) = 0;
};

}  // namespace quarry
