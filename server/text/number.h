// Numbers as spreadsheets write them, in any country.
#pragma once

#include <optional>

#include "absl/strings/string_view.h"

namespace quarry {

// "1,234" has two readings, "1,5" only the second, and a word neither.
struct NumberReadings {
  std::optional<double> with_decimal_point;
  std::optional<double> with_decimal_comma;
  // A currency sign before the number, or whatever short word follows it.
  absl::string_view unit;

  bool any() const { return with_decimal_point || with_decimal_comma; }
};

// Readings are finite.
NumberReadings ReadNumber(absl::string_view cell);

// Whether the cell is empty, or one of the usual ways to say so: "n/a", "NaN", "#DIV/0!".
bool IsMissing(absl::string_view cell);

// Without the spaces, no-break spaces included, at either end.
absl::string_view Trimmed(absl::string_view cell);

}  // namespace quarry
