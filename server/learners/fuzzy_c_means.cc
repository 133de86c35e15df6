#include "learners/fuzzy_c_means.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "learners/membership.h"

namespace quarry {

float FuzzyCMeansRound(std::span<const float> points, double fuzziness, Centres& centres) {
  const Membership membership(fuzziness);
  const size_t dimensions = centres.width(), units = centres.size();
  std::vector<float> weights(static_cast<size_t>(centres.blocks()) * Centres::kBlock);
  std::vector<double> masses(units), moments(units * dimensions);
  for (size_t at = 0; at < points.size(); at += dimensions) {
    const std::span<const float> point = points.subspan(at, dimensions);
    centres.SquaredDistances(point, weights);
    double total = 0;
    for (size_t unit = 0; unit < units; ++unit) {
      total += weights[unit] = membership.Weight(weights[unit] + Membership::kFloor);
    }
    for (size_t unit = 0; unit < units; ++unit) {
      const double share = weights[unit] / total;
      const double pull = fuzziness == 2 ? share * share : std::pow(share, fuzziness);
      masses[unit] += pull;
      for (size_t i = 0; i < dimensions; ++i) moments[unit * dimensions + i] += pull * point[i];
    }
  }
  float longest = 0;
  for (int unit = 0; unit < centres.size(); ++unit) {
    for (int i = 0; i < centres.width() && masses[unit] > 0; ++i) {
      const auto mean = static_cast<float>(moments[unit * dimensions + i] / masses[unit]);
      longest = std::max(longest, std::abs(mean - centres.at(unit, i)));
      centres.at(unit, i) = mean;
    }
  }
  return longest;
}

void FitFuzzyCMeans(std::span<const float> points, double fuzziness, Random& random,
                    Centres& centres) {
  // The work counts coordinates compared, and keeps a fit to about a second.
  constexpr size_t kMostRounds = 50, kMostWork = 100'000'000;
  constexpr float kSettled = 1e-4F;
  // Centres that start in one place would never part.
  constexpr double kScatter = 0.01;
  const size_t dimensions = centres.width(), count = points.size() / dimensions;
  for (int unit = 0; unit < centres.size(); ++unit) {
    const size_t drawn = random.Below(static_cast<int64_t>(count));
    for (int i = 0; i < centres.width(); ++i) {
      centres.at(unit, i) =
          points[drawn * dimensions + i] + static_cast<float>(random.Uniform(-kScatter, kScatter));
    }
  }
  const size_t rounds = std::min(kMostRounds, kMostWork / (points.size() * centres.size()));
  for (size_t round = 0; round < rounds; ++round) {
    if (FuzzyCMeansRound(points, fuzziness, centres) < kSettled) return;
  }
}

}  // namespace quarry
