// Figures and tables for people to read.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace quarry {

// "20,000".
std::string FormatCount(int64_t count);
// To about four figures, with no exponent unless it is tiny or huge.
std::string FormatNumber(double number);
// 0.97 is "97%".
std::string FormatShare(double share);
// "0.31 s", "2 min 5 s".
std::string FormatSeconds(double seconds);
// "14.3 kB".
std::string FormatBytes(double bytes);

// With "?" for the control characters through which a user's text could drive a terminal.
std::string Printable(absl::string_view text);

// Rows in aligned columns. A column of numbers under a heading is set to the right.
class TextTable {
 public:
  explicit TextTable(std::vector<std::string> headings = {});

  void Add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }
  std::string Render(absl::string_view indent = "") const;

 private:
  bool headed_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace quarry
