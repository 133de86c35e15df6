#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "session/live/live_session.h"
#include "session/stored/quota.h"
#include "session/stored/shelf.h"

namespace quarry {

// Totals over every session, for metrics.
struct StorageCounters {
  std::atomic<int64_t> saves{0};
  std::atomic<int64_t> saved_bytes{0};
  std::atomic<int64_t> save_microseconds{0};
  std::atomic<int64_t> save_failures{0};
  std::atomic<int64_t> damaged_checkpoints{0};
  // Whether the last attempt to save failed.
  std::atomic<bool> failing{false};

  void CountFailure() {
    ++save_failures;
    failing = true;
  }
};

// Waits for the reply that `start` is given. For the work queue's threads only.
template <typename Result, typename Start>
Result AwaitReply(const Start& start) {
  auto promise = std::make_shared<std::promise<Result>>();
  std::future<Result> future = promise->get_future();
  start([promise](Result result) { promise->set_value(std::move(result)); });
  return future.get();
}

// A session and its shelf, kept in step. Thread-safe. The const methods never block.
class KeptSession {
 public:
  static constexpr int kCrashesTolerated = 2;

  // A session that is never stored.
  KeptSession(std::string owner, std::shared_ptr<LiveSession> live);

  // Stores the session in `folder`, whose name it takes, and then starts it.
  static absl::StatusOr<std::shared_ptr<KeptSession>> Create(FileSystem& files, const Path& folder,
                                                             const v1::Manifest& manifest,
                                                             std::unique_ptr<Training> training,
                                                             bool paused, Hosting& hosting,
                                                             StorageCounters& counters);
  // Goes on from the newest sound checkpoint, moving damaged ones to `damaged_folder`. A session
  // that cannot go on is kept as failed.
  static std::shared_ptr<KeptSession> Revive(std::string name, std::unique_ptr<Shelf> shelf,
                                             const Path& damaged_folder, const SizeLimits& limits,
                                             Hosting& hosting, StorageCounters& counters);

  const std::string& name() const { return name_; }
  const std::string& owner() const { return owner_; }
  const std::string& request_id() const { return request_id_; }
  // Null for a session that came back as failed.
  const std::shared_ptr<LiveSession>& live() const { return live_; }
  absl::StatusOr<std::shared_ptr<LiveSession>> RequireLive() const;
  // Null for a session that is never stored.
  const Shelf* shelf() const { return shelf_.get(); }
  v1::Session Describe() const { return live_ ? live_->Describe() : remains_; }
  v1::Progress progress() const { return live_ ? live_->progress() : remains_.progress(); }

  // From now until it is deleted, the ledger has what it holds. Recount when its memory changes.
  void CountIn(Ledger& ledger);
  void Recount();

  absl::StatusOr<LiveSession::Saved> Capture();
  // Autosaves, if anything has changed. Failures are logged and counted, too.
  absl::Status Store();
  // True if the caller should see to it that StoreQueued is called: nobody else has yet.
  bool ClaimQueuedStore();
  void StoreQueued();
  // For a clean stop: ends its streams, and stores it.
  absl::Status Retire();

  // An empty id is made up. `admit` may refuse the file, given its size.
  absl::StatusOr<ShelvedCheckpoint> SaveAs(const std::string& id,
                                           const std::function<absl::Status(uint64_t)>& admit);
  absl::StatusOr<std::unique_ptr<ReadableFile>> OpenCheckpoint(const std::string& id);
  absl::Status DeleteCheckpoint(const std::string& id);
  // Sets `gone` unless nothing has changed. It can be gone, but not yet durably, after an error.
  absl::Status Delete(bool& gone);

 private:
  KeptSession(std::string name, std::unique_ptr<Shelf> shelf, StorageCounters& counters);

  absl::StatusOr<Snapshot> LoadNewest(const Path& damaged_folder);
  absl::Status Start(const Snapshot& snapshot, const SizeLimits& limits, Hosting& hosting);
  absl::Status StoreChanges();
  absl::Status StoreBest(const std::shared_ptr<const Snapshot>& best);
  absl::Status StoreFailure(const v1::Progress& progress);
  absl::StatusOr<ShelvedCheckpoint> Write(absl::string_view id, const EncodedCheckpoint& encoded,
                                          bool numbered);
  absl::Status NoteFailure(absl::Status status);
  absl::StatusOr<ShelvedCheckpoint> FindCheckpoint(const std::string& id) const;

  const std::string name_;
  const std::string owner_;
  const std::string request_id_;
  const std::unique_ptr<Shelf> shelf_;
  StorageCounters* const counters_ = nullptr;
  std::shared_ptr<LiveSession> live_;
  v1::Session remains_;
  std::atomic<uint64_t> stored_version_{0};
  std::atomic<bool> store_queued_{false};
  // Held while the shelf changes.
  std::mutex disk_mutex_;
  std::weak_ptr<const Snapshot> stored_best_;
  std::mutex entry_mutex_;
  std::optional<Ledger::Entry> entry_;
};

}  // namespace quarry
