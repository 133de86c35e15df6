// From a config as a user wrote it to the parts of a session, with everything checked first.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/environment.h"
#include "core/learner.h"
#include "core/reward_stage.h"
#include "quarry/v1/session.pb.h"

namespace quarry {

inline constexpr char kRemotePlayer[] = "remote";
inline constexpr char kRandomPlayer[] = "random";
inline constexpr int kMaxCopies = 65536;

struct SizeLimits {
  // A session that might need more is refused before anything is allocated.
  size_t memory_bytes = size_t{4} << 30;
  // If set, asked before a session on the client's environment takes on more copies.
  std::function<absl::Status(size_t more_bytes)> admit_growth;
};

struct Blueprint {
  // With every default filled in, and an entry in `seats` for every seat.
  v1::SessionConfig config;
  EnvironmentSpec spec;
  size_t memory_estimate = 0;
  SizeLimits limits;
};

// A seat with neither a learner nor a policy is remote.
struct SeatParts {
  std::unique_ptr<Learner> learner;
  std::shared_ptr<const Policy> policy;
  std::unique_ptr<RewardStage> goal;
};

struct SessionParts {
  Blueprint blueprint;
  // Null for the client's own environment.
  std::unique_ptr<Environment> environment;
  std::vector<SeatParts> seats;
};

absl::StatusOr<SessionParts> BuildParts(const v1::SessionConfig& config, const SizeLimits& limits);

// The same blueprint for another number of copies of the client's environment.
absl::StatusOr<Blueprint> WithCopies(Blueprint blueprint, int copies);

// The stage for a seat's goal over records of `spec`, or null if the player has no goal.
absl::StatusOr<std::unique_ptr<RewardStage>> BuildGoal(const v1::Player& player,
                                                       const EnvironmentSpec& spec, int seat,
                                                       int copies);

}  // namespace quarry
