#pragma once

#include <string>
#include <vector>

#include "core/status.h"

namespace quarry {

// A table from one flat JSON object a line. It is read in the same way as a CsvTable.
class JsonLinesTable {
 public:
  // `text` is as DecodeText gives it.
  static absl::StatusOr<JsonLinesTable> Read(absl::string_view text);

  const std::vector<std::string>& names() const { return names_; }
  int rows() const { return static_cast<int>(lines_.size()); }
  int line(int row) const { return lines_[row]; }

  // Empty for null, and where the row lacks the key.
  absl::string_view cell(int row, int column) const;
  // NaN where a cell is empty. Any other that is not a number is refused.
  absl::StatusOr<std::vector<double>> Numbers(int column) const;

 private:
  class Filler;

  // Its cells end to end. Rows past the last in `ends` are empty.
  struct Cells {
    std::string text;
    std::vector<uint32_t> ends;
  };

  std::vector<std::string> names_;
  std::vector<Cells> columns_;
  std::vector<int> lines_;
};

}  // namespace quarry
