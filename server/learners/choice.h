// Choosing among the entries of an ActionMenu that a mask allows. An empty mask allows all.
#pragma once

#include <cstdint>
#include <span>

#include "core/random.h"

namespace quarry {

inline bool Allows(std::span<const uint8_t> mask, int action) {
  return mask.empty() || mask[action] != 0;
}

// The allowed action with the highest value; the first of equals. 0 if none is allowed.
int BestAction(std::span<const float> values, std::span<const uint8_t> mask);

// The same, with a uniform draw among equals.
int BestAction(std::span<const float> values, std::span<const uint8_t> mask, Random& random);

int RandomAction(int actions, std::span<const uint8_t> mask, Random& random);

}  // namespace quarry
