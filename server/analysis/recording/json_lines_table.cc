#include "analysis/recording/json_lines_table.h"

#include <limits>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"

namespace quarry {

absl::StatusOr<JsonLinesTable> JsonLinesTable::Read(absl::string_view text) {
  using nlohmann::ordered_json;
  constexpr size_t kLongestLine = 1 << 18;
  JsonLinesTable table;
  std::map<std::string, int> columns;
  int line_number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++line_number;
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    if (line.size() > kLongestLine) {
      return InvalidArgument("line ", line_number, " is longer than ", kLongestLine, " bytes");
    }
    const ordered_json row = ordered_json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!row.is_object()) {
      return InvalidArgument("line ", line_number, " is not one whole JSON object: ", Quoted(line));
    }
    for (const auto& [key, value] : row.get_ref<const ordered_json::object_t&>()) {
      if (value.is_structured()) {
        return InvalidArgument("line ", line_number, ": ", Quoted(key),
                               " holds several values; give each a key of its own");
      }
      const auto [entry, is_new] = columns.try_emplace(key, table.names_.size());
      if (is_new) {
        table.names_.push_back(key);
        table.columns_.emplace_back();
      }
      if (table.names_.size() * table.lines_.size() > text.size()) {
        return InvalidArgument("line ", line_number, ": the lines have too few keys in common");
      }
      Cells& cells = table.columns_[entry->second];
      cells.ends.resize(table.lines_.size(), cells.text.size());
      if (!value.is_null())
        cells.text += value.is_string() ? value.get<std::string>() : value.dump();
      cells.ends.push_back(cells.text.size());
    }
    table.lines_.push_back(line_number);
  }
  return table;
}

absl::string_view JsonLinesTable::cell(int row, int column) const {
  const Cells& cells = columns_[column];
  if (row >= cells.ends.size()) return "";
  const uint32_t begin = row == 0 ? 0 : cells.ends[row - 1];
  return absl::string_view(cells.text).substr(begin, cells.ends[row] - begin);
}

absl::StatusOr<std::vector<double>> JsonLinesTable::Numbers(int column) const {
  std::vector<double> numbers(rows(), std::numeric_limits<double>::quiet_NaN());
  for (int row = 0; row < rows(); ++row) {
    const absl::string_view text = cell(row, column);
    if (text.empty() || absl::SimpleAtod(text, &numbers[row])) continue;
    return InvalidArgument("line ", line(row), ", column ", Quoted(names_[column]), ": ",
                           Quoted(text), " is not a number");
  }
  return numbers;
}

}  // namespace quarry
