#include "learners/fuzzy_qmap/idling.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "learners/choice.h"

namespace quarry::fuzzy_qmap {

float CostOfEffort(const Store& store, int rows, int actions, float gamma) {
  float worst = std::numeric_limits<float>::max(), best = -worst;
  for (int row = 0; row < rows; ++row) {
    if (store.previous(row) == kNoRow || store.terminal(row)) continue;
    worst = std::min(worst, store.reward(row));
    best = std::max(best, store.reward(row));
  }
  std::vector<uint8_t> tried(actions), ruled_out(actions);
  for (int row = 0; row < rows; ++row) {
    if (store.previous(row) == kNoRow) continue;
    if (store.terminal(row) && store.reward(row) > best / (1 - gamma)) return 0;
    tried[store.action(row)] = 1;
    if (store.terminal(row) || store.reward(row) < best) ruled_out[store.action(row)] = 1;
    for (size_t action = 0; action < store.mask(row).size(); ++action) {
      if (!Allows(store.mask(row), action)) ruled_out[action] = 1;
    }
  }
  for (int action = 0; action < actions; ++action) {
    if (tried[action] && !ruled_out[action]) return best - worst;
  }
  return 0;
}

}  // namespace quarry::fuzzy_qmap
