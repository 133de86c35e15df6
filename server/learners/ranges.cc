#include "learners/ranges.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace quarry {
namespace {

constexpr float kLargestUsableBound = 1e30F;
// Random play, from which ranges are measured, seldom goes as far as learned play.
constexpr double kMeasuredRangeMargin = 0.25;

bool IsUsableBound(float bound) { return std::abs(bound) <= kLargestUsableBound; }

absl::StatusOr<int> FindDimension(const Space& space, absl::string_view name) {
  auto found = std::ranges::find(space, name, &Dimension::name);
  if (found == space.end()) {
    found = std::ranges::find_if(
        space, [name](const Dimension& each) { return absl::EqualsIgnoreCase(each.name, name); });
  }
  if (found != space.end()) return found - space.begin();
  int number = 0;
  if (absl::SimpleAtoi(name, &number) && number >= 0 && number < std::ssize(space)) return number;
  return UnknownName("dimension", name, Names(space));
}

}  // namespace

absl::StatusOr<std::vector<DimensionSetting>> ParseDimensionSettings(const Space& space,
                                                                     absl::string_view text) {
  std::vector<DimensionSetting> settings;
  for (const absl::string_view item :
       absl::StrSplit(text, absl::ByAnyChar(",;\n"), absl::SkipWhitespace())) {
    const size_t equals = item.rfind('=');
    if (equals == absl::string_view::npos) {
      return InvalidArgument(Quoted(item), " names no dimension; write NAME=VALUE");
    }
    QUARRY_ASSIGN_OR_RETURN(
        const int dimension,
        FindDimension(space, absl::StripAsciiWhitespace(item.substr(0, equals))));
    if (std::ranges::count(settings, dimension, &DimensionSetting::dimension) > 0) {
      return InvalidArgument(Quoted(space[dimension].name), " is given twice");
    }
    settings.push_back({dimension, std::string(item.substr(equals + 1))});
  }
  return settings;
}

OptionSpec RangesOption() {
  return TextOption("ranges", "",
                    "Bounds to use instead of the observation's own, such as "
                    "\"velocity=-3..3, angle=-0.2..0.2\"");
}

absl::StatusOr<Space> WithGivenRanges(Space space, const Options& options) {
  const auto settings = ParseDimensionSettings(space, options.Text("ranges"));
  if (!settings.ok()) return WithContext(settings.status(), "ranges");
  for (const auto& [index, text] : *settings) {
    Dimension& dimension = space[index];
    dimension = {.name = dimension.name, .unit = dimension.unit};
    const std::pair<absl::string_view, absl::string_view> ends =
        absl::StrSplit(text, absl::MaxSplits("..", 1));
    if (!absl::SimpleAtof(ends.first, &dimension.low) ||
        !absl::SimpleAtof(ends.second, &dimension.high) || !HasUsableRange(dimension) ||
        dimension.low >= dimension.high) {
      return InvalidArgument("ranges: ", Quoted(dimension.name), " is ", Quoted(text),
                             "; write LOW..HIGH, with finite numbers and the lower first");
    }
  }
  return space;
}

absl::Status CheckDimensions(const Space& observation, int most) {
  if (std::ssize(observation) <= most) return absl::OkStatus();
  return InvalidArgument("the observation has ", observation.size(),
                         " dimensions, and this learner takes at most ", most,
                         "; pass a few features instead");
}

bool HasUsableRange(const Dimension& dimension) {
  return IsUsableBound(dimension.low) && IsUsableBound(dimension.high);
}

Space WithMeasuredRanges(Space space, std::span<const float> rows) {
  for (size_t i = 0; i < space.size(); ++i) {
    Dimension& dimension = space[i];
    if (HasUsableRange(dimension)) continue;
    double least = rows.empty() ? 0 : rows[i], most = least;
    for (size_t at = i; at < rows.size(); at += space.size()) {
      least = std::min<double>(least, rows[at]);
      most = std::max<double>(most, rows[at]);
    }
    const double margin =
        most > least ? kMeasuredRangeMargin * (most - least) : std::max(1.0, std::abs(most));
    const auto usable = [](double bound) {
      return static_cast<float>(
          std::clamp<double>(bound, -kLargestUsableBound, kLargestUsableBound));
    };
    if (!IsUsableBound(dimension.low)) {
      dimension.low = usable(std::min<double>(least, dimension.high) - margin);
    }
    if (!IsUsableBound(dimension.high)) {
      dimension.high = usable(std::max<double>(most, dimension.low) + margin);
    }
    dimension.low = std::min(dimension.low, dimension.high);
    dimension.whole = false;
  }
  return space;
}

UnitCube::UnitCube(const Space& space) {
  for (const Dimension& dimension : space) {
    const float per_unit = 1 / (dimension.high - dimension.low);
    axes_.push_back({dimension.low, dimension.high, std::isfinite(per_unit) ? per_unit : 0});
  }
}

float UnitCube::Unscale(int dimension, float share) const {
  return std::lerp(axes_[dimension].low, axes_[dimension].high, share);
}

void UnitCube::Describe(MapModel& model) const {
  model.metric.assign(axes_.size() * axes_.size(), 0);
  for (size_t i = 0; i < axes_.size(); ++i) {
    model.low.push_back(axes_[i].low);
    model.high.push_back(axes_[i].high);
    model.metric[i * axes_.size() + i] = axes_[i].per_unit;
  }
  model.offset = model.low;
}

}  // namespace quarry
