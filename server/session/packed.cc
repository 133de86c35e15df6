#include "session/packed.h"

#include <algorithm>
#include <cstring>

namespace quarry {
namespace {

template <typename T>
absl::Status CopyExactly(absl::string_view what, absl::string_view packed, Table<T>& rows) {
  const size_t expected = rows.all().size_bytes();
  if (packed.size() != expected) {
    return InvalidArgument(what, " has ", packed.size(), " bytes; expected ", expected, ": ",
                           rows.copies(), " x ", rows.width(),
                           sizeof(T) == 1 ? " bytes" : " float32 values");
  }
  if (expected > 0) std::memcpy(rows.data(), packed.data(), expected);
  return absl::OkStatus();
}

template <typename T>
absl::Status CopyOrFill(absl::string_view what, absl::string_view packed, Table<T>& rows, T fill) {
  if (!packed.empty()) return CopyExactly(what, packed, rows);
  std::ranges::fill(rows.all(), fill);
  return absl::OkStatus();
}

uint8_t LargestByte(absl::string_view packed) {
  uint8_t largest = 0;
  for (const char byte : packed) largest = std::max(largest, static_cast<uint8_t>(byte));
  return largest;
}

bool FitsInAByte(const Dimension& dimension) {
  return dimension.whole && dimension.low >= 0 && dimension.high <= 255;
}

}  // namespace

absl::Status UnpackNumbers(absl::string_view what, const Space& space, absl::string_view packed,
                           Table<float>& rows) {
  QUARRY_RETURN_IF_ERROR(CopyExactly(what, packed, rows));
  return CheckFinite(what, space, rows.all());
}

absl::Status UnpackRewards(absl::string_view packed, Column<float>& rewards) {
  // A sum of larger ones would overflow float32, and the learner could then not be saved.
  static const Space kReward{{.name = "reward", .low = -1e30F, .high = 1e30F}};
  QUARRY_RETURN_IF_ERROR(UnpackNumbers("reward", kReward, packed, rewards));
  return CheckInside("reward", kReward, rewards.all());
}

absl::Status UnpackActions(absl::string_view what, const Space& space, absl::string_view packed,
                           Table<float>& actions) {
  if (packed.size() == actions.all().size() && std::ranges::all_of(space, FitsInAByte)) {
    std::copy_n(reinterpret_cast<const uint8_t*>(packed.data()), packed.size(), actions.data());
    // The usual case, a Discrete space, is checked on the bytes at a fraction of the cost.
    if (space.size() == 1 && space[0].low == 0 && LargestByte(packed) <= space[0].high) {
      return absl::OkStatus();
    }
  } else {
    QUARRY_RETURN_IF_ERROR(CopyExactly(what, packed, actions));
  }
  return CheckInside(what, space, actions.all());
}

absl::Status UnpackFlags(absl::string_view what, absl::string_view packed, Column<uint8_t>& flags) {
  if (const int largest = LargestByte(packed); largest > 1) {
    return InvalidArgument(what, " holds the byte ", largest, "; a flag is 0 or 1");
  }
  return CopyOrFill<uint8_t>(what, packed, flags, 0);
}

absl::Status UnpackVerdicts(absl::string_view packed, Column<Verdict>& verdicts) {
  if (const int largest = LargestByte(packed); largest > static_cast<int>(Verdict::kFailure)) {
    return InvalidArgument("verdicts holds the byte ", largest,
                           "; choose 0 (unknown), 1 (success) or 2 (failure)");
  }
  return CopyOrFill("verdicts", packed, verdicts, Verdict::kUnknown);
}

absl::Status UnpackMasks(absl::string_view packed, Table<uint8_t>& masks) {
  if (masks.width() == 0 && !packed.empty()) {
    return InvalidArgument("an action mask was sent, but the seat was not declared as masked");
  }
  return CopyOrFill<uint8_t>("action mask", packed, masks, 1);
}

absl::Status UnpackView(const v1::View& view, const EnvironmentSpec& spec, Frame& frame) {
  QUARRY_RETURN_IF_ERROR(UnpackNumbers("observation", spec.seats[0].observation,
                                       view.observations(), frame.seats[0].observation));
  QUARRY_RETURN_IF_ERROR(UnpackMasks(view.masks(), frame.seats[0].mask));
  return UnpackNumbers("info", spec.info, view.info(), frame.info);
}

absl::Status CheckMaskAllowsSomething(const Table<uint8_t>& masks, int copy) {
  if (masks.width() > 0 && std::ranges::count(masks[copy], 0) == masks.width()) {
    return InvalidArgument("the action mask of copy ", copy, " allows no action");
  }
  return absl::OkStatus();
}

void PackView(const Frame& frame, int seat, v1::View& view) {
  view.Clear();
  AppendBytes(frame.seats[seat].observation.all(), *view.mutable_observations());
  AppendBytes(frame.seats[seat].mask.all(), *view.mutable_masks());
  AppendBytes(frame.info.all(), *view.mutable_info());
}

}  // namespace quarry
