#pragma once

#include "core/spec.h"

namespace quarry {

// Something for goals to talk about.
inline EnvironmentSpec PlantSpec() {
  return {.seats = {{.observation = {{.name = "price", .low = 0, .high = 100},
                                     {.name = "x", .low = -4, .high = 4},
                                     {.name = "speed"},
                                     Dimension::Choice("gear", {"park", "slow drive"})},
                     .action = {Dimension::Choice("action", {"wait", "go"})}}},
          .info = {{.name = "fuel cost", .low = 0, .high = 10}}};
}

}  // namespace quarry
