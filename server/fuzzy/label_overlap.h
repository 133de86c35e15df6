// The degree behind the fuzzy reward of Seo, Youn and Oh, "FuzzyQ-Learning to Process the Vague
// Goals of Intelligent Agent".
#pragma once

#include <span>
#include <vector>

#include "fuzzy/goal.h"

namespace quarry::fuzzy {

// The height of the intersection of a clause's fuzzy set with a label, between the bounds.
double Overlap(const Clause& clause, const Term& label, Bounds bounds);

// Judges a state by its labels: a clause counts as its overlap with the strongest term in its
// variable's partition. A variable with no partition is judged by its value.
class LabelOverlap {
 public:
  explicit LabelOverlap(Goal goal);

  double Degree(std::span<const float> observation, std::span<const float> info) const;

 private:
  Goal goal_;
  // [clause][label]
  std::vector<std::vector<double>> overlaps_;
};

}  // namespace quarry::fuzzy
