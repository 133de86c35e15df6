#include "analysis/export.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "analysis/export_writers.h"
#include "analysis/word_rules.h"

namespace quarry {
namespace {

constexpr size_t kLongestExportName = 40;
constexpr size_t kMostExportedNumbers = 2'000'000;
// The familiar region reaches past what was seen by this share of its extent on each side, and to
// this many times the widest gap between a state and the map's centres.
constexpr double kFamiliarMargin = 0.5;
constexpr double kFamiliarGaps = 2;
// Gaps take time in the square of this.
constexpr size_t kMostUnitsForGaps = 4096;

std::vector<double> Project(const MapModel& model, std::span<const float> x) {
  std::vector<double> z(model.metric.size() / x.size());
  for (size_t j = 0; j < x.size(); ++j) {
    const double inside = model.low.empty() ? x[j] : std::clamp(x[j], model.low[j], model.high[j]);
    for (size_t k = 0; k < z.size(); ++k) {
      z[k] += model.metric[k * x.size() + j] * (inside - model.offset[j]);
    }
  }
  return z;
}

// Squared, to the nearest centre other than `except`.
double Gap(const MapModel::Layer& layer, std::span<const double> z, int except = -1) {
  double least = kUnbounded;
  for (int unit = 0; unit < std::ssize(layer.sharpness); ++unit) {
    double distance = 0;
    for (size_t k = 0; k < z.size(); ++k) {
      distance += std::pow(z[k] - layer.centres[unit * z.size() + k], 2);
    }
    if (unit != except) least = std::min(least, distance);
  }
  return least;
}

std::optional<float> FamiliarReach(const MapModel& model, const SituationRows& states) {
  const MapModel::Layer& layer = model.layers.front();
  const size_t units = layer.sharpness.size();
  if (units < 2 || units > kMostUnitsForGaps) return std::nullopt;
  const size_t width = layer.centres.size() / units;
  double widest = 0;
  for (size_t unit = 0; unit < units; ++unit) {
    const float* centre = &layer.centres[unit * width];
    widest = std::max(widest, Gap(layer, std::vector<double>(centre, centre + width), unit));
  }
  for (int row = 0; row < states.size(); ++row) {
    widest = std::max(widest, Gap(layer, Project(model, states[row].observation)));
  }
  return static_cast<float>(kFamiliarGaps * kFamiliarGaps * widest);
}

absl::Status MarkFamiliar(const TrainedSeat& seat, Exportable& policy) {
  QUARRY_ASSIGN_OR_RETURN(SituationRows states, seat.Visit(nullptr, 0, 4096));
  if (policy.model) policy.familiar_reach = FamiliarReach(*policy.model, states);
  for (const Unit& unit : seat.policy().Units()) {
    if (unit.usage > 0) states.Add({unit.centre, {}});
  }
  for (size_t i = 0; i < policy.seat.observation.size(); ++i) {
    double low = kUnbounded;
    double high = -kUnbounded;
    for (int row = 0; row < states.size(); ++row) {
      low = std::min<double>(low, states[row].observation[i]);
      high = std::max<double>(high, states[row].observation[i]);
    }
    constexpr double kLargest = std::numeric_limits<float>::max();
    policy.familiar_low.push_back(std::max(-kLargest, low - kFamiliarMargin * (high - low)));
    policy.familiar_high.push_back(std::min(kLargest, high + kFamiliarMargin * (high - low)));
  }
  return absl::OkStatus();
}

absl::StatusOr<MapModel> ModelOf(const TrainedSeat& seat) {
  MapModel model = seat.policy().Model().value_or(MapModel());
  std::erase_if(model.layers, [](const MapModel::Layer& layer) { return layer.sharpness.empty(); });
  if (model.layers.empty() || model.metric.empty()) {
    return FailedPrecondition(
        "this ", seat.learner(), " has no map to export: it has not learned ",
        "yet, or no format can hold its kind of map. Rules in words (--words) fit any learner");
  }
  size_t numbers = 0;
  for (const MapModel::Layer& layer : model.layers) {
    numbers += layer.centres.size() + layer.values.size() + layer.slopes.size();
  }
  if (numbers <= kMostExportedNumbers) return model;
  return FailedPrecondition("the map has ", numbers, " numbers, and an export may have ",
                            kMostExportedNumbers, "; export rules in words (--words) instead");
}

}  // namespace

std::string ShortestDigits(float value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

std::string CommentText(absl::string_view text) {
  std::string safe(text);
  const auto unsafe = [](char c) {
    return !absl::ascii_isalnum(c) && !absl::StrContains(" .,-+^()%/_", c);
  };
  std::ranges::replace_if(safe, unsafe, '_');
  return safe;
}

absl::Status CheckExportRequest(const ExportRequest& request) {
  const std::vector<std::string> formats = {"fll", "json", "c"};
  if (std::ranges::count(formats, absl::AsciiStrToLower(request.format)) == 0) {
    return UnknownName("format", request.format, formats);
  }
  const std::string& name = request.name;
  const auto in_identifier = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  if (name.empty() || (name.size() <= kLongestExportName && absl::ascii_isalpha(name[0]) &&
                       std::ranges::all_of(name, in_identifier))) {
    return absl::OkStatus();
  }
  return InvalidArgument("the name is ", Quoted(name), "; use a letter and then letters, digits ",
                         "and \"_\", at most ", kLongestExportName, " in all");
}

absl::StatusOr<std::string> Export(const TrainedSeat& seat, const ExportRequest& request) {
  QUARRY_RETURN_IF_ERROR(CheckExportRequest(request));
  const std::string& env = seat.session().config().env();
  Exportable policy{
      .name = request.name.empty() ? "policy" : request.name,
      .origin = absl::StrCat(seat.learner(), " on ", env.empty() ? "its own environment" : env,
                             " after ", seat.session().steps(), " steps"),
      .seat = seat.spec(),
      .menu = seat.menu(),
      .list_text = request.rules};
  if (request.rules.empty()) {
    QUARRY_ASSIGN_OR_RETURN(policy.model, ModelOf(seat));
  } else {
    QUARRY_ASSIGN_OR_RETURN(policy.list, CompileRules(seat, request.rules));
  }
  if (absl::EqualsIgnoreCase(request.format, "fll")) return WriteFll(policy);
  QUARRY_RETURN_IF_ERROR(MarkFamiliar(seat, policy));
  return absl::EqualsIgnoreCase(request.format, "c") ? WriteC(policy) : WriteJson(policy);
}

}  // namespace quarry
