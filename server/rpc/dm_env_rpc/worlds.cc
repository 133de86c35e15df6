#include "rpc/dm_env_rpc/worlds.h"

#include <algorithm>
#include <random>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/random.h"

namespace quarry::dm {

uint64_t SecretNumber() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

std::shared_ptr<Round> World::Enter() {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Round> round = round_.lock();
  if (!round) round_ = round = std::make_shared<Round>(absl::StrCat(name_, "-", ++rounds_), seed_);
  return round;
}

bool World::empty() const {
  const std::lock_guard lock(mutex_);
  return round_.expired();
}

std::shared_ptr<Round> World::Reset(std::optional<uint64_t> seed) {
  const std::lock_guard lock(mutex_);
  seed_ = seed.value_or(Random::Stream(seed_, "reset").Next());
  return std::exchange(round_, {}).lock();
}

absl::StatusOr<std::shared_ptr<World>> Worlds::Add(const Caller& caller, v1::SessionConfig config) {
  const size_t bytes = config.ByteSizeLong();
  if (bytes > kMostBytesForEachUser / 16) {
    return InvalidArgument("the settings take ", bytes, " bytes; the limit is ",
                           kMostBytesForEachUser / 16);
  }
  const uint64_t secret = SecretNumber();
  const std::lock_guard lock(mutex_);
  Estate& estate = by_owner_[caller.name];
  while (estate.worlds.size() >= kMostForEachUser || estate.bytes + bytes > kMostBytesForEachUser) {
    const auto oldest = std::ranges::find_if(
        estate.worlds, [](const auto& entry) { return entry.second->empty(); });
    if (oldest == estate.worlds.end()) {
      return absl::ResourceExhaustedError(
          absl::StrCat("you have ", estate.worlds.size(), " worlds in use; destroy some"));
    }
    Forget(estate, *std::shared_ptr(oldest->second));
  }
  const std::string name = absl::StrFormat("world-%09d-%016x", ++made_, secret);
  estate.bytes += bytes;
  return estate.worlds[name] = std::make_shared<World>(name, caller.name, std::move(config));
}

absl::StatusOr<std::shared_ptr<World>> Worlds::Find(const Caller& caller,
                                                    const std::string& name) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [owner, estate] : by_owner_) {
    if (const auto found = estate.worlds.find(name); found != estate.worlds.end()) {
      QUARRY_RETURN_IF_ERROR(caller.Require(Right::kMember, owner, name));
      return found->second;
    }
  }
  return absl::NotFoundError(absl::StrCat("there is no world named ", Quoted(name)));
}

void Worlds::Destroy(World& world) {
  const std::lock_guard lock(mutex_);
  Forget(by_owner_[world.owner()], world);
}

void Worlds::Forget(Estate& estate, World& world) {
  world.Destroy();
  if (estate.worlds.erase(world.name()) > 0) estate.bytes -= world.config().ByteSizeLong();
}

}  // namespace quarry::dm
