#include "core/space.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace quarry {
namespace {

constexpr float kLargestFinite = std::numeric_limits<float>::max();

struct Allowed {
  float low = -kLargestFinite;
  float high = kLargestFinite;
  bool whole = false;

  // Free of branches, since it runs on every value that a client sends.
  bool operator()(float value) const {
    const float small = std::min(kLargestWholeNumber, std::max(-kLargestWholeNumber, value));
    const bool is_whole = static_cast<float>(static_cast<int32_t>(small)) == small;
    return (value >= low) & (value <= high) & (is_whole | !whole);
  }
};

// The position of the first value in one dimension of `rows` that is not allowed, or rows.size().
size_t FindRefused(std::span<const float> rows, size_t dimension, size_t width, Allowed allowed) {
  for (size_t at = dimension; at < rows.size(); at += width) {
    if (!allowed(rows[at])) [[unlikely]]
      return at;
  }
  return rows.size();
}

std::string Describe(absl::string_view what, const Space& space, std::span<const float> rows,
                     size_t at) {
  const std::string& name = space[at % space.size()].name;
  return absl::StrCat(
      what, name == what ? "" : " " + Quoted(name),
      rows.size() > space.size() ? absl::StrCat(" of copy ", at / space.size()) : "", " is ",
      std::isnan(rows[at]) ? "NaN" : absl::StrCat(rows[at]));
}

}  // namespace

Dimension Dimension::Choice(std::string name, std::vector<std::string> labels) {
  const auto last = static_cast<float>(labels.size()) - 1;
  return {
      .name = std::move(name), .low = 0, .high = last, .whole = true, .labels = std::move(labels)};
}

std::string Dimension::Format(float value) const {
  const float index = value - low;
  if (index >= 0 && index < static_cast<float>(labels.size()) && index == std::floor(index)) {
    return labels[static_cast<size_t>(index)];
  }
  return absl::StrCat(value);
}

std::vector<std::string> Names(const Space& space) {
  std::vector<std::string> names;
  names.reserve(space.size());
  for (const Dimension& dimension : space) names.push_back(dimension.name);
  return names;
}

int64_t CountPoints(const Space& space) {
  int64_t points = 1;
  for (const Dimension& dimension : space) {
    if (!dimension.whole || !dimension.bounded()) return 0;
    points = std::min(points * dimension.count(), int64_t{1} << 31);
  }
  return points;
}

int PointIndex(const Space& space, std::span<const float> point) {
  int64_t index = 0;
  for (size_t i = 0; i < space.size(); ++i) {
    const Dimension& dimension = space[i];
    const float inside = std::min(dimension.high, std::max(dimension.low, point[i]));
    index = index * dimension.count() + static_cast<int64_t>(inside - dimension.low);
  }
  return static_cast<int>(index);
}

absl::Status CheckSpace(const Space& space) {
  std::set<absl::string_view> seen;
  for (const Dimension& dimension : space) {
    if (dimension.name.empty()) return InvalidArgument("a dimension has no name");
    if (!seen.insert(dimension.name).second) {
      return InvalidArgument("two dimensions are named ", Quoted(dimension.name));
    }
    const auto refuse = [&](absl::string_view remedy) {
      return InvalidArgument(Quoted(dimension.name), " runs from ", dimension.low, " to ",
                             dimension.high, "; ", remedy);
    };
    if (!(dimension.low <= dimension.high) || dimension.low == kUnbounded ||
        dimension.high == -kUnbounded) {
      return refuse("give the lower bound first");
    }
    const Allowed exact{-kLargestWholeNumber, kLargestWholeNumber, true};
    for (const float bound : {dimension.low, dimension.high}) {
      if (dimension.whole && std::isfinite(bound) && !exact(bound)) {
        return refuse("a whole dimension needs whole bounds of at most 16777216 in size");
      }
    }
    if (!dimension.labels.empty() && !(dimension.whole && dimension.bounded() &&
                                       dimension.count() == std::ssize(dimension.labels))) {
      return refuse("give one label for each whole value, or none");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckFinite(absl::string_view what, const Space& space, std::span<const float> rows) {
  const size_t at = FindRefused(rows, 0, 1, {});
  if (at == rows.size()) return absl::OkStatus();
  return InvalidArgument(Describe(what, space, rows, at), "; it must be finite");
}

absl::Status CheckInside(absl::string_view what, const Space& space, std::span<const float> rows) {
  for (size_t i = 0; i < space.size(); ++i) {
    const Dimension& dimension = space[i];
    const size_t at = FindRefused(rows, i, space.size(),
                                  {std::max(dimension.low, -kLargestFinite),
                                   std::min(dimension.high, kLargestFinite), dimension.whole});
    if (at == rows.size()) continue;
    return InvalidArgument(Describe(what, space, rows, at), "; choose a ",
                           dimension.whole ? "whole" : "finite", " number from ", dimension.low,
                           " to ", dimension.high);
  }
  return absl::OkStatus();
}

}  // namespace quarry
