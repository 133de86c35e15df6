#pragma once

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"

namespace quarry {

// What is left of a name when letter case, and the choice among "_", "-" and " ", do not count.
inline std::string FoldedName(absl::string_view name) {
  std::string folded = absl::AsciiStrToLower(name);
  std::ranges::replace_if(
      folded, [](char byte) { return byte == ' ' || byte == '-'; }, '_');
  return folded;
}

}  // namespace quarry
