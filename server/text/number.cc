#include "text/number.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace quarry {
namespace {

constexpr size_t kLongestNumber = 64;
constexpr size_t kLongestUnit = 8;
constexpr absl::string_view kBlanks[] = {" ", "\t", "\n", "\u00a0", "\u202f"};
constexpr absl::string_view kGroupMarks[] = {" ", "\u00a0", "\u202f", "'", "\u2019"};
constexpr absl::string_view kMinusSigns[] = {"-", "\u2212"};
constexpr absl::string_view kCurrencies[] = {"$", "\u20ac", "\u00a3", "\u00a5", "\u20b9", "\u20a9"};

// Returns what it took from the front of `text`, or "".
absl::string_view ConsumeAny(absl::string_view& text, std::span<const absl::string_view> prefixes) {
  for (const absl::string_view prefix : prefixes) {
    if (absl::ConsumePrefix(&text, prefix)) return prefix;
  }
  return "";
}

size_t LeadingDigits(absl::string_view text) {
  return std::ranges::find_if_not(text, absl::ascii_isdigit) - text.begin();
}

// Digits that may be in groups of three, then perhaps a fraction and an exponent.
std::optional<double> ReadUnsigned(absl::string_view text, char decimal_mark) {
  const absl::string_view other_mark = decimal_mark == '.' ? "," : ".";
  std::string plain(text.substr(0, LeadingDigits(text)));
  text.remove_prefix(plain.size());
  const bool may_group = !plain.empty() && plain.size() <= 3 && plain[0] != '0';
  while (may_group &&
         (absl::ConsumePrefix(&text, other_mark) || !ConsumeAny(text, kGroupMarks).empty())) {
    if (LeadingDigits(text) != 3) return std::nullopt;
    plain.append(text.data(), 3);
    text.remove_prefix(3);
  }
  if (absl::StrContains(text, other_mark)) return std::nullopt;
  plain.append(text.data(), text.size());
  std::ranges::replace(plain, decimal_mark, '.');
  double value = 0;
  const bool starts_well = absl::ascii_isdigit(plain[0]) || plain[0] == '.';
  if (!starts_well || !absl::SimpleAtod(plain, &value) || !std::isfinite(value))
    return std::nullopt;
  return value;
}

bool EndsInDigit(absl::string_view text) {
  return !text.empty() && absl::ascii_isdigit(text.back());
}

// The quick way, for a number as a program writes it, unless its point could mark thousands.
std::optional<NumberReadings> ReadPlain(absl::string_view cell) {
  double value = 0;
  const char* end = cell.data() + cell.size();
  const auto [stop, error] = std::from_chars(cell.data(), end, value);
  if (error != std::errc() || stop != end || !EndsInDigit(cell)) return std::nullopt;
  absl::ConsumePrefix(&cell, "-");
  cell.remove_prefix(LeadingDigits(cell));
  if (!absl::ConsumePrefix(&cell, ".")) return NumberReadings{value, value};
  if (LeadingDigits(cell) == 3) return std::nullopt;
  return NumberReadings{.with_decimal_point = value};
}

}  // namespace

absl::string_view Trimmed(absl::string_view cell) {
  if (cell.empty() || (absl::ascii_isgraph(cell.front()) && absl::ascii_isgraph(cell.back()))) {
    return cell;
  }
  for (size_t before = 0; before != cell.size();) {
    before = cell.size();
    for (const absl::string_view blank : kBlanks) {
      cell = absl::StripSuffix(absl::StripPrefix(cell, blank), blank);
    }
  }
  return cell;
}

NumberReadings ReadNumber(absl::string_view cell) {
  NumberReadings readings;
  if (cell.size() > kLongestNumber) return readings;
  if (const std::optional<NumberReadings> plain = ReadPlain(cell)) return *plain;
  bool negative = !ConsumeAny(cell, kMinusSigns).empty();
  if (!negative) absl::ConsumePrefix(&cell, "+");
  readings.unit = ConsumeAny(cell, kCurrencies);
  cell = Trimmed(cell);
  if (!negative && !readings.unit.empty()) negative = !ConsumeAny(cell, kMinusSigns).empty();

  const size_t last_digit = cell.find_last_of("0123456789");
  if (last_digit == absl::string_view::npos) return readings;
  const absl::string_view suffix = Trimmed(absl::StripPrefix(cell.substr(last_digit + 1), "."));
  if (suffix.size() > kLongestUnit || absl::StartsWith(suffix, "-")) return readings;
  if (!suffix.empty()) readings.unit = suffix;

  const auto read = [&](char decimal_mark) {
    std::optional<double> value = ReadUnsigned(cell.substr(0, last_digit + 1), decimal_mark);
    if (value && negative) *value = -*value;
    return value;
  };
  readings.with_decimal_point = read('.');
  readings.with_decimal_comma = read(',');
  return readings;
}

bool IsMissing(absl::string_view cell) {
  static constexpr absl::string_view kWords[] = {"",    "-",    "?",    "na",  "n/a",
                                                 "nan", "null", "none", "#n/a"};
  if (EndsInDigit(cell)) return false;
  const bool spreadsheet_error =
      absl::StartsWith(cell, "#") && (absl::EndsWith(cell, "!") || absl::EndsWith(cell, "?"));
  return spreadsheet_error || std::ranges::any_of(kWords, [cell](absl::string_view word) {
           return absl::EqualsIgnoreCase(cell, word);
         });
}

}  // namespace quarry
