// Early returns for absl::Status, and the wording of errors that many callers share.
#pragma once

#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

#define QUARRY_RETURN_IF_ERROR(expression)                                                    \
  do {                                                                                        \
    if (absl::Status quarry_status = (expression); !quarry_status.ok()) return quarry_status; \
  } while (false)

#define QUARRY_PASTE_INNER(a, b) a##b
#define QUARRY_PASTE(a, b) QUARRY_PASTE_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define QUARRY_ASSIGN_OR_RETURN(target, expression)           \
  auto QUARRY_PASTE(quarry_result_, __LINE__) = (expression); \
  if (!QUARRY_PASTE(quarry_result_, __LINE__).ok())           \
    return QUARRY_PASTE(quarry_result_, __LINE__).status();   \
  target = *std::move(QUARRY_PASTE(quarry_result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace quarry {

template <typename... Pieces>
absl::Status InvalidArgument(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

template <typename... Pieces>
absl::Status FailedPrecondition(const Pieces&... pieces) {
  return absl::FailedPreconditionError(absl::StrCat(pieces...));
}

// The same status with "context: " in front. OK stays OK.
absl::Status WithContext(const absl::Status& status, absl::string_view context);

// A user's text in quotes, escaped and cut short, so that it is safe in a message or a log.
std::string Quoted(absl::string_view text);

// The choice that `typed` is most likely a slip for, or "" if none is close.
std::string ClosestName(absl::string_view typed, std::span<const std::string> choices);

// `unknown learner "cmak"; did you mean "cmac"? Choose from: cmac, ...`
absl::Status UnknownName(absl::string_view kind, absl::string_view typed,
                         std::span<const std::string> choices);

}  // namespace quarry
