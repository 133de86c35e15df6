// Who is asking, and what they may do.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/status.h"

namespace quarry {

// From the weakest to the strongest.
enum class Role : uint8_t { kNobody, kWatch, kSeat, kMember, kAdmin };

// What a call needs. Each is named after the weakest role that has it.
enum class Right : uint8_t {
  // Lists, descriptions, pictures, metrics and sampled streams: nothing that can slow a session.
  kWatch = static_cast<uint8_t>(Role::kWatch),
  // Playing a seat.
  kSeat,
  // Creating things, and everything else about what one has created.
  kMember,
};

// On a server without authentication, everyone is an administrator with no name.
struct Caller {
  std::string name;
  Role role = Role::kAdmin;
  // For Role::kSeat: the one seat of the one session.
  std::string session;
  std::string seat;

  // Whether the role has the right at all.
  absl::Status Require(Right right) const;
  // Whether it has the right on a session or an upload. Only sessions have a name here.
  absl::Status Require(Right right, absl::string_view owner, absl::string_view session_name) const;
  // Whether that session or upload is among those that the role concerns.
  bool Reaches(absl::string_view owner, absl::string_view session_name) const;
  // For each seat that is taken, in a session on which the caller has Right::kSeat.
  absl::Status RequireSeat(absl::string_view seat_name) const;
};

// Says whose a token is: Role::kNobody if it is no one's.
using TokenReader = std::function<Caller(const std::string& token)>;

const char* RoleName(Role role);
absl::StatusOr<Role> ParseRole(absl::string_view name);

// Names of sessions, checkpoints and users become file names, so they are kept plain: 1 to 63
// lower-case letters, digits, "-" and "_".
absl::Status CheckName(absl::string_view kind, absl::string_view name);

}  // namespace quarry
