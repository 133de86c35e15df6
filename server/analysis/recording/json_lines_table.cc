#include "analysis/recording/json_lines_table.h"

#include <limits>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"

namespace quarry {

// Takes the parser's events for each line, so that no object is built and no number spelt anew.
class JsonLinesTable::Filler final : public nlohmann::json::json_sax_t {
 public:
  Filler(JsonLinesTable& table, size_t most_cells) : table_(table), most_cells_(most_cells) {}

  absl::Status AddRow(absl::string_view line, int number) {
    inside_ = false;
    column_ = -1;
    if (nlohmann::json::sax_parse(line.data(), line.data() + line.size(), this)) {
      table_.lines_.push_back(number);
      return absl::OkStatus();
    }
    if (!fault_.empty()) return InvalidArgument("line ", number, ": ", fault_);
    return InvalidArgument("line ", number, " is not one whole JSON object: ", Quoted(line));
  }

  bool start_object(size_t) override { return !std::exchange(inside_, true) || RefuseNesting(); }
  bool start_array(size_t) override { return inside_ && RefuseNesting(); }
  bool end_object() override { return true; }
  bool end_array() override { return false; }
  bool binary(binary_t&) override { return false; }
  bool parse_error(size_t, const std::string&, const nlohmann::json::exception&) override {
    return false;
  }

  bool null() override { return Put(""); }
  bool boolean(bool flag) override { return Put(flag ? "true" : "false"); }
  bool number_integer(int64_t number) override { return Put(absl::AlphaNum(number).Piece()); }
  bool number_unsigned(uint64_t number) override { return Put(absl::AlphaNum(number).Piece()); }
  bool number_float(double, const std::string& spelt) override { return Put(spelt); }
  bool string(std::string& text) override { return Put(text); }

  bool key(std::string& name) override {
    std::vector<std::string>& names = table_.names_;
    // Lines mostly have their keys in the same order.
    if (++column_ >= std::ssize(names) || names[column_] != name) {
      const auto [entry, is_new] = columns_.try_emplace(name, names.size());
      if (is_new) names.push_back(name);
      table_.columns_.resize(names.size());
      column_ = entry->second;
    }
    if (names.size() * table_.lines_.size() > most_cells_) {
      fault_ = "the lines have too few keys in common";
    } else if (table_.columns_[column_].ends.size() > table_.lines_.size()) {
      fault_ = Quoted(name) + " is there twice";
    }
    return fault_.empty();
  }

 private:
  bool Put(absl::string_view text) {
    if (!inside_) return false;
    Cells& cells = table_.columns_[column_];
    cells.ends.resize(table_.lines_.size(), cells.text.size());
    cells.text.append(text.data(), text.size());
    cells.ends.push_back(cells.text.size());
    return true;
  }

  bool RefuseNesting() {
    fault_ = Quoted(table_.names_[column_]) + " holds several values; give each a key of its own";
    return false;
  }

  JsonLinesTable& table_;
  size_t most_cells_;
  std::map<std::string, int> columns_;
  bool inside_ = false;
  int column_ = -1;
  std::string fault_;
};

absl::StatusOr<JsonLinesTable> JsonLinesTable::Read(absl::string_view text) {
  constexpr size_t kLongestLine = 1 << 18;
  JsonLinesTable table;
  Filler filler(table, /*most_cells=*/text.size());
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    if (line.size() > kLongestLine) {
      return InvalidArgument("line ", number, " is longer than ", kLongestLine, " bytes");
    }
    QUARRY_RETURN_IF_ERROR(filler.AddRow(line, number));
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
