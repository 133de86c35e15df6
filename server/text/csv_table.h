// A table from a CSV file as people save it: with any usual separator, decimal mark and line end,
// a byte order mark, a title above the header, or empty rows. What could be read in two ways is
// refused, naming the line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/status.h"
#include "text/csv_records.h"

namespace quarry {

class CsvTable {
 public:
  static constexpr size_t kMaxBytes = size_t{256} << 20;
  static constexpr int kMaxColumns = 8192;

  // Needs a header and at least one row. Time and memory are linear in the bytes.
  static absl::StatusOr<CsvTable> Read(absl::string_view bytes);

  // From the header. A column with no name there has "".
  const std::vector<std::string>& names() const { return names_; }
  int columns() const { return static_cast<int>(names_.size()); }
  int rows() const { return records_.size() - header_ - 1; }

  // In any letter case, and with "_", " " and "-" alike.
  std::optional<int> FindColumn(absl::string_view name) const;

  absl::string_view cell(int row, int column) const {
    return records_.cell(header_ + 1 + row, column);
  }
  // The row's line in the file, from 1.
  int line(int row) const { return records_.line(header_ + 1 + row); }

  // Whether most of the column's values are numbers in one unit, missing values aside.
  bool IsNumeric(int column) const { return profiles_[column].numeric; }
  // What is written beside each of its numbers: "$", "kg" or "".
  const std::string& unit(int column) const { return profiles_[column].unit; }

  // NaN where a value is missing. Any other cell that is not a number is refused.
  absl::StatusOr<std::vector<double>> Numbers(int column) const;

 private:
  // Which decimal marks some cell can only be read with.
  struct Marks {
    bool point = false;
    bool comma = false;
  };
  struct Profile {
    bool numeric = false;
    std::string unit;
    Marks marks;
  };

  CsvTable(CsvRecords records, char separator)
      : records_(std::move(records)), separator_(separator) {}

  absl::Status ReadHeader();
  absl::Status CheckRows() const;
  Profile ProfileOf(int column) const;

  CsvRecords records_;
  char separator_;
  int header_ = 0;
  std::vector<std::string> names_;
  std::vector<Profile> profiles_;
  // Over all the numeric columns.
  Marks marks_;
};

}  // namespace quarry
