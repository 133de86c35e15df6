// Arrays as they cross the wire: packed bytes, row after row.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/transition.h"
#include "quarry/v1/play.pb.h"

namespace quarry {

template <typename T>
absl::string_view AsBytes(std::span<T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <typename T>
void AppendBytes(std::span<T> values, std::string& packed) {
  packed.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

// Each of these refuses an array of the wrong size or with a bad value, naming it as `what`, and
// may then have overwritten part of its destination.

// Finite numbers, which may lie outside the space's bounds.
absl::Status UnpackNumbers(absl::string_view what, const Space& space, absl::string_view packed,
                           Table<float>& rows);
absl::Status UnpackRewards(absl::string_view packed, Column<float>& rewards);
// Inside the space, as float32 or, where they fit, as bytes.
absl::Status UnpackActions(absl::string_view what, const Space& space, absl::string_view packed,
                           Table<float>& actions);
// Empty means none is set.
absl::Status UnpackFlags(absl::string_view what, absl::string_view packed, Column<uint8_t>& flags);
absl::Status UnpackVerdicts(absl::string_view packed, Column<Verdict>& verdicts);
// Empty allows every action.
absl::Status UnpackMasks(absl::string_view packed, Table<uint8_t>& masks);
// Into the first seat of `frame`.
absl::Status UnpackView(const v1::View& view, const EnvironmentSpec& spec, Frame& frame);

// Refuses a copy whose mask leaves nothing to choose.
absl::Status CheckMaskAllowsSomething(const Table<uint8_t>& masks, int copy);

void PackView(const Frame& frame, int seat, v1::View& view);

}  // namespace quarry
