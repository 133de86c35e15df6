#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "quarry/v1/session.pb.h"
#include "session/stored/caller.h"

namespace quarry::dm {

// One session of a world, which its agents hold until they leave or learn that it is over.
class Round {
 public:
  Round(std::string session, uint64_t seed) : session_(std::move(session)), seed_(seed) {}
  Round(const Round&) = delete;
  ~Round() {
    if (when_left_) when_left_();
  }

  const std::string& session() const { return session_; }
  uint64_t seed() const { return seed_; }
  bool over() const { return over_; }

  // Only for whoever got it from World::Reset. The last to let go of it calls `when_left`.
  void End(std::function<void()> when_left) {
    when_left_ = std::move(when_left);
    over_ = true;
  }

 private:
  const std::string session_;
  const uint64_t seed_;
  std::atomic<bool> over_ = false;
  std::function<void()> when_left_;
};

// What CreateWorld makes: the config of a session, which runs only while some agent is joined.
// Thread-safe.
class World {
 public:
  World(std::string name, std::string owner, v1::SessionConfig config)
      : name_(std::move(name)),
        owner_(std::move(owner)),
        config_(std::move(config)),
        seed_(config_.seed()) {}

  const std::string& name() const { return name_; }
  const std::string& owner() const { return owner_; }
  const v1::SessionConfig& config() const { return config_; }

  // The first agent to enter an empty world gets a new session, since the last may be closing.
  std::shared_ptr<Round> Enter();
  bool empty() const;
  // Has those who enter from now on start afresh. Returns the round in progress, if there is one.
  std::shared_ptr<Round> Reset(std::optional<uint64_t> seed);

  void Destroy() { destroyed_ = true; }
  bool destroyed() const { return destroyed_; }

 private:
  const std::string name_;
  const std::string owner_;
  const v1::SessionConfig config_;
  std::atomic<bool> destroyed_ = false;
  mutable std::mutex mutex_;
  std::weak_ptr<Round> round_;
  int64_t rounds_ = 0;
  uint64_t seed_;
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
