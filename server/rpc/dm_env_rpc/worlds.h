#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "quarry/v1/session.pb.h"
#include "session/stored/caller.h"

namespace quarry::dm {

// What CreateWorld makes: the config of a session, which runs only while some agent is joined.
// Thread-safe.
class World {
 public:
  // An agent's place in the world. It names the session that the agents share.
  using Stay = std::shared_ptr<const std::string>;

  World(std::string name, std::string owner, v1::SessionConfig config)
      : name_(std::move(name)), owner_(std::move(owner)), config_(std::move(config)) {}

  const std::string& name() const { return name_; }
  const std::string& owner() const { return owner_; }
  const v1::SessionConfig& config() const { return config_; }

  // The first agent to enter an empty world gets a new session, since the last may be closing.
  Stay Enter();
  bool empty() const;

  // Its agent is to start afresh, which it learns from `resets`.
  void Reset(std::optional<uint64_t> seed);
  int64_t resets() const { return resets_; }
  std::optional<uint64_t> TakeSeed();

  void Destroy() { destroyed_ = true; }
  bool destroyed() const { return destroyed_; }

 private:
  const std::string name_;
  const std::string owner_;
  const v1::SessionConfig config_;
  std::atomic<int64_t> resets_ = 0;
  std::atomic<bool> destroyed_ = false;
  mutable std::mutex mutex_;
  std::weak_ptr<const std::string> session_;
  int64_t sessions_ = 0;
  std::optional<uint64_t> seed_;
};

// Every world of a server. Thread-safe.
class Worlds {
 public:
  // Clients seldom destroy their worlds, so past this many a user's oldest empty one is forgotten.
  static constexpr size_t kMostForEachUser = 10'000;
  static constexpr size_t kMostBytesForEachUser = size_t{16} << 20;

  absl::StatusOr<std::shared_ptr<World>> Add(const Caller& caller, v1::SessionConfig config);
  absl::StatusOr<std::shared_ptr<World>> Find(const Caller& caller, const std::string& name) const;
  void Destroy(World& world);

 private:
  struct Estate {
    // Names sort by age.
    std::map<std::string, std::shared_ptr<World>> worlds;
    size_t bytes = 0;
  };

  static void Forget(Estate& estate, World& world);

  mutable std::mutex mutex_;
  std::map<std::string, Estate> by_owner_;
  int64_t made_ = 0;
};

// A number that nobody can guess.
uint64_t SecretNumber();

}  // namespace quarry::dm
