#include "analysis/studies/statistics.h"

#include <algorithm>
#include <numeric>

#include "core/random.h"

namespace quarry {
namespace {

// Of a sample that holds sorted[i] counts[i] times, and is as large as `sorted`.
double MiddleHalfMean(std::span<const double> sorted, std::span<const int> counts) {
  const double from = 0.25 * sorted.size();
  const double to = 0.75 * sorted.size();
  // Summing differences keeps the mean of equal values exact.
  const double origin = sorted[sorted.size() / 2];
  double sum = 0;
  double rank = 0;
  for (size_t i = 0; i < sorted.size(); rank += counts[i++]) {
    sum +=
        (sorted[i] - origin) * std::max(0.0, std::min(rank + counts[i], to) - std::max(rank, from));
  }
  return origin + sum / (to - from);
}

double SortedQuantile(std::span<const double> sorted, double share) {
  const double position = share * (sorted.size() - 1);
  const auto below = static_cast<size_t>(position);
  const size_t above = std::min(below + 1, sorted.size() - 1);
  return sorted[below] + (position - below) * (sorted[above] - sorted[below]);
}

}  // namespace

double InterquartileMean(std::vector<double> values) {
  std::ranges::sort(values);
  return MiddleHalfMean(values, std::vector<int>(values.size(), 1));
}

v1::Estimate EstimateFrom(std::vector<double> values, int resamples) {
  std::ranges::sort(values);
  Random random = Random::Stream(0, "bootstrap");
  std::vector<double> means(resamples);
  std::vector<int> counts(values.size());
  for (double& mean : means) {
    std::ranges::fill(counts, 0);
    for (size_t draw = 0; draw < values.size(); ++draw) ++counts[random.Below(values.size())];
    mean = MiddleHalfMean(values, counts);
  }
  std::ranges::sort(means);

  v1::Estimate estimate;
  estimate.set_iqm(InterquartileMean(values));
  estimate.set_low(SortedQuantile(means, 0.025));
  estimate.set_high(SortedQuantile(means, 0.975));
  estimate.set_mean(std::accumulate(values.begin(), values.end(), 0.0) / values.size());
  estimate.set_median(SortedQuantile(values, 0.5));
  estimate.set_least(values.front());
  estimate.set_most(values.back());
  return estimate;
}

}  // namespace quarry
