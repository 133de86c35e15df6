#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "session/live/live_session.h"
#include "session/stored/caller.h"
#include "session/stored/kept_session.h"
#include "session/stored/quota.h"
#include "session/stored/work_queue.h"

namespace quarry {

struct NewSession {
  // Made up if empty.
  std::string name;
  // Either a config, or the name of a checkpoint and perhaps the seat whose learner alone to keep.
  const v1::SessionConfig* config = nullptr;
  std::string checkpoint;
  std::string learner_of_seat;
  // Unset keeps a checkpoint's.
  std::optional<v1::Target> target;
  bool paused = false;
  std::string request_id;
};

struct NamedCheckpoint {
  // "sessions/SESSION/checkpoints/ID" or "uploads/ID".
  std::string name;
  ShelvedCheckpoint file;
};

template <typename Item>
struct Page {
  std::vector<Item> items;
  // Empty on the last page.
  std::string next_token;
};

// A checkpoint on its way in. Dropping it before Finish keeps nothing. Every call blocks, as does
// dropping it.
class Upload {
 public:
  virtual ~Upload() = default;
  virtual absl::Status Append(absl::string_view chunk) = 0;
  virtual absl::StatusOr<NamedCheckpoint> Finish() = 0;
};

// Every session and checkpoint of one server: who owns it, whether there is room for it, and
// keeping it on disk. Thread-safe.
class SessionManager {
 public:
  struct Census {
    std::map<v1::Progress::State, int> sessions;
    Usage usage;
  };

  // Locks the data folder and brings its sessions back. Takes over the callbacks of `hosting`. The
  // scheduler must run until Stop has returned, and be stopped before the manager is destroyed.
  static absl::StatusOr<std::unique_ptr<SessionManager>> Open(FileSystem& files, const Path& root,
                                                              const Quotas& quotas,
                                                              Hosting& hosting, WorkQueue& work);

  // --- These never block ---

  absl::StatusOr<std::shared_ptr<LiveSession>> Find(const Caller& caller, Right right,
                                                    absl::string_view name) const;
  // Also finds a session that came back as failed.
  absl::StatusOr<std::shared_ptr<KeptSession>> FindKept(const Caller& caller, Right right,
                                                        absl::string_view name) const;
  // Touches no disk, but allocates the session, so call it off gRPC's threads for a large batch.
  // An empty name is made up.
  absl::StatusOr<std::shared_ptr<LiveSession>> FindOrCreateTransient(
      const Caller& caller, const std::string& name, const v1::SessionConfig& config);
  // What Hosting::on_deserted does: deletes a transient session, and has a stored one saved.
  void Desert(LiveSession& session);

  Page<std::shared_ptr<KeptSession>> List(const Caller& caller, const std::string& token,
                                          size_t most) const;
  // Of one session, or of everything that is the caller's if `session` is empty.
  absl::StatusOr<Page<NamedCheckpoint>> ListCheckpoints(const Caller& caller,
                                                        const std::string& session,
                                                        const std::string& token,
                                                        size_t most) const;
  // Has every session that changed saved, in the background.
  void Autosave();
  // The same, and then says whether all of them are on disk.
  void SaveAll(std::function<void(bool saved)> done);

  // Counts what a long call holds against the caller's quota, until the result is dropped.
  absl::StatusOr<std::shared_ptr<void>> Borrow(const Caller& caller, const Usage& wanted);
  // For a session that a call makes only to read or evaluate it.
  SizeLimits RoomToRead(const Caller& caller) const;
  // For one that is to run.
  absl::StatusOr<SizeLimits> RoomForSession(const Caller& caller) const;
  // UNAVAILABLE once Stop has begun.
  absl::Status CheckServing() const;

  Census TakeCensus() const;
  const Quotas& quotas() const { return ledger_.quotas(); }
  const StorageCounters& counters() const { return counters_; }

  // --- These block until the change is durable: call them from the work queue ---

  absl::StatusOr<v1::Session> Create(const Caller& caller, const NewSession& request);
  absl::StatusOr<v1::Session> Pause(const Caller& caller, const std::string& name);
  // The session runs even if that cannot be stored.
  absl::StatusOr<v1::Session> Resume(const Caller& caller, const std::string& name,
                                     const std::optional<v1::Target>& target);
  absl::Status Delete(const Caller& caller, const std::string& name);

  absl::StatusOr<NamedCheckpoint> SaveCheckpoint(const Caller& caller, const std::string& session,
                                                 const std::string& id);
  absl::Status DeleteCheckpoint(const Caller& caller, const std::string& name);
  // Both take the name of a checkpoint, or "sessions/SESSION" for that session as it stands.
  absl::StatusOr<std::shared_ptr<const Snapshot>> Load(const Caller& caller,
                                                       const std::string& name);
  absl::StatusOr<std::unique_ptr<ReadableFile>> Download(const Caller& caller,
                                                         const std::string& name);
  // An empty id is made up.
  absl::StatusOr<std::unique_ptr<Upload>> BeginUpload(const Caller& caller, const std::string& id);

  // Ends every stream and saves every session; false if some could not be saved. Not for the work
  // queue's threads.
  bool Stop();

 private:
  class NameClaim;
  class ShelvedUpload;
  struct CheckpointName;
  struct KeptUpload {
    std::string owner;
    std::shared_ptr<Shelf> shelf;
    std::unique_ptr<Ledger::Entry> entry;
  };

  SessionManager(FileSystem& files, Path root, const Quotas& quotas, Hosting& hosting,
                 WorkQueue& work);

  SizeLimits LastingLimits(const Caller& owner);
  absl::Status ExplainRoom(const absl::Status& refusal, const SizeLimits& room) const;
  absl::StatusOr<std::unique_ptr<Training>> Build(const Caller& caller, const NewSession& request);
  absl::StatusOr<std::shared_ptr<KeptSession>> FindEarlierTry(const Caller& caller,
                                                              const NewSession& request) const;
  void Add(const std::shared_ptr<KeptSession>& kept);
  void AddUpload(const std::string& id, std::shared_ptr<Shelf> shelf);
  absl::Status Remove(const std::shared_ptr<KeptSession>& kept);
  std::shared_ptr<KeptSession> KeeperOf(const LiveSession& session) const;
  std::vector<std::shared_ptr<KeptSession>> AllSessions() const;
  void QueueStore(const std::shared_ptr<KeptSession>& kept);
  absl::StatusOr<std::shared_ptr<Shelf>> FindUpload(const Caller& caller,
                                                    const std::string& id) const;
  absl::StatusOr<std::unique_ptr<ReadableFile>> OpenStored(const Caller& caller,
                                                           const CheckpointName& name);

  FileSystem& files_;
  const Path root_;
  Ledger ledger_;
  Hosting& hosting_;
  WorkQueue& work_;
  std::unique_ptr<FileLock> lock_;
  StorageCounters counters_;

  // Never held while anything blocks.
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<KeptSession>, std::less<>> sessions_;
  std::map<std::string, KeptUpload, std::less<>> uploads_;
  // The names of sessions, by their owner and the id of the request that made them.
  std::map<std::pair<std::string, std::string>, std::string> by_request_;
  // Names that are being created or deleted.
  std::set<std::string> claimed_;
  std::condition_variable unclaimed_;
  std::atomic<bool> stopping_ = false;
};

}  // namespace quarry
