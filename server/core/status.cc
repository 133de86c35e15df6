#include "core/status.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"

namespace quarry {
namespace {

constexpr size_t kLongestQuote = 80;

size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const bool differs = absl::ascii_tolower(letter) != absl::ascii_tolower(b[j]);
      diagonal =
          std::exchange(row[j + 1], std::min({diagonal + differs, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

absl::Status WithContext(const absl::Status& status, absl::string_view context) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

std::string Quoted(absl::string_view text) {
  // Protobuf refuses a message that is not UTF-8, so never cut inside a character.
  size_t length = std::min(text.size(), kLongestQuote);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  return absl::StrCat("\"", absl::Utf8SafeCEscape(text.substr(0, length)),
                      length < text.size() ? "...\"" : "\"");
}

std::string ClosestName(absl::string_view typed, std::span<const std::string> choices) {
  typed = typed.substr(0, kLongestQuote);
  std::string closest;
  size_t fewest_edits = typed.size() / 3 + 2;
  for (const std::string& choice : choices) {
    const bool abbreviates = typed.size() >= 3 && absl::StartsWithIgnoreCase(choice, typed);
    const size_t edits = abbreviates ? 1 : EditDistance(typed, choice);
    if (edits < fewest_edits && edits < typed.size()) {
      fewest_edits = edits;
      closest = choice;
    }
  }
  return closest;
}

absl::Status UnknownName(absl::string_view kind, absl::string_view typed,
                         std::span<const std::string> choices) {
  const std::string unknown = absl::StrCat("unknown ", kind, " ", Quoted(typed));
  if (choices.empty()) return InvalidArgument(unknown, "; there are none to choose from");
  const std::string closest = ClosestName(typed, choices);
  return InvalidArgument(
      unknown,
      closest.empty() ? "; choose" : absl::StrCat("; did you mean \"", closest, "\"? Choose"),
      " from: ", absl::StrJoin(choices, ", "));
}

}  // namespace quarry
