#include "analysis/recording/recording_writer.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <map>

#include "analysis/recording/columns.h"
#include "nlohmann/json.hpp"
#include "text/csv_writer.h"

namespace quarry {
namespace {

constexpr size_t kMostText = size_t{256} << 20;

template <typename T>
T LoadItem(const char* item) {
  T value;
  std::memcpy(&value, item, sizeof value);
  return value;
}

std::string JsonString(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::vector<std::string> Prefixed(const char* prefix, std::vector<std::string> names) {
  for (std::string& name : names) name.insert(0, prefix);
  return names;
}

std::vector<std::string> MaskNames(const char* prefix, const SeatSpec& seat) {
  std::vector<std::string> names(seat.mask_width());
  for (size_t i = 0; i < names.size(); ++i) names[i] = absl::StrCat(prefix, i);
  return names;
}

}  // namespace

#define QUARRY_ARRAY(expression)                                                          \
  [](const v1::Transitions& all, const v1::SeatTransitions& part) -> const std::string& { \
    return expression;                                                                    \
  }

RecordingWriter::RecordingWriter(const EnvironmentSpec& spec, Format format) : format_(format) {
  using namespace recording;
  std::map<std::string, int> numbers;
  for (const SeatSpec& seat_spec : spec.seats) {
    Seat& seat = seats_.emplace_back(seat_spec.name);
    seat.cell = format == Format::kCsv ? CsvLine({&seat.name, 1}) : JsonString(seat.name) + "\n";
    seat.cell.pop_back();
    const auto add = [&](auto array, Kind kind, const std::vector<std::string>& names) {
      Field& field = seat.fields.emplace_back(array, kind);
      for (const std::string& name : names) {
        const auto [entry, is_new] = numbers.try_emplace(name, names_.size());
        if (is_new) names_.push_back(name);
        field.columns.push_back(entry->second);
      }
    };
    const std::vector<std::string> seen = Names(seat_spec.observation);
    add(QUARRY_ARRAY(all.step_numbers()), Kind::kInt64, {kStep});
    add(QUARRY_ARRAY(all.copies()), Kind::kInt32, {kCopy});
    add(QUARRY_ARRAY(part.seat()), Kind::kSeat, {kSeat});
    add(QUARRY_ARRAY(part.observations()), Kind::kFloat, Prefixed(kObservation, seen));
    add(QUARRY_ARRAY(part.actions()), Kind::kFloat, Prefixed(kAction, Names(seat_spec.action)));
    add(QUARRY_ARRAY(part.rewards()), Kind::kFloat, {kReward});
    add(QUARRY_ARRAY(part.native_rewards()), Kind::kFloat, {kNativeReward});
    add(QUARRY_ARRAY(part.next_observations()), Kind::kFloat, Prefixed(kNextObservation, seen));
    add(QUARRY_ARRAY(all.terminated()), Kind::kFlag, {kTerminated});
    add(QUARRY_ARRAY(all.truncated()), Kind::kFlag, {kTruncated});
    add(QUARRY_ARRAY(part.substituted()), Kind::kFlag, {kSubstituted});
    add(QUARRY_ARRAY(part.verdicts()), Kind::kVerdict, {kVerdict});
    add(QUARRY_ARRAY(part.masks()), Kind::kFlag, MaskNames(kMask, seat_spec));
    add(QUARRY_ARRAY(part.next_masks()), Kind::kFlag, MaskNames(kNextMask, seat_spec));
    add(QUARRY_ARRAY(all.info()), Kind::kFloat, Prefixed(kInfo, Names(spec.info)));
  }
  for (const std::string& name : names_) keys_.push_back(JsonString(name) + ":");
}

#undef QUARRY_ARRAY

std::string RecordingWriter::Header() const {
  return format_ == Format::kCsv ? CsvLine(names_) : "";
}

absl::StatusOr<std::string> RecordingWriter::Rows(const v1::Transitions& transitions,
                                                  int count) const {
  std::vector<std::pair<const Seat*, const v1::SeatTransitions*>> parts;
  for (const v1::SeatTransitions& part : transitions.seats()) {
    const auto seat = std::ranges::find(seats_, part.seat(), &Seat::name);
    if (seat == seats_.end()) continue;
    for (const Field& field : seat->fields) {
      const size_t size = field.array(transitions, part).size();
      const size_t expected = ItemSize(field.kind) * field.columns.size() * transitions.count();
      if (field.kind == Kind::kSeat || field.columns.empty() || size == expected) continue;
      return InvalidArgument("the array for ", Quoted(names_[field.columns[0]]), " has ", size,
                             " bytes, not ", expected);
    }
    parts.emplace_back(&*seat, &part);
  }

  if (parts.size() > seats_.size()) return InvalidArgument("a seat is there twice");

  std::string text;
  std::vector<std::string> cells(names_.size());
  for (int row = 0; row < count && !parts.empty(); ++row) {
    for (const auto& [seat, part] : parts) {
      for (const Field& field : seat->fields) {
        const size_t size = ItemSize(field.kind);
        const char* item =
            field.array(transitions, *part).data() + size * field.columns.size() * row;
        for (const int column : field.columns) {
          cells[column] = field.kind == Kind::kSeat ? seat->cell : Cell(field.kind, item);
          item += size;
        }
      }
      AppendRow(cells, text);
      if (text.size() > kMostText)
        return InvalidArgument("the text is over 256 MiB; write fewer rows at once");
    }
  }
  return text;
}

size_t RecordingWriter::ItemSize(Kind kind) {
  if (kind == Kind::kSeat) return 0;
  if (kind == Kind::kInt64) return 8;
  return kind == Kind::kInt32 || kind == Kind::kFloat ? 4 : 1;
}

std::string RecordingWriter::Cell(Kind kind, const char* item) const {
  const bool json = format_ == Format::kJsonLines;
  if (kind == Kind::kInt64) return absl::StrCat(LoadItem<int64_t>(item));
  if (kind == Kind::kInt32) return absl::StrCat(LoadItem<int32_t>(item));
  if (kind == Kind::kFlag) return *item != 0 ? "true" : "false";
  if (kind == Kind::kVerdict && (*item == 1 || *item == 2)) {
    const char* quote = json ? "\"" : "";
    return absl::StrCat(quote, recording::kVerdictWords[+*item], quote);
  }
  if (kind == Kind::kVerdict || !std::isfinite(LoadItem<float>(item))) return json ? "null" : "";
  char text[32];
  // Adding zero turns -0 into 0, as a spreadsheet would.
  return {text, std::to_chars(text, text + sizeof text, LoadItem<float>(item) + 0.0F).ptr};
}

// Leaves the cells empty.
void RecordingWriter::AppendRow(std::vector<std::string>& cells, std::string& text) const {
  const bool json = format_ == Format::kJsonLines;
  if (json) text += '{';
  for (size_t column = 0; column < cells.size(); ++column) {
    if (json && cells[column].empty()) continue;
    if (column > 0) text += ',';
    if (json) text += keys_[column];
    text += cells[column];
    cells[column].clear();
  }
  text += json ? "}\n" : "\n";
}

}  // namespace quarry
