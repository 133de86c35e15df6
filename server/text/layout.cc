#include "text/layout.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace quarry {
namespace {

size_t DisplayWidth(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

bool IsFigure(const std::string& cell) {
  return cell.find_first_not_of("0123456789.,-+%e") == std::string::npos;
}

}  // namespace

std::string FormatCount(int64_t count) {
  std::string text = absl::StrCat(count);
  for (int at = static_cast<int>(text.size()) - 3; at > (count < 0); at -= 3) text.insert(at, ",");
  return text;
}

std::string FormatNumber(double number) {
  if (std::abs(number) >= 1000 && std::abs(number) < 1e15) return FormatCount(std::llround(number));
  return absl::StrFormat("%.4g", number);
}

std::string FormatShare(double share) {
  // "100%" is kept for all.
  return absl::StrFormat("%.3g%%", 100 * (share < 1 ? std::min(share, 0.999) : share));
}

std::string FormatSeconds(double seconds) {
  if (seconds < 59.5) return absl::StrFormat("%.2g s", seconds);
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return absl::StrCat(whole / 60, " min ", whole % 60, " s");
  return absl::StrCat(FormatCount(whole / 3600), " h ", whole / 60 % 60, " min");
}

std::string FormatBytes(double bytes) {
  for (const char* unit : {"B", "kB", "MB"}) {
    if (bytes < 999.5) return absl::StrFormat("%.3g %s", bytes, unit);
    bytes /= 1000;
  }
  return absl::StrFormat("%.3g GB", bytes);
}

std::string Printable(absl::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](char byte) { return absl::ascii_iscntrl(byte) && byte != '\n' && byte != '\t'; },
      '?');
  return safe;
}

TextTable::TextTable(std::vector<std::string> headings) : headed_(!headings.empty()) {
  if (headed_) rows_.push_back(std::move(headings));
}

std::string TextTable::Render(absl::string_view indent) const {
  std::vector<size_t> widths;
  std::vector<bool> to_right;
  for (size_t row = 0; row < rows_.size(); ++row) {
    widths.resize(std::max(widths.size(), rows_[row].size()));
    to_right.resize(widths.size(), headed_);
    for (size_t column = 0; column < rows_[row].size(); ++column) {
      widths[column] = std::max(widths[column], DisplayWidth(rows_[row][column]));
      if (row > 0 && !IsFigure(rows_[row][column])) to_right[column] = false;
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line(indent);
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - DisplayWidth(row[column]), ' ');
      absl::StrAppend(&line, to_right[column] ? padding + row[column] : row[column] + padding,
                      "  ");
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

}  // namespace quarry
