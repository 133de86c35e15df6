#include "learners/fuzzy_qmap/plateau.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace quarry::fuzzy_qmap {
namespace {

// The learner is lost after this many steps on the plateau, this far into an episode.
constexpr int kLostSteps = 100;
constexpr int kLongEpisode = 500;
// While no reward has differed, the plateau is all there is, and it has longer to search.
constexpr int kFruitlessSteps = 3000;

bool GoesOn(const Store& store, int row) {
  return store.previous(row) != kNoRow && !store.terminal(row);
}

bool WasLost(const Store& store, int rows, float worst, int patience) {
  std::vector<int> age(rows), flat(rows);
  for (int row = 0; row < rows; ++row) {
    if (!GoesOn(store, row)) continue;
    age[row] = age[store.previous(row)] + 1;
    if (store.reward(row) == worst) flat[row] = flat[store.previous(row)] + 1;
    if (flat[row] > patience && age[row] > kLongEpisode) return true;
  }
  return false;
}

}  // namespace

std::vector<float> PlateauTilt(const Store& store, int rows, const Metric& metric) {
  float worst = std::numeric_limits<float>::max(), best = -worst;
  int home = 0;
  bool ends = false;
  for (int row = 0; row < rows; ++row) {
    ends = ends || store.terminal(row);
    if (!GoesOn(store, row)) continue;
    worst = std::min(worst, store.reward(row));
    if (store.reward(row) > best) best = store.reward(row), home = row;
  }
  // With one reward for every step, a task that has endings is about those.
  const bool flat = best <= worst;
  if ((flat && ends) || !WasLost(store, rows, worst, flat ? kFruitlessSteps : kLostSteps))
    return {};

  std::array<float, kMaxDimensions> home_z, z;
  metric.Project(store.observation(home), home_z.data());
  std::vector<float> tilt(rows);
  for (int row = 0; row < rows; ++row) {
    if (!GoesOn(store, row) || store.reward(row) != worst) continue;
    metric.Project(store.observation(row), z.data());
    float squared = 0;
    for (int k = 0; k < metric.dimensions(); ++k)
      squared += (z[k] - home_z[k]) * (z[k] - home_z[k]);
    tilt[row] = -std::sqrt(squared) * (flat ? 1 : best - worst);
  }
  return tilt;
}

}  // namespace quarry::fuzzy_qmap
