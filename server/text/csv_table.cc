#include "text/csv_table.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/names.h"
#include "text/decode.h"
#include "text/number.h"

namespace quarry {
namespace {

// The separator and the header are judged from the start of the file.
constexpr size_t kSampleBytes = 1 << 20;
constexpr int kSampleRecords = 200;

struct Commonest {
  int value = 0;
  int count = 0;
};

// Among the first records; the larger of values that are equally common.
Commonest CommonestOf(const CsvRecords& records, int (CsvRecords::*measure)(int) const) {
  std::map<int, int> counts;
  for (int i = 0; i < std::min(records.size(), kSampleRecords); ++i)
    ++counts[(records.*measure)(i)];
  Commonest commonest;
  for (const auto& [value, count] : counts) {
    if (count >= commonest.count) commonest = {value, count};
  }
  return commonest;
}

// The one that cuts the most lines into the same number of cells. The comma comes last because it
// also turns up inside numbers and text.
char FindSeparator(absl::string_view text) {
  char best = ',';
  int most = 0;
  for (const char separator : {'\t', ';', '|', ','}) {
    const CsvRecords sample(text.substr(0, kSampleBytes), separator);
    const Commonest width = CommonestOf(sample, &CsvRecords::width);
    if (width.value > 1 && width.count > most) {
      best = separator;
      most = width.count;
    }
  }
  return best;
}

bool IsBareNumber(absl::string_view cell) {
  const NumberReadings readings = ReadNumber(cell);
  return readings.any() && readings.unit.empty();
}

}  // namespace

absl::StatusOr<CsvTable> CsvTable::Read(absl::string_view bytes) {
  if (bytes.size() > kMaxBytes) {
    return InvalidArgument("the file has ", bytes.size(), " bytes; the limit is ", kMaxBytes);
  }
  if (absl::StartsWith(bytes, "PK\x03\x04")) {
    return InvalidArgument("this is a workbook or a zip archive; save the sheet as CSV");
  }
  QUARRY_ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes));
  const char separator = FindSeparator(text);
  CsvTable table(CsvRecords(text, separator), separator);
  QUARRY_RETURN_IF_ERROR(table.records_.status());
  QUARRY_RETURN_IF_ERROR(table.ReadHeader());
  QUARRY_RETURN_IF_ERROR(table.CheckRows());
  for (int column = 0; column < table.columns(); ++column) {
    const Profile& profile = table.profiles_.emplace_back(table.ProfileOf(column));
    table.marks_.point |= profile.numeric && profile.marks.point;
    table.marks_.comma |= profile.numeric && profile.marks.comma;
  }
  return table;
}

// Titles and notes fill fewer cells than the rows do. So may a header, by its first cell: an
// index column often has no name.
absl::Status CsvTable::ReadHeader() {
  if (records_.size() == 0) return InvalidArgument("the file is empty");
  const int usual = CommonestOf(records_, &CsvRecords::filled).value;
  const int width = CommonestOf(records_, &CsvRecords::width).value;
  const auto could_be_header = [&](int record) {
    const int unnamed_index = records_.cell(record, 0).empty();
    return records_.filled(record) >= usual ||
           (records_.width(record) >= width && records_.filled(record) + unnamed_index >= usual);
  };
  while (!could_be_header(header_)) ++header_;
  const int line = records_.line(header_);
  int named = records_.width(header_);
  while (records_.cell(header_, named - 1).empty()) --named;
  if (named > kMaxColumns) {
    return InvalidArgument("line ", line, " has ", named, " columns; the limit is ", kMaxColumns);
  }
  std::set<std::string> keys;
  int numbers = 0;
  for (int column = 0; column < named; ++column) {
    numbers += IsBareNumber(names_.emplace_back(records_.cell(header_, column)));
  }
  if (2 * numbers >= records_.filled(header_)) {
    return InvalidArgument("line ", line, " holds numbers where the header should be; put a row ",
                           "above it with a name for every column");
  }
  for (const std::string& name : names_) {
    if (!name.empty() && !keys.insert(FoldedName(name)).second) {
      return InvalidArgument("the header on line ", line, " names ", Quoted(name),
                             " twice; keep one header row, with a different name for each column");
    }
  }
  if (rows() > 0) return absl::OkStatus();
  return InvalidArgument("there are no rows below the header on line ", line);
}

absl::Status CsvTable::CheckRows() const {
  for (int record = header_ + 1; record < records_.size(); ++record) {
    int width = records_.width(record);
    while (width > columns() && records_.cell(record, width - 1).empty()) --width;
    if (width == columns()) continue;
    return InvalidArgument("line ", records_.line(record), " has ", width,
                           width == 1 ? " cell" : " cells", ", but the header on line ",
                           records_.line(header_), " has ", columns(),
                           width > columns() ? "; name every column, and quote any cell that holds "
                                               "the separator"
                                             : "; complete the row or delete it");
  }
  const std::string first = FoldedName(cell(rows() - 1, 0));
  if (first == "total" || first == "totals" || first == "total:" || first == "grand_total") {
    return InvalidArgument("line ", line(rows() - 1), " is a row of totals; delete it");
  }
  return absl::OkStatus();
}

CsvTable::Profile CsvTable::ProfileOf(int column) const {
  Profile profile;
  std::map<absl::string_view, int> units;
  int present = 0;
  for (int row = 0; row < rows(); ++row) {
    if (IsMissing(cell(row, column))) continue;
    ++present;
    const NumberReadings readings = ReadNumber(cell(row, column));
    if (!readings.any()) continue;
    ++units[readings.unit];
    profile.marks.point |= !readings.with_decimal_comma;
    profile.marks.comma |= !readings.with_decimal_point;
  }
  for (const auto& [unit, count] : units) {
    if (2 * count <= present) continue;
    profile.numeric = true;
    profile.unit = std::string(unit);
  }
  return profile;
}

std::optional<int> CsvTable::FindColumn(absl::string_view name) const {
  const std::string key = FoldedName(name);
  for (int column = 0; column < columns(); ++column) {
    if (names_[column].size() == key.size() && FoldedName(names_[column]) == key) return column;
  }
  return std::nullopt;
}

absl::StatusOr<std::vector<double>> CsvTable::Numbers(int column) const {
  // "1,234" is settled by the column's other cells, or failing that by the other columns. With no
  // sign either way, a point is decimal except beside semicolons, which go with decimal commas.
  Marks marks = profiles_[column].marks;
  if (!marks.point && !marks.comma) marks = marks_;
  const bool point_by_default = !marks.point && !marks.comma && separator_ != ';';

  std::vector<double> numbers(rows(), std::numeric_limits<double>::quiet_NaN());
  for (int row = 0; row < rows(); ++row) {
    const absl::string_view text = cell(row, column);
    if (IsMissing(text)) continue;
    const auto refuse = [&](absl::string_view why) {
      return InvalidArgument("line ", line(row), ", column ", Quoted(names_[column]), ": ",
                             Quoted(text), why);
    };
    const auto [point, comma, unit] = ReadNumber(text);
    if ((!point && !comma) || (!unit.empty() && unit != profiles_[column].unit)) {
      return refuse(" is not a plain number; correct it, or leave the cell empty");
    }
    if (!point || !comma || point == comma) {
      numbers[row] = point ? *point : *comma;
    } else if (marks.point != marks.comma) {
      numbers[row] = marks.point ? *point : *comma;
    } else if (point_by_default && absl::StrContains(text, '.')) {
      numbers[row] = *point;
    } else {
      return refuse(absl::StrCat(" could be ", *point, " or ", *comma, "; save the file without ",
                                 "thousands separators, or with another number of decimals"));
    }
  }
  return numbers;
}

}  // namespace quarry
