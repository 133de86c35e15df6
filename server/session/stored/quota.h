// The limits on what a server holds, in all and for each member.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <mutex>
#include <string>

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

// What is in use on the whole server and by each owner, as running totals. Thread-safe.
class Ledger {
 public:
  // Something of one owner's, which counts until this is destroyed.
  class Entry {
   public:
    Entry(Ledger& ledger, Caller owner) : ledger_(ledger), owner_(std::move(owner)) {}
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() { Set({}); }

    // RESOURCE_EXHAUSTED, naming the limit and its flag, if `wanted` does not fit as well.
    absl::Status Grow(const Usage& wanted);
    // For what exists already, whether or not it fits.
    void Set(const Usage& usage);

   private:
    Ledger& ledger_;
    const Caller owner_;
    Usage held_;
  };

  explicit Ledger(const Quotas& quotas) : quotas_(quotas) {}

  const Quotas& quotas() const { return quotas_; }
  Usage total() const;
  // The error that Grow would give.
  absl::Status Check(const Caller& caller, const Usage& wanted) const;
  // `kind` is memory_bytes or transit_bytes.
  uint64_t FreeMemory(const Caller& caller, uint64_t Usage::*kind) const;

 private:
  absl::Status CheckLocked(const Caller& caller, const Usage& wanted) const;

  const Quotas quotas_;
  mutable std::mutex mutex_;
  Usage total_;
  mutable std::map<std::string, Usage> by_owner_;
};

}  // namespace quarry
