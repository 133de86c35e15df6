#include "learners/choice.h"

#include <algorithm>

namespace quarry {

int BestAction(std::span<const float> values, std::span<const uint8_t> mask) {
  int best = -1;
  for (int action = 0; action < std::ssize(values); ++action) {
    if (Allows(mask, action) && (best < 0 || values[action] > values[best])) best = action;
  }
  return std::max(best, 0);
}

int BestAction(std::span<const float> values, std::span<const uint8_t> mask, Random& random) {
  int best = BestAction(values, mask);
  int equals = 1;
  for (int action = best + 1; action < std::ssize(values); ++action) {
    if (Allows(mask, action) && values[action] == values[best] && random.Below(++equals) == 0) {
      best = action;
    }
  }
  return best;
}

int RandomAction(int actions, std::span<const uint8_t> mask, Random& random) {
  if (mask.empty()) return random.Below(actions);
  int to_skip = random.Below(actions - std::ranges::count(mask, 0));
  for (int action = 0; action < actions; ++action) {
    if (Allows(mask, action) && to_skip-- == 0) return action;
  }
  return 0;
}

}  // namespace quarry
