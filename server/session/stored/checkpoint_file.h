// Between a snapshot and the bytes of a checkpoint file. Reading checks the file, with the errors
// of EnvelopeReader; Training::Restore checks that the arrays fit the config.
#pragma once

#include <string>
#include <vector>

#include "quarry/v1/storage.pb.h"
#include "session/snapshot.h"
#include "store/file_system.h"

namespace quarry {

// A checkpoint's bytes, as views of the snapshot's own arrays. The snapshot must outlive it.
class EncodedCheckpoint {
 public:
  explicit EncodedCheckpoint(const Snapshot& snapshot);
  EncodedCheckpoint(const EncodedCheckpoint&) = delete;
  EncodedCheckpoint& operator=(const EncodedCheckpoint&) = delete;

  Pieces pieces() const { return pieces_; }
  uint64_t size() const { return MemoryFile(pieces()).size(); }
  const v1::CheckpointSummary& summary() const { return summary_; }

 private:
  v1::CheckpointSummary summary_;
  std::string header_;
  std::string summary_part_;
  std::string contents_part_;
  std::vector<absl::string_view> pieces_;
};

std::string EncodeCheckpoint(const Snapshot& snapshot);
absl::StatusOr<Snapshot> DecodeCheckpoint(absl::string_view bytes);
absl::StatusOr<Snapshot> DecodeCheckpoint(const ReadableFile& file);
absl::StatusOr<v1::CheckpointSummary> DecodeSummary(const ReadableFile& file);
// Checks the whole file without holding its arrays in memory.
absl::StatusOr<v1::CheckpointSummary> VerifyCheckpoint(const ReadableFile& file);

// Atomic and durable.
absl::Status WriteCheckpoint(const Path& path, const Snapshot& snapshot,
                             FileSystem& files = LocalFileSystem());
// Errors name the path.
absl::StatusOr<Snapshot> ReadCheckpoint(const Path& path, FileSystem& files = LocalFileSystem());

}  // namespace quarry
