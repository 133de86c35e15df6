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

absl::Status Ledger::Entry::Grow(const Usage& wanted) {
  const std::lock_guard lock(ledger_.mutex_);
  QUARRY_RETURN_IF_ERROR(ledger_.CheckLocked(owner_, wanted));
  for (Usage* sum : {&ledger_.total_, &ledger_.by_owner_[owner_.name], &held_}) *sum += wanted;
  return absl::OkStatus();
}

void Ledger::Entry::Set(const Usage& usage) {
  const std::lock_guard lock(ledger_.mutex_);
  for (Usage* sum : {&ledger_.total_, &ledger_.by_owner_[owner_.name]}) (*sum -= held_) += usage;
  held_ = usage;
}

Usage Ledger::total() const {
  const std::lock_guard lock(mutex_);
  return total_;
}

absl::Status Ledger::Check(const Caller& caller, const Usage& wanted) const {
  const std::lock_guard lock(mutex_);
  return CheckLocked(caller, wanted);
}

absl::Status Ledger::CheckLocked(const Caller& caller, const Usage& wanted) const {
  if (caller.role != Role::kAdmin) {
    QUARRY_RETURN_IF_ERROR(
        CheckQuota(quotas_.member, by_owner_[caller.name], wanted, "a member", "--member-"));
  }
  return CheckQuota(quotas_.server, total_, wanted, "this server", "--max-");
}

uint64_t Ledger::FreeMemory(const Caller& caller, uint64_t Usage::*kind) const {
  const std::lock_guard lock(mutex_);
  const uint64_t left = Left(quotas_.server.memory_bytes, total_.*kind);
  if (caller.role == Role::kAdmin) return left;
  return std::min(left, Left(quotas_.member.memory_bytes, by_owner_[caller.name].*kind));
}

}  // namespace quarry
