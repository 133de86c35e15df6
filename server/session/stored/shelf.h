#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "quarry/v1/storage.pb.h"
#include "session/stored/checkpoint_file.h"
#include "store/atomic_file.h"

namespace quarry {

inline constexpr char kLatestId[] = "latest";
inline constexpr char kBestId[] = "best";
inline constexpr char kAutosavePrefix[] = "auto-";

struct ShelvedCheckpoint {
  // Counts up within a shelf, so that order does not rest on the clock.
  int64_t sequence = 0;
  std::string id;
  uint64_t size = 0;
  // Empty if the file is damaged.
  v1::CheckpointSummary summary;

  bool is_autosave() const;
};

// The folder of one session or upload: a manifest and checkpoints. Each change is durable when it
// returns. Changes must come one at a time; the const methods may be called alongside them.
class Shelf {
 public:
  static constexpr int kAutosavesKept = 3;

  // A shelf under a temporary name. It takes its place, with what was added, only at Publish, and
  // is removed if it is destroyed before.
  static absl::StatusOr<std::unique_ptr<Shelf>> Draft(FileSystem& files, const Path& folder,
                                                      const v1::Manifest& manifest);
  // Changes nothing on disk. UNIMPLEMENTED if any file is in a newer format.
  static absl::StatusOr<std::unique_ptr<Shelf>> Open(FileSystem& files, const Path& folder);

  Shelf(const Shelf&) = delete;
  Shelf& operator=(const Shelf&) = delete;
  ~Shelf();

  absl::Status Publish();
  // Takes the folder away. If gone() is still false after an error, nothing has changed.
  absl::Status Destroy();
  bool gone() const { return gone_; }
  // Removes what a crash left half written.
  void Tidy();

  const v1::Manifest& manifest() const { return manifest_; }
  absl::Status SetManifest(const v1::Manifest& manifest);
  // How many crashes were blamed on the session since the server last stopped cleanly.
  int crashes() const { return crashes_; }
  void ForgetCrashes();

  // Oldest first.
  std::vector<ShelvedCheckpoint> checkpoints() const;
  // By id, or kLatestId.
  std::optional<ShelvedCheckpoint> Find(absl::string_view id) const;
  uint64_t bytes() const;
  absl::StatusOr<std::unique_ptr<ReadableFile>> Read(const ShelvedCheckpoint& checkpoint) const;

  // If `numbered`, the sequence number is put after `id`. Prunes what the new file supersedes.
  absl::StatusOr<ShelvedCheckpoint> Add(absl::string_view id, const EncodedCheckpoint& encoded,
                                        bool numbered);
  // For a draft: a file that arrives in chunks. Keep commits it, if it is a sound checkpoint.
  absl::StatusOr<std::unique_ptr<AtomicFile>> Receive(absl::string_view id);
  absl::StatusOr<ShelvedCheckpoint> Keep(absl::string_view id, AtomicFile& received);
  absl::Status Remove(absl::string_view id);
  // Moves a damaged checkpoint into `folder`, and returns its new path.
  absl::StatusOr<Path> SetAside(const ShelvedCheckpoint& checkpoint, const Path& folder);

 private:
  Shelf(FileSystem& files, Path folder) : files_(files), folder_(std::move(folder)) {}

  Path PathOf(const ShelvedCheckpoint& checkpoint) const;
  absl::Status Scan(const FolderEntry& entry);
  void Remember(const ShelvedCheckpoint& checkpoint);
  void Forget(const ShelvedCheckpoint& checkpoint);
  absl::Status Discard(const ShelvedCheckpoint& checkpoint);
  void Prune();

  FileSystem& files_;
  Path folder_;
  // Where a draft belongs; empty once it is there.
  Path destination_;
  v1::Manifest manifest_;
  std::vector<Path> leftovers_;
  int64_t last_sequence_ = 0;
  int crashes_ = 0;
  bool gone_ = false;
  mutable std::mutex mutex_;
  std::vector<ShelvedCheckpoint> checkpoints_;
};

}  // namespace quarry
