#include "text/csv_records.h"

#include <csv.h>

#include "absl/strings/str_split.h"
#include "text/number.h"

namespace quarry {

CsvRecords::CsvRecords(absl::string_view text, char separator) {
  csv_parser parser;
  csv_init(&parser, 0);
  csv_set_delim(&parser, separator);
  // Its buffer grows by this much at a time, so a small step would make a huge cell slow.
  csv_set_blk_size(&parser, text.size() / 8 + 128);
  const auto on_cell = [](void* bytes, size_t size, void* self) {
    static_cast<CsvRecords*>(self)->AddCell({static_cast<const char*>(bytes), size});
  };
  const auto on_record = [](int, void* self) { static_cast<CsvRecords*>(self)->EndRecord(); };
  text_.reserve(text.size());
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (!parser.quoted) open_.line = number;
    csv_parse(&parser, line.data(), line.size(), on_cell, on_record, this);
    csv_parse(&parser, "\n", 1, on_cell, on_record, this);
  }
  if (parser.quoted) status_ = InvalidArgument("a quote on line ", open_.line, " is never closed");
  csv_free(&parser);
}

void CsvRecords::AddCell(absl::string_view cell) {
  cell = Trimmed(cell);
  text_.append(cell.data(), cell.size());
  offsets_.push_back(text_.size());
  ++open_.width;
  open_.filled += !cell.empty();
}

void CsvRecords::EndRecord() {
  if (open_.filled > 0) {
    records_.push_back(open_);
  } else {
    offsets_.resize(open_.first_cell + 1);
  }
  open_ = {.first_cell = static_cast<uint32_t>(offsets_.size() - 1)};
}

absl::string_view CsvRecords::cell(int record, int column) const {
  if (column >= width(record)) return "";
  const size_t index = records_[record].first_cell + column;
  return absl::string_view(text_).substr(offsets_[index], offsets_[index + 1] - offsets_[index]);
}

}  // namespace quarry
