// CSV text cut into cells, before anything is known about what the rows mean.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/status.h"

namespace quarry {

// Cells are trimmed, and records with nothing in them are left out.
class CsvRecords {
 public:
  // `text` is as DecodeText gives it, and under 4 GiB.
  CsvRecords(absl::string_view text, char separator);

  int size() const { return static_cast<int>(records_.size()); }
  int width(int record) const { return records_[record].width; }
  // How many of its cells are not empty.
  int filled(int record) const { return records_[record].filled; }
  // Where it starts in the file, from 1.
  int line(int record) const { return records_[record].line; }
  // Empty past the record's width.
  absl::string_view cell(int record, int column) const;

  // Not OK if the text ends inside quotes. The records before those are still there.
  const absl::Status& status() const { return status_; }

 private:
  struct Record {
    uint32_t first_cell = 0;
    int width = 0;
    int filled = 0;
    int line = 0;
  };

  void AddCell(absl::string_view cell);
  void EndRecord();

  // Every cell, end to end. Cell i runs from offsets_[i] to offsets_[i + 1].
  std::string text_;
  std::vector<uint32_t> offsets_ = {0};
  std::vector<Record> records_;
  Record open_;
  absl::Status status_;
};

}  // namespace quarry
