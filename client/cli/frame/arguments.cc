#include "cli/frame/arguments.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "text/number.h"

namespace quarry::cli {
namespace {

template <typename T>
absl::Status ParseWhole(const std::string& text, T& value) {
  constexpr T kMost = std::numeric_limits<T>::max();
  const std::string digits = absl::StrReplaceAll(absl::StripAsciiWhitespace(text), {{"_", ""}});
  if (absl::SimpleAtoi(digits, &value) && !absl::StrContains(digits, '-')) return absl::OkStatus();
  const NumberReadings readings = ReadNumber(digits);
  const double number = readings.with_decimal_point.value_or(-1);
  if (number >= 0 && readings.with_decimal_comma > number) {
    return InvalidArgument(Quoted(text),
                           " could mean thousands or a fraction; leave out the point");
  }
  if (!readings.unit.empty() || number < 0 || number != std::trunc(number) ||
      number > std::min<double>(kMost, 0x1p53)) {
    return InvalidArgument(Quoted(text), " is not a whole number from 0 to ", kMost);
  }
  value = static_cast<T>(number);
  return absl::OkStatus();
}

}  // namespace

absl::Status ParseValue(const std::string& text, std::string& value) {
  value = text;
  return absl::OkStatus();
}

absl::Status ParseValue(const std::string& text, bool& value) {
  if (absl::SimpleAtob(text, &value)) return absl::OkStatus();
  return InvalidArgument(Quoted(text), " is not true or false");
}

absl::Status ParseValue(const std::string& text, int& value) { return ParseWhole(text, value); }
absl::Status ParseValue(const std::string& text, int64_t& value) { return ParseWhole(text, value); }
absl::Status ParseValue(const std::string& text, uint64_t& value) {
  return ParseWhole(text, value);
}

absl::Status ParseValue(const std::string& text, double& value) {
  if (absl::SimpleAtod(text, &value) && std::isfinite(value)) return absl::OkStatus();
  return InvalidArgument(Quoted(text), " is not a finite number");
}

absl::Status ParseValue(const std::string& text, Seconds& value) {
  absl::Duration duration;
  if (!absl::ParseDuration(text, &duration) || duration < absl::ZeroDuration() ||
      duration == absl::InfiniteDuration()) {
    return InvalidArgument(Quoted(text), " is not a duration such as 100ms, 2s or 5m");
  }
  value = Seconds(absl::ToDoubleSeconds(duration));
  return absl::OkStatus();
}

Argument& Arguments::Declare(absl::string_view usage, std::string help) {
  std::pair<std::string, std::string> words = absl::StrSplit(usage, absl::MaxSplits(' ', 1));
  return all_.emplace_back(
      Argument{.name = words.first,
               .value_name = words.second,
               .help = std::move(help),
               .key = absl::StrReplaceAll(words.first, {{"--", ""}, {"-", "_"}})});
}

absl::Status Arguments::TakeTyped(const Arguments& other) const {
  for (const Argument& argument : all_) {
    for (const std::string& text :
         std::ranges::find(other.all_, argument.name, &Argument::name)->typed) {
      QUARRY_RETURN_IF_ERROR(argument.take(text));
    }
  }
  return absl::OkStatus();
}

}  // namespace quarry::cli
