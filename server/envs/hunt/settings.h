// The options of PreyHunters-v0, checked, and the description that follows from them.
#pragma once

#include <string>
#include <vector>

#include "core/options.h"
#include "core/spec.h"
#include "envs/hunt/view.h"

namespace quarry::hunt {

// The hunters have seats 0 to hunters - 1, and the prey the last.
struct Settings {
  static std::vector<OptionSpec> Declare();
  static absl::StatusOr<Settings> From(const Options& options);

  std::string SeatName(int seat) const;
  EnvironmentSpec Describe() const;

  Board board;
  int hunters = 0;
  // By seat.
  std::vector<View> views;
  std::string prey_script;
  int sight = 0;
  float shaping = 0;
  bool mask = false;
  bool groups = false;
  int step_limit = 0;
};

}  // namespace quarry::hunt
