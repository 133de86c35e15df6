#include "session/stored/quota.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"

namespace quarry {
namespace {

struct Resource {
  uint64_t Usage::*used;
  uint64_t Quota::*limit;
  const char* words;
  // The end of the names of its flags.
  const char* flag;
  bool in_bytes;
};

constexpr std::array<Resource, 5> kResources = {{
    {&Usage::sessions, &Quota::sessions, "sessions", "sessions", false},
    {&Usage::uploads, &Quota::sessions, "uploads", "sessions", false},
    {&Usage::memory_bytes, &Quota::memory_bytes, "of memory for sessions", "memory", true},
    {&Usage::disk_bytes, &Quota::disk_bytes, "of checkpoints", "disk", true},
    {&Usage::transit_bytes, &Quota::memory_bytes, "of sessions being read or evaluated", "memory",
     true},
}};

uint64_t Left(uint64_t limit, uint64_t used) { return limit - std::min(limit, used); }

absl::Status CheckQuota(const Quota& quota, const Usage& used, const Usage& wanted,
                        absl::string_view whose, absl::string_view flag_start) {
  for (const Resource& resource : kResources) {
    if (wanted.*resource.used <= Left(quota.*resource.limit, used.*resource.used)) continue;
    const auto amount = [&](uint64_t value) {
      return resource.in_bytes ? absl::StrFormat("%.1f MiB", static_cast<double>(value) / kMebibyte)
                               : absl::StrCat(value);
    };
    return absl::ResourceExhaustedError(
        absl::StrCat(whose, " may have ", amount(quota.*resource.limit), " ", resource.words, " (",
                     flag_start, resource.flag, ") and has ", amount(used.*resource.used),
                     ", so there is no room for ", amount(wanted.*resource.used), " more"));
  }
  return absl::OkStatus();
}

}  // namespace

Usage& Usage::operator+=(const Usage& other) {
  for (const Resource& resource : kResources) this->*resource.used += other.*resource.used;
  return *this;
}

Usage& Usage::operator-=(const Usage& other) {
  for (const Resource& resource : kResources) this->*resource.used -= other.*resource.used;
  return *this;
}

absl::Status CheckQuotas(const Quotas& quotas, const Caller& caller, const Shares& used,
                         const Usage& wanted) {
  if (caller.role != Role::kAdmin) {
    QUARRY_RETURN_IF_ERROR(CheckQuota(quotas.member, used.caller, wanted, "a member", "--member-"));
  }
  return CheckQuota(quotas.server, used.server, wanted, "this server", "--max-");
}

uint64_t FreeMemory(const Quotas& quotas, const Caller& caller, const Shares& used,
                    uint64_t Usage::*kind) {
  const uint64_t left = Left(quotas.server.memory_bytes, used.server.*kind);
  if (caller.role == Role::kAdmin) return left;
  return std::min(left, Left(quotas.member.memory_bytes, used.caller.*kind));
}

}  // namespace quarry
