#pragma once

#include <span>
#include <string>

namespace quarry {

// One line of CSV, with its "\n". Cells are quoted where they need it. One that a spreadsheet
// would run as a formula gets an apostrophe in front; numbers, negative ones too, stay as they are.
std::string CsvLine(std::span<const std::string> cells);

}  // namespace quarry
