#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/spec.h"
#include "quarry/v1/play.pb.h"

namespace quarry {

// Writes transitions as flat rows, one for each step, copy and seat. Numbers read back exactly.
// Where seats differ in their spaces, a row leaves the other seats' columns empty.
class RecordingWriter {
 public:
  enum class Format : uint8_t { kCsv, kJsonLines };

  RecordingWriter(const EnvironmentSpec& spec, Format format);

  // Empty for JSON Lines.
  std::string Header() const;
  // Of the first `count` transitions, for the spec's seats. Refuses arrays that do not fit it.
  absl::StatusOr<std::string> Rows(const v1::Transitions& transitions, int count) const;

 private:
  enum class Kind : uint8_t { kInt64, kInt32, kFloat, kFlag, kVerdict, kSeat };

  // Some neighbouring columns, which one packed array fills.
  struct Field {
    const std::string& (*array)(const v1::Transitions&, const v1::SeatTransitions&);
    Kind kind;
    std::vector<int> columns;
  };

  struct Seat {
    std::string name;
    // The name as a cell.
    std::string cell;
    std::vector<Field> fields;
  };

  static size_t ItemSize(Kind kind);
  std::string Cell(Kind kind, const char* item) const;
  void AppendRow(std::vector<std::string>& cells, std::string& text) const;

  Format format_;
  std::vector<std::string> names_;
  // In JSON, with quotes and a colon.
  std::vector<std::string> keys_;
  std::vector<Seat> seats_;
};

}  // namespace quarry
