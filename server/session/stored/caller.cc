#include "session/stored/caller.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace quarry {
namespace {

constexpr std::array kRoleNames = {"nobody", "watch", "seat", "member", "admin"};
constexpr size_t kLongestName = 63;

template <typename... Pieces>
absl::Status Denied(const Pieces&... pieces) {
  return absl::PermissionDeniedError(absl::StrCat(pieces...));
}

}  // namespace

absl::Status Caller::Require(Right right) const {
  if (role == Role::kNobody) {
    return absl::UnauthenticatedError(
        "this server needs a valid token; its operator makes a credentials file with `quarryd "
        "credentials`");
  }
  const auto weakest = static_cast<Role>(right);
  if (role >= weakest) return absl::OkStatus();
  return Denied("this needs the role ", RoleName(weakest), " or a stronger one, and ", Quoted(name),
                " has the role ", RoleName(role));
}

absl::Status Caller::Require(Right right, absl::string_view owner,
                             absl::string_view session_name) const {
  QUARRY_RETURN_IF_ERROR(Require(right));
  if (Reaches(owner, session_name)) return absl::OkStatus();
  if (role == Role::kSeat)
    return Denied("this token is for the session ", Quoted(session), " only");
  return Denied("that belongs to someone else, and a member may use only their own");
}

bool Caller::Reaches(absl::string_view owner, absl::string_view session_name) const {
  if (role == Role::kMember) return owner == name;
  if (role == Role::kSeat) return session_name == session;
  return role != Role::kNobody;
}

absl::Status Caller::RequireSeat(absl::string_view seat_name) const {
  if (role != Role::kSeat || seat_name == seat) return absl::OkStatus();
  return Denied("this token is for the seat ", Quoted(seat), ", not ", Quoted(seat_name));
}

const char* RoleName(Role role) { return kRoleNames[static_cast<size_t>(role)]; }

absl::StatusOr<Role> ParseRole(absl::string_view name) {
  const std::vector<std::string> choices(kRoleNames.begin() + 1, kRoleNames.end());
  for (size_t index = 0; index < choices.size(); ++index) {
    if (absl::EqualsIgnoreCase(name, choices[index])) return static_cast<Role>(index + 1);
  }
  return UnknownName("role", name, choices);
}

absl::Status CheckName(absl::string_view kind, absl::string_view name) {
  const auto plain = [](char letter) {
    return absl::ascii_islower(letter) || absl::ascii_isdigit(letter) || letter == '-' ||
           letter == '_';
  };
  if (!name.empty() && name.size() <= kLongestName && std::ranges::all_of(name, plain)) {
    return absl::OkStatus();
  }
  return InvalidArgument("the ", kind, " name ", Quoted(name), " is not allowed; use 1 to ",
                         kLongestName, R"( lower-case letters, digits, "-" and "_")");
}

}  // namespace quarry
