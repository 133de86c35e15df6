// Fuzzy sets over one number, and the hedges that reshape them. Both are as in fuzzylite.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/status.h"

namespace quarry::fuzzy {

enum class Hedge : uint8_t { kNot, kVery, kSomewhat, kExtremely };
inline constexpr std::array<const char*, 4> kHedgeNames = {"not", "very", "somewhat", "extremely"};

double Hedged(Hedge hedge, double degree);

struct Term {
  enum class Shape : uint8_t { kTriangle, kTrapezoid, kRamp, kGaussian };
  static constexpr std::array<const char*, 4> kShapeNames = {"triangle", "trapezoid", "ramp",
                                                             "gaussian"};

  // Refuses the wrong number of parameters, and parameters out of order.
  static absl::StatusOr<Term> Create(std::string name, Shape shape, std::vector<double> parameters);

  double Degree(double x) const;

  // For all but a Gaussian: where it starts to rise, reaches 1, starts to fall and reaches 0.
  // A ramp's open side is infinite.
  std::array<double, 4> Corners() const;

  // A value whose degree is 1.
  double Peak() const;

  // As it would be declared: "triangle(0, 1, 2)".
  std::string Formula() const;

  std::string name;
  Shape shape = Shape::kTriangle;
  std::vector<double> parameters;
};

struct NamedPeak {
  std::string name;
  double at = 0;
};

// Terms in rising order whose degrees sum to 1 everywhere.
using Partition = std::vector<Term>;

// Triangles with their feet at the neighbouring peaks, and a ramp at each end. There must be at
// least two peaks, strictly rising.
Partition PartitionAt(std::span<const NamedPeak> peaks);

// Words for 2 to 7 terms in rising order: "low", "medium", "high" for three.
std::vector<std::string> GradeNames(int count);

Partition EvenPartition(int count, double low, double high);

// The term with the highest degree; the lower of equals.
int StrongestTerm(const Partition& partition, double x);

}  // namespace quarry::fuzzy
