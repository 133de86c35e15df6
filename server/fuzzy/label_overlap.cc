#include "fuzzy/label_overlap.h"

#include <cmath>

namespace quarry::fuzzy {

double Overlap(const Clause& clause, const Term& label, Bounds bounds) {
  constexpr int kSamples = 64;
  constexpr int kRounds = 5;
  const auto height = [&](double x) { return std::min(clause.Degree(x), label.Degree(x)); };
  const auto inside = [&](double x) { return std::clamp(x, bounds.low, bounds.high); };
  // Sample the label's support, then ever closer around the best point. Starting at the clause's
  // own peak finds a set that is too narrow for the samples.
  double best = inside(clause.term.Peak());
  double low = inside(label.Corners().front());
  double high = inside(label.Corners().back());
  for (int round = 0; round < kRounds; ++round) {
    const double spacing = (high - low) / kSamples;
    for (int i = 0; i <= kSamples; ++i) {
      if (height(low + i * spacing) > height(best)) best = low + i * spacing;
    }
    low = inside(best - spacing);
    high = inside(best + spacing);
  }
  return height(best);
}

LabelOverlap::LabelOverlap(Goal goal) : goal_(std::move(goal)) {
  for (const Clause& clause : goal_.clauses()) {
    const Variable& variable = goal_.variables()[clause.variable];
    std::vector<double>& overlaps = overlaps_.emplace_back();
    for (const Term& label : variable.partition) {
      const Bounds peaks{variable.partition.front().Peak(), variable.partition.back().Peak()};
      overlaps.push_back(Overlap(clause, label, variable.bounds.value_or(peaks)));
    }
  }
}

double LabelOverlap::Degree(std::span<const float> observation, std::span<const float> info) const {
  return goal_.Combine([&](int index) {
    const Clause& clause = goal_.clauses()[index];
    const Partition& partition = goal_.variables()[clause.variable].partition;
    const double x = goal_.Read(clause.variable, observation, info);
    return partition.empty() ? clause.Degree(x) : overlaps_[index][StrongestTerm(partition, x)];
  });
}

}  // namespace quarry::fuzzy
