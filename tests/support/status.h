// Assertions on absl::Status and absl::StatusOr.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>

#include "core/status.h"

namespace quarry {

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }

template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Throws on an error, which GoogleTest reports as a failure with its message.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// EXPECT_THAT(ErrorOf(Parse("x")), HasSubstr("unknown")). Success gives "".
template <typename Result>
std::string ErrorOf(const Result& result) {
  return std::string(StatusOf(result).message());
}

}  // namespace quarry
