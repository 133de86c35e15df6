// The words, numbers and punctuation of the goal language.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/status.h"

namespace quarry::fuzzy {

// Numbers stay within this size, and widths above its inverse, so that float32 can work with them.
inline constexpr double kLargestNumber = 1e30;

// From 1, in characters.
struct Position {
  int line = 1;
  int column = 1;
};

template <typename... Pieces>
absl::Status ErrorAt(Position at, const Pieces&... pieces) {
  return InvalidArgument("line ", at.line, ", column ", at.column, ": ", pieces...);
}

struct Token {
  enum class Kind : uint8_t { kWord, kQuotedName, kNumber, kSymbol, kEnd };

  Kind kind = Kind::kEnd;
  std::string text;
  double number = 0;
  Position at;
};

// The last token is kEnd.
absl::StatusOr<std::vector<Token>> Tokenize(absl::string_view text);

// A name as a goal must spell it: in back-quotes unless it is one word and no keyword.
std::string Spelling(absl::string_view name);

}  // namespace quarry::fuzzy
