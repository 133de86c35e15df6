// The limits on what a server holds, in all and for each member.
#pragma once

#include <cstdint>
#include <limits>

#include "session/stored/caller.h"

namespace quarry {

inline constexpr uint64_t kMebibyte = 1 << 20;

struct Usage {
  uint64_t sessions = 0;
  uint64_t uploads = 0;
  // The most that the sessions may come to hold, not what they hold now.
  uint64_t memory_bytes = 0;
  uint64_t disk_bytes = 0;
  // Copies of sessions that are held in memory while they are downloaded, read or evaluated.
  uint64_t transit_bytes = 0;

  Usage& operator+=(const Usage& other);
  Usage& operator-=(const Usage& other);
};

struct Quota {
  uint64_t sessions = std::numeric_limits<uint64_t>::max();
  uint64_t memory_bytes = std::numeric_limits<uint64_t>::max();
  uint64_t disk_bytes = std::numeric_limits<uint64_t>::max();
};

struct Quotas {
  Quota server;
  Quota member;
};

// What is in use on the whole server, and by one caller.
struct Shares {
  Usage server;
  Usage caller;
};

// RESOURCE_EXHAUSTED, naming the limit and its flag, if `wanted` does not fit.
absl::Status CheckQuotas(const Quotas& quotas, const Caller& caller, const Shares& used,
                         const Usage& wanted);

// `kind` is memory_bytes or transit_bytes.
uint64_t FreeMemory(const Quotas& quotas, const Caller& caller, const Shares& used,
                    uint64_t Usage::*kind);

}  // namespace quarry
