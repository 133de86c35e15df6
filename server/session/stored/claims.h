// What the session manager holds while it works outside its lock. For its own files only.
#pragma once

#include <mutex>
#include <string>

#include "session/stored/session_manager.h"

namespace quarry {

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
