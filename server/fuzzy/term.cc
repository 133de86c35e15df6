#include "fuzzy/term.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_join.h"

namespace quarry::fuzzy {

double Hedged(Hedge hedge, double degree) {
  switch (hedge) {
    case Hedge::kNot:
      return 1 - degree;
    case Hedge::kVery:
      return degree * degree;
    case Hedge::kSomewhat:
      return std::sqrt(degree);
    case Hedge::kExtremely:
      return degree <= 0.5 ? 2 * degree * degree : 1 - 2 * (1 - degree) * (1 - degree);
  }
  return degree;
}

absl::StatusOr<Term> Term::Create(std::string name, Shape shape, std::vector<double> parameters) {
  Term term{std::move(name), shape, std::move(parameters)};
  const std::vector<double>& p = term.parameters;
  const auto needs = [&](bool met, absl::string_view need) -> absl::StatusOr<Term> {
    if (met) return term;
    return InvalidArgument(term.Formula(), " needs ", need);
  };
  switch (shape) {
    case Shape::kTriangle:
      return needs(p.size() == 3 && std::ranges::is_sorted(p), "three numbers, a <= b <= c");
    case Shape::kTrapezoid:
      return needs(p.size() == 4 && std::ranges::is_sorted(p), "four numbers, a <= b <= c <= d");
    case Shape::kRamp:
      return needs(p.size() == 2 && p[0] != p[1], "two numbers that differ: where it is 0, and 1");
    case Shape::kGaussian:
      return needs(p.size() == 2 && p[1] > 0, "two numbers: a centre, and a width above 0");
  }
  return term;
}

std::array<double, 4> Term::Corners() const {
  constexpr double kOpen = std::numeric_limits<double>::infinity();
  const std::vector<double>& p = parameters;
  if (shape == Shape::kTriangle) return {p[0], p[1], p[1], p[2]};
  if (shape == Shape::kTrapezoid) return {p[0], p[1], p[2], p[3]};
  if (p[0] < p[1]) return {p[0], p[1], kOpen, kOpen};
  return {-kOpen, -kOpen, p[1], p[0]};
}

double Term::Degree(double x) const {
  if (shape == Shape::kGaussian) {
    const double widths = (x - parameters[0]) / parameters[1];
    return std::exp(-0.5 * widths * widths);
  }
  const auto [a, b, c, d] = Corners();
  if (x < b) return x <= a ? 0 : (x - a) / (b - a);
  if (x > c) return x >= d ? 0 : (d - x) / (d - c);
  return 1;
}

double Term::Peak() const { return parameters[shape == Shape::kGaussian ? 0 : 1]; }

std::string Term::Formula() const {
  return absl::StrCat(kShapeNames[static_cast<int>(shape)], "(", absl::StrJoin(parameters, ", "),
                      ")");
}

Partition PartitionAt(std::span<const NamedPeak> peaks) {
  Partition partition;
  for (size_t i = 0; i < peaks.size(); ++i) {
    const auto& [name, at] = peaks[i];
    if (i == 0 || i + 1 == peaks.size()) {
      partition.push_back({name, Term::Shape::kRamp, {peaks[i == 0 ? 1 : i - 1].at, at}});
    } else {
      partition.push_back({name, Term::Shape::kTriangle, {peaks[i - 1].at, at, peaks[i + 1].at}});
    }
  }
  return partition;
}

std::vector<std::string> GradeNames(int count) {
  const std::vector<std::string> all = {"lowest", "lower",  "low",    "medium",
                                        "high",   "higher", "highest"};
  std::vector<std::string> names(all.begin() + 3 - count / 2, all.begin() + 4 + count / 2);
  if (count % 2 == 0) std::erase(names, "medium");
  return names;
}

Partition EvenPartition(int count, double low, double high) {
  std::vector<NamedPeak> peaks;
  for (std::string& name : GradeNames(count)) {
    peaks.push_back({std::move(name), std::lerp(low, high, peaks.size() / (count - 1.0))});
  }
  return PartitionAt(peaks);
}

int StrongestTerm(const Partition& partition, double x) {
  // Neighbouring terms cross halfway between their peaks.
  int term = 0;
  while (term + 1 < std::ssize(partition) &&
         2 * x > partition[term].Peak() + partition[term + 1].Peak()) {
    ++term;
  }
  return term;
}

}  // namespace quarry::fuzzy
