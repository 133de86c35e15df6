// How an environment describes itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/space.h"

namespace quarry {

// How an episode ended for a seat.
enum class Verdict : uint8_t { kUnknown, kSuccess, kFailure };

// `count` blocks of `width` dimensions, side by side from dimension `first`. Exchanging two blocks
// gives an observation that means the same, as when a hunter's partners trade places.
struct InterchangeableGroup {
  int first = 0;
  int width = 0;
  int count = 0;
};

struct SeatSpec {
  std::string name = "agent";
  Space observation;
  Space action;
  // Whether each observation comes with a mask: a byte for each point of the action space, in
  // PointIndex order, that is 0 where the action is not allowed. At least one is allowed.
  bool masked = false;
  // The script that plays the seat unless the user chooses a player.
  std::string default_player;
  // Applied when the seat's player misses a deadline. Empty means the action nearest zero.
  std::vector<float> default_action;
  std::vector<InterchangeableGroup> groups;

  int mask_width() const { return masked ? static_cast<int>(CountPoints(action)) : 0; }
};

struct EnvironmentSpec {
  std::vector<SeatSpec> seats;
  // Facts about each copy that are reported beside the observations. Learners do not see them.
  Space info;
  // The session truncates an episode at this many steps; 0 for never.
  int step_limit = 0;
  // Stands in for a step_limit of 0 in evaluations, which must end.
  int evaluation_step_limit = 1000;
  // The verdict of an episode that reaches the limit, for seats with no default player.
  Verdict verdict_at_step_limit = Verdict::kUnknown;
  // The task is solved when greedy play meets each of these that is set, over 100 episodes.
  std::optional<double> solved_return;
  std::optional<double> solved_success_rate;
  // Variables and terms that goals may use here, as declarations in the goal language.
  std::string goal_declarations;
  // The goal and its reward mode when the user gives none. Empty means the native reward.
  std::string default_goal;
  std::string default_goal_mode;
};

}  // namespace quarry
