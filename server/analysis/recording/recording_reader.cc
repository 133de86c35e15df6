#include "analysis/recording/recording_reader.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "analysis/recording/columns.h"
#include "analysis/recording/json_lines_table.h"
#include "core/learner.h"
#include "core/names.h"
#include "session/describe.h"
#include "text/csv_table.h"
#include "text/decode.h"
#include "text/number.h"

namespace quarry::recording {
namespace {

constexpr size_t kLessonBytes = 2 << 20;

// Spreadsheets write booleans in their own language.
constexpr absl::string_view kTrueWords[] = {"true",       "yes",  "wahr", "vrai", "verdadero",
                                            "verdadeiro", "vero", "waar", "sant", "prawda"};
constexpr absl::string_view kFalseWords[] = {"false", "no",     "falsch", "faux",
                                             "falso", "onwaar", "falskt"};

std::optional<uint8_t> ReadFlag(absl::string_view cell) {
  const auto is_cell = [cell](absl::string_view word) {
    return absl::EqualsIgnoreCase(cell, word);
  };
  if (std::ranges::any_of(kFalseWords, is_cell)) return 0;
  if (std::ranges::any_of(kTrueWords, is_cell)) return 1;
  const NumberReadings readings = ReadNumber(cell);
  const double number =
      readings.with_decimal_point.value_or(readings.with_decimal_comma.value_or(2));
  return number == 0 || number == 1 ? std::optional<uint8_t>(number) : std::nullopt;
}

std::optional<uint8_t> ReadVerdict(absl::string_view cell) {
  for (uint8_t verdict = 1; verdict <= 2; ++verdict) {
    if (absl::EqualsIgnoreCase(cell, kVerdictWords[verdict])) return verdict;
  }
  return IsMissing(cell) ? std::optional<uint8_t>(0) : std::nullopt;
}

template <typename T>
void Store(std::string& packed, size_t index, T value) {
  std::copy_n(reinterpret_cast<const char*>(&value), sizeof value, &packed[index * sizeof value]);
}

// Packs one seat's rows of a CsvTable or a JsonLinesTable.
template <typename Table>
class Packer {
 public:
  explicit Packer(const Table& table) : table_(table) {
    for (int column = 0; column < table.names().size(); ++column) {
      columns_[table.names()[column]] = column;
      columns_.try_emplace(FoldedName(table.names()[column]), column);
    }
  }

  absl::Status ChooseRows(const std::string& seat, bool must_match) {
    rows_.resize(table_.rows());
    std::iota(rows_.begin(), rows_.end(), 0);
    if (const std::optional<int> column = Find(kSeat)) {
      std::map<std::string, std::vector<int>> seats;
      for (const int row : rows_) seats[FoldedName(table_.cell(row, *column))].push_back(row);
      // Every seat has a row for every step, so a rarer name is a slip, whose rows would be lost.
      const auto [rarest, commonest] = std::ranges::minmax_element(
          seats, {}, [](const auto& entry) { return entry.second.size(); });
      if (!must_match && !seats.empty() && rarest->second.size() < commonest->second.size()) {
        return Refuse(
            rarest->second[0], *column,
            "a seat with a row for every step; correct it, or name the recorded seat to take");
      }
      if (seats.size() > 1 || must_match) {
        std::erase_if(rows_, [&](int row) {
          return FoldedName(table_.cell(row, *column)) != FoldedName(seat);
        });
      }
      if (rows_.empty()) {
        std::vector<std::string> some;
        some.reserve(seats.size());
        for (const auto& [name, rows] : seats) some.push_back(name);
        some.resize(std::min<size_t>(some.size(), 50));
        return UnknownName("recorded seat", seat, some);
      }
    }
    return RestoreOrder();
  }

  absl::StatusOr<v1::Transitions> Pack(const SeatSpec& seat, const Space& info,
                                       bool has_goal) const {
    v1::Transitions all;
    v1::SeatTransitions& part = *all.add_seats();
    all.set_count(rows_.size());
    part.set_seat(seat.name);
    QUARRY_ASSIGN_OR_RETURN(*part.mutable_observations(), Floats(kObservation, seat.observation));
    QUARRY_ASSIGN_OR_RETURN(*part.mutable_actions(),
                            Floats(kAction, seat.action, /*bounded=*/true));
    QUARRY_ASSIGN_OR_RETURN(*part.mutable_next_observations(),
                            Floats(kNextObservation, seat.observation));
    // A goal works its rewards out anew from the environment's own.
    const char* reward = has_goal && Find(kNativeReward) ? kNativeReward : kReward;
    QUARRY_ASSIGN_OR_RETURN(*part.mutable_rewards(), Floats("", {{.name = reward}}));
    QUARRY_RETURN_IF_ERROR(Require(kTerminated).status());
    QUARRY_ASSIGN_OR_RETURN(*all.mutable_terminated(), Words({kTerminated}));
    QUARRY_ASSIGN_OR_RETURN(*all.mutable_truncated(), Words({kTruncated}));
    QUARRY_ASSIGN_OR_RETURN(*part.mutable_substituted(), Words({kSubstituted}));
    QUARRY_ASSIGN_OR_RETURN(*part.mutable_verdicts(), Words({kVerdict}));
    QUARRY_ASSIGN_OR_RETURN(*part.mutable_masks(), Mask(kMask, seat.mask_width()));
    QUARRY_ASSIGN_OR_RETURN(*part.mutable_next_masks(), Mask(kNextMask, seat.mask_width()));
    if (!info.empty() && Find(kInfo + info[0].name)) {
      QUARRY_ASSIGN_OR_RETURN(*all.mutable_info(), Floats(kInfo, info));
    }
    if (!copies_.empty()) all.mutable_copies()->resize(rows_.size() * sizeof(int32_t));
    for (size_t i = 0; i < rows_.size() && !copies_.empty(); ++i) {
      Store<int32_t>(*all.mutable_copies(), i, copies_[rows_[i]]);
    }
    return all;
  }

 private:
  std::optional<int> Find(const std::string& name) const {
    auto found = columns_.find(name);
    if (found == columns_.end()) found = columns_.find(FoldedName(name));
    return found == columns_.end() ? std::nullopt : std::optional(found->second);
  }

  absl::StatusOr<int> Require(const std::string& name) const {
    if (const std::optional<int> column = Find(name)) return *column;
    return InvalidArgument("there is no column ", Quoted(name), "; the file has ",
                           absl::StrJoin(table_.names(), ", ").substr(0, 1000));
  }

  absl::Status Refuse(int row, int column, absl::string_view why) const {
    return InvalidArgument("line ", table_.line(row), ", column ", Quoted(table_.names()[column]),
                           ": ", Quoted(table_.cell(row, column)), " is not ", why);
  }

  absl::StatusOr<std::vector<double>> Counts(const char* name, double most) const {
    const std::optional<int> column = Find(name);
    if (!column) return std::vector<double>();
    QUARRY_ASSIGN_OR_RETURN(std::vector<double> counts, table_.Numbers(*column));
    for (const int row : rows_) {
      if (counts[row] >= 0 && counts[row] <= most && counts[row] == std::trunc(counts[row]))
        continue;
      return Refuse(row, *column, absl::StrCat("a whole number from 0 to ", most));
    }
    return counts;
  }

  // Undoes a sort in a spreadsheet. Steps that repeat are several recordings, end to end.
  absl::Status RestoreOrder() {
    QUARRY_ASSIGN_OR_RETURN(const std::vector<double> steps, Counts(kStep, 1e15));
    QUARRY_ASSIGN_OR_RETURN(copies_, Counts(kCopy, 65535));
    if (steps.empty()) return absl::OkStatus();
    const auto place = [&](int row) {
      return std::pair(steps[row], copies_.empty() ? 0 : copies_[row]);
    };
    std::vector<int> sorted = rows_;
    std::ranges::sort(sorted, {}, place);
    if (std::ranges::adjacent_find(sorted, {}, place) == sorted.end()) rows_ = std::move(sorted);
    return absl::OkStatus();
  }

  // By the dimension's name or number. A space that was never given names goes by the file's order.
  absl::StatusOr<int> DimensionColumn(const std::string& prefix, const Space& space,
                                      int index) const {
    const std::string& name = space[index].name;
    const std::string stem = prefix == kAction ? "action" : "observation";
    std::vector<std::string> spellings = {prefix + name};
    if (prefix.empty() || prefix == kInfo) return Require(spellings[0]);
    spellings.push_back(absl::StrCat(prefix, index));
    spellings.push_back(absl::StrCat(prefix, stem, "_", index));
    if (space.size() == 1)
      spellings.insert(spellings.end(), {prefix + stem, prefix.substr(0, prefix.size() - 1)});
    for (const std::string& spelling : spellings) {
      if (const std::optional<int> column = Find(spelling)) return *column;
    }
    std::vector<int> alike;
    for (int column = 0; column < table_.names().size(); ++column) {
      const bool used = !table_.cell(rows_[0], column).empty();
      if (used && absl::StartsWith(FoldedName(table_.names()[column]), prefix))
        alike.push_back(column);
    }
    if (absl::StartsWith(name, stem) && alike.size() == space.size()) return alike[index];
    return Require(spellings[0]);
  }

  absl::StatusOr<std::string> Floats(const std::string& prefix, const Space& space,
                                     bool bounded = false) const {
    std::vector<int> columns(space.size());
    for (int index = 0; index < space.size(); ++index) {
      QUARRY_ASSIGN_OR_RETURN(columns[index], DimensionColumn(prefix, space, index));
    }
    std::string packed(rows_.size() * space.size() * sizeof(float), '\0');
    for (int index = 0; index < space.size(); ++index) {
      const Dimension& dimension = space[index];
      QUARRY_ASSIGN_OR_RETURN(const std::vector<double> numbers, table_.Numbers(columns[index]));
      for (size_t i = 0; i < rows_.size(); ++i) {
        const auto value = static_cast<float>(numbers[rows_[i]]);
        if (!std::isfinite(value)) return Refuse(rows_[i], columns[index], "a finite number");
        if (bounded && (value < dimension.low || value > dimension.high ||
                        (dimension.whole && value != std::trunc(value)))) {
          return Refuse(rows_[i], columns[index],
                        absl::StrCat(dimension.whole ? "a whole" : "a", " number from ",
                                     dimension.low, " to ", dimension.high));
        }
        Store(packed, i * space.size() + index, value);
      }
    }
    return packed;
  }

  // Flags or verdicts, a byte each. Empty if the file lacks the first of them.
  absl::StatusOr<std::string> Words(const std::vector<std::string>& names) const {
    if (names.empty() || !Find(names[0])) return "";
    for (const std::string& name : names) QUARRY_RETURN_IF_ERROR(Require(name).status());
    const bool verdicts = names[0] == kVerdict;
    std::string packed(rows_.size() * names.size(), '\0');
    for (size_t index = 0; index < names.size(); ++index) {
      const int column = *Find(names[index]);
      for (size_t i = 0; i < rows_.size(); ++i) {
        const auto value = (verdicts ? ReadVerdict : ReadFlag)(table_.cell(rows_[i], column));
        if (!value) {
          return Refuse(rows_[i], column,
                        verdicts ? "success, failure or empty" : "true, false, 1 or 0");
        }
        Store(packed, i * names.size() + index, *value);
      }
    }
    return packed;
  }

  absl::StatusOr<std::string> Mask(const char* prefix, int width) const {
    std::vector<std::string> names(width);
    for (int i = 0; i < width; ++i) names[i] = absl::StrCat(prefix, i);
    return Words(names);
  }

  const Table& table_;
  std::map<std::string, int> columns_;
  std::vector<int> rows_;
  // For every row of the table, or empty.
  std::vector<double> copies_;
};

std::vector<v1::Transitions> SplitIntoLessons(const v1::Transitions& all) {
  const size_t count = all.count();
  const size_t rows_each = 1 + kLessonBytes * count / all.ByteSizeLong();
  std::vector<v1::Transitions> lessons;
  for (size_t first = 0; first < count; first += rows_each) {
    const auto cut = [&](const std::string& packed) {
      const size_t row_bytes = packed.size() / count;
      return packed.substr(first * row_bytes, rows_each * row_bytes);
    };
    v1::Transitions& lesson = lessons.emplace_back();
    lesson.set_count(std::min(rows_each, count - first));
    lesson.set_copies(cut(all.copies()));
    lesson.set_terminated(cut(all.terminated()));
    lesson.set_truncated(cut(all.truncated()));
    lesson.set_info(cut(all.info()));
    const v1::SeatTransitions& whole = all.seats(0);
    v1::SeatTransitions& part = *lesson.add_seats();
    part.set_seat(whole.seat());
    part.set_observations(cut(whole.observations()));
    part.set_masks(cut(whole.masks()));
    part.set_actions(cut(whole.actions()));
    part.set_substituted(cut(whole.substituted()));
    part.set_rewards(cut(whole.rewards()));
    part.set_next_observations(cut(whole.next_observations()));
    part.set_next_masks(cut(whole.next_masks()));
    part.set_verdicts(cut(whole.verdicts()));
  }
  return lessons;
}

// After blanks and a byte order mark, in UTF-8 or UTF-16.
bool StartsWithBrace(absl::string_view bytes) {
  const size_t first = bytes.find_first_not_of({" \t\r\n\xEF\xBB\xBF\xFE\xFF\0", 10});
  return first != absl::string_view::npos && bytes[first] == '{';
}

absl::StatusOr<SeatSpec> SeatToTeach(const v1::Session& session, const std::string& name) {
  std::vector<std::string> learning;
  for (const SeatSpec& seat : FromProto(session.spec()).seats) {
    if (!Learners::Find(session.config().seats().at(seat.name).name()).ok()) continue;
    if (name.empty() || name == seat.name) return seat;
    learning.push_back(seat.name);
  }
  if (learning.empty()) return FailedPrecondition("the session has no learner to teach");
  return UnknownName("seat with a learner", name, learning);
}

}  // namespace
}  // namespace quarry::recording

namespace quarry {

absl::StatusOr<std::vector<v1::Transitions>> ReadRecording(absl::string_view bytes,
                                                           const v1::Session& session,
                                                           const std::string& seat,
                                                           const std::string& recorded_seat) {
  QUARRY_ASSIGN_OR_RETURN(const SeatSpec taught, recording::SeatToTeach(session, seat));
  const auto read = [&](const auto& table) -> absl::StatusOr<std::vector<v1::Transitions>> {
    QUARRY_RETURN_IF_ERROR(table.status());
    recording::Packer packer(*table);
    QUARRY_RETURN_IF_ERROR(packer.ChooseRows(recorded_seat.empty() ? taught.name : recorded_seat,
                                             /*must_match=*/!recorded_seat.empty()));
    const bool has_goal = !session.config().seats().at(taught.name).goal().text().empty();
    QUARRY_ASSIGN_OR_RETURN(const v1::Transitions all,
                            packer.Pack(taught, FromProto(session.spec()).info, has_goal));
    return recording::SplitIntoLessons(all);
  };
  if (!recording::StartsWithBrace(bytes)) {
    const absl::StatusOr<CsvTable> table = CsvTable::Read(bytes);
    // JSON of another layout is better explained by its own reader.
    if (table.ok() || !absl::StrContains(bytes.substr(0, 1000), "\":")) return read(table);
  }
  QUARRY_ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes));
  return read(JsonLinesTable::Read(text));
}

}  // namespace quarry
