#include "envs/catalog/catalog.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/random.h"
#include "fuzzy/lexer.h"
#include "text/csv_table.h"

namespace quarry::catalog {
namespace {

constexpr size_t kLongestColumnName = 200;

// "Price (EUR)" is the variable "price" with the unit "EUR".
Dimension ColumnOf(absl::string_view heading, std::string unit) {
  const size_t open = heading.find_last_of("([");
  if (open != absl::string_view::npos && open > 0 &&
      (heading.back() == ')' || heading.back() == ']')) {
    unit = std::string(heading.substr(open + 1, heading.size() - open - 2));
    heading = absl::StripAsciiWhitespace(heading.substr(0, open));
  }
  std::string name = absl::AsciiStrToLower(heading);
  std::ranges::replace_if(
      name, [](char c) { return c == ' ' || c == '`' || absl::ascii_iscntrl(c); }, '_');
  std::erase_if(unit, absl::ascii_iscntrl);
  return {.name = std::move(name), .unit = std::move(unit)};
}

// A column that is mostly empty would cost most of the rows.
bool IsSearchable(const CsvTable& table, int column) {
  int present = 0;
  for (int row = 0; row < table.rows(); ++row) present += !table.cell(row, column).empty();
  return !table.names()[column].empty() && table.IsNumeric(column) && 2 * present > table.rows();
}

absl::StatusOr<std::vector<int>> ChooseColumns(const CsvTable& table, absl::string_view wanted) {
  std::vector<std::string> variables;
  for (const std::string& heading : table.names()) variables.push_back(ColumnOf(heading, "").name);
  std::vector<int> chosen;
  for (absl::string_view name : absl::StrSplit(wanted, ',', absl::SkipWhitespace())) {
    name = absl::StripAsciiWhitespace(name);
    const int column = table.FindColumn(name).value_or(
        std::ranges::find(variables, ColumnOf(name, "").name) - variables.begin());
    if (column == table.columns()) return UnknownName("column", name, table.names());
    if (std::ranges::count(chosen, column) == 0) chosen.push_back(column);
  }
  if (chosen.empty()) {
    for (int column = 0; column < table.columns(); ++column) {
      if (IsSearchable(table, column)) chosen.push_back(column);
    }
  }
  if (chosen.empty())
    return InvalidArgument("no column holds numbers; a search needs at least one");
  if (chosen.size() > Catalog::kMaxColumns) {
    return InvalidArgument("there are ", chosen.size(), " columns of numbers; name at most ",
                           Catalog::kMaxColumns, " in the option \"columns\"");
  }
  return chosen;
}

// The goal language has no numbers past these sizes, and no catalogue needs them.
absl::Status CheckSizes(const CsvTable& table, int column, std::span<const double> numbers) {
  for (int row = 0; row < table.rows(); ++row) {
    const double size = std::abs(numbers[row]);
    if (size > 1e29 || (size != 0 && size < 1e-29)) {
      return InvalidArgument("line ", table.line(row), ": ", Quoted(table.cell(row, column)),
                             " is out of range; use 0 or a size from 1e-29 to 1e29");
    }
  }
  return absl::OkStatus();
}

float Percentile(std::vector<float>& values, double share) {
  const auto at = values.begin() + std::lround(share * (values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

std::string Declarations(const Catalog& catalog) {
  std::string text =
      absl::StrCat("# The catalogue has ", catalog.rows(), " rows; ", catalog.dropped_rows,
                   " more were dropped for a missing value.\n");
  for (size_t i = 0; i < catalog.columns.size(); ++i) {
    std::vector<float> column = catalog.values[i];
    const float low = Percentile(column, 0.05);
    const float middle = Percentile(column, 0.5);
    const float high = Percentile(column, 0.95);
    // Where percentiles coincide, the automatic terms span the bounds instead.
    if (low == middle || middle == high) continue;
    absl::StrAppendFormat(&text,
                          "term %1$s.low = ramp(%3$.9g, %2$.9g); "
                          "term %1$s.medium = triangle(%2$.9g, %3$.9g, %4$.9g); "
                          "term %1$s.high = ramp(%3$.9g, %4$.9g);\n",
                          fuzzy::Spelling(catalog.columns[i].name), low, middle, high);
  }
  return text;
}

// Sets what follows from the values.
void Summarise(Catalog& catalog) {
  for (size_t i = 0; i < catalog.columns.size(); ++i) {
    const auto [low, high] = std::ranges::minmax(catalog.values[i]);
    catalog.columns[i].low = low;
    catalog.columns[i].high = high;
  }
  catalog.declarations = Declarations(catalog);
}

}  // namespace

Catalog Catalog::Generate(int rows, uint64_t seed) {
  Catalog cars{.columns = {{"price", "EUR"}, {"mileage", "km"}, {"power", "hp"}, {"age", "years"}}};
  cars.values.resize(cars.columns.size());
  Random random = Random::Stream(seed, "catalog");
  for (int row = 1; row <= rows; ++row) {
    const double age = random.Below(16);
    const double mileage = 12000 * (age + 0.5) * std::exp(0.5 * random.Normal());
    const double power = std::clamp(130 * std::exp(0.35 * random.Normal()), 60.0, 400.0);
    const double price =
        220 * power * std::pow(0.92, age) * std::exp(-mileage / 400000 + 0.2 * random.Normal());
    auto column = cars.values.begin();
    for (const double value : {price, mileage, power, age})
      (column++)->push_back(std::round(value));
    cars.row_numbers.push_back(row);
  }
  Summarise(cars);
  return cars;
}

absl::StatusOr<Catalog> Catalog::FromCsv(absl::string_view bytes, absl::string_view wanted) {
  QUARRY_ASSIGN_OR_RETURN(const CsvTable table, CsvTable::Read(bytes));
  if (table.rows() > kMaxRows) {
    return InvalidArgument("there are ", table.rows(), " rows; the limit is ", kMaxRows);
  }
  QUARRY_ASSIGN_OR_RETURN(const std::vector<int> chosen, ChooseColumns(table, wanted));
  Catalog catalog;
  std::vector<bool> complete(table.rows(), true);
  for (const int column : chosen) {
    const std::string& heading = table.names()[column];
    if (heading.size() > kLongestColumnName) {
      return InvalidArgument("the name ", Quoted(heading), " is over ", kLongestColumnName,
                             " bytes");
    }
    QUARRY_ASSIGN_OR_RETURN(const std::vector<double> numbers, table.Numbers(column));
    QUARRY_RETURN_IF_ERROR(CheckSizes(table, column, numbers));
    for (int row = 0; row < table.rows(); ++row) {
      if (std::isnan(numbers[row])) complete[row] = false;
    }
    catalog.columns.push_back(ColumnOf(heading, table.unit(column)));
    catalog.values.emplace_back(numbers.begin(), numbers.end());
  }
  QUARRY_RETURN_IF_ERROR(CheckSpace(catalog.columns));
  for (int row = 0; row < table.rows(); ++row) {
    if (!complete[row]) continue;
    for (std::vector<float>& column : catalog.values) column[catalog.rows()] = column[row];
    catalog.row_numbers.push_back(row + 1);
  }
  if (catalog.rows() == 0) {
    return InvalidArgument("every row lacks a value; name fewer columns in the option \"columns\"");
  }
  for (std::vector<float>& column : catalog.values) column.resize(catalog.rows());
  catalog.dropped_rows = table.rows() - catalog.rows();
  Summarise(catalog);
  return catalog;
}

absl::StatusOr<std::shared_ptr<const Catalog>> Catalog::Shared(const std::string& bytes,
                                                               const std::string& wanted) {
  struct ReadFile {
    std::string bytes, wanted;
    Catalog catalog;
  };
  static auto& mutex = *new std::mutex;
  static auto& in_use = *new std::vector<std::weak_ptr<const ReadFile>>;
  std::unique_lock lock(mutex);
  std::erase_if(in_use, [](const auto& file) { return file.expired(); });
  for (const auto& each : in_use) {
    const std::shared_ptr<const ReadFile> file = each.lock();
    if (file && file->wanted == wanted && file->bytes == bytes) {
      return std::shared_ptr<const Catalog>(file, &file->catalog);
    }
  }
  lock.unlock();
  QUARRY_ASSIGN_OR_RETURN(Catalog catalog, FromCsv(bytes, wanted));
  const auto file = std::make_shared<const ReadFile>(ReadFile{bytes, wanted, std::move(catalog)});
  lock.lock();
  in_use.push_back(file);
  return std::shared_ptr<const Catalog>(file, &file->catalog);
}

}  // namespace quarry::catalog
