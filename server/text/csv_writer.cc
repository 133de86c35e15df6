#include "text/csv_writer.h"

#include <csv.h>

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"

namespace quarry {
namespace {

bool LooksLikeFormula(absl::string_view cell) {
  cell = absl::StripLeadingAsciiWhitespace(cell);
  double number = 0;
  return !cell.empty() && absl::StrContains("=+-@", cell[0]) &&
         !(absl::SimpleAtod(cell, &number) && std::isfinite(number));
}

void AppendCsvCell(std::string* line, const std::string& text) {
  const std::string cell = LooksLikeFormula(text) ? "'" + text : text;
  // Semicolons and tabs are quoted too, since a spreadsheet may take either as the separator.
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) {
    line->append(cell);
    return;
  }
  std::string quoted(2 * cell.size() + 2, '\0');
  line->append(quoted, 0, csv_write(quoted.data(), quoted.size(), cell.data(), cell.size()));
}

}  // namespace

std::string CsvLine(std::span<const std::string> cells) {
  return absl::StrJoin(cells.begin(), cells.end(), ",", AppendCsvCell) + "\n";
}

}  // namespace quarry
