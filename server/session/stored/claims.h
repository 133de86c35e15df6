// What the session manager holds while it works outside its lock. For its own files only.
#pragma once

#include <mutex>
#include <string>

#include "session/stored/session_manager.h"

namespace quarry {

// Room within the quotas, given back when this is destroyed.
class SessionManager::Reservation {
 public:
  Reservation(SessionManager& manager, Caller caller)
      : manager_(manager), caller_(std::move(caller)) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

  ~Reservation() {
    const std::lock_guard lock(manager_.mutex_);
    manager_.reserved_[caller_.name] -= held_;
  }

  absl::Status Grow(const Usage& wanted) {
    const std::lock_guard lock(manager_.mutex_);
    QUARRY_RETURN_IF_ERROR(
        CheckQuotas(manager_.quotas_, caller_, manager_.UsageLocked(caller_), wanted));
    manager_.reserved_[caller_.name] += wanted;
    held_ += wanted;
    return absl::OkStatus();
  }

 private:
  SessionManager& manager_;
  const Caller caller_;
  Usage held_;
};

// The sole right to create or delete something of one name. Waits for any other holder.
class SessionManager::NameClaim {
 public:
  NameClaim(SessionManager& manager, std::string name) : manager_(manager), name_(std::move(name)) {
    std::unique_lock lock(manager_.mutex_);
    manager_.unclaimed_.wait(lock, [this] { return manager_.claimed_.insert(name_).second; });
  }
  NameClaim(const NameClaim&) = delete;
  NameClaim& operator=(const NameClaim&) = delete;

  ~NameClaim() {
    const std::lock_guard lock(manager_.mutex_);
    manager_.claimed_.erase(name_);
    manager_.unclaimed_.notify_all();
  }

 private:
  SessionManager& manager_;
  const std::string name_;
};

}  // namespace quarry
