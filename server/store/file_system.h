// The little that Quarry asks of a disk, behind an interface so that tests can fail any call and
// cut the power. Errors name the path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/status.h"

namespace quarry {

using Path = std::filesystem::path;

// Bytes that lie in several places and are written as if joined.
using Pieces = std::span<const absl::string_view>;

// Stays readable after its name is removed.
class ReadableFile {
 public:
  virtual ~ReadableFile() = default;
  virtual uint64_t size() const = 0;
  // Fills `into`, which must not reach past size().
  virtual absl::Status Read(uint64_t offset, std::span<char> into) const = 0;
};

class WritableFile {
 public:
  virtual ~WritableFile() = default;
  virtual absl::Status Append(Pieces pieces) = 0;
  // After a failure the file must be abandoned: a second try can succeed with the data lost.
  virtual absl::Status Sync() = 0;
};

// Held until it is destroyed or the process ends.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

struct FolderEntry {
  std::string name;
  bool is_folder = false;
  uint64_t size = 0;
};

// Thread-safe. A change to a folder's entries survives a power cut only after SyncFolder.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  virtual absl::StatusOr<std::unique_ptr<ReadableFile>> Open(const Path& path) = 0;
  // ALREADY_EXISTS if anything has that name, a symbolic link included.
  virtual absl::StatusOr<std::unique_ptr<WritableFile>> Create(const Path& path) = 0;
  virtual absl::Status CreateFolder(const Path& path) = 0;
  virtual absl::Status Rename(const Path& from, const Path& to) = 0;
  // A file, or a folder with all that it holds. What is not there is no error.
  virtual absl::Status Remove(const Path& path) = 0;
  virtual absl::Status SyncFolder(const Path& path) = 0;
  // Plain files and folders in order of name. Symbolic links are left out.
  virtual absl::StatusOr<std::vector<FolderEntry>> List(const Path& folder) = 0;
  // Creates the file if need be. UNAVAILABLE if it is locked already.
  virtual absl::StatusOr<std::unique_ptr<FileLock>> Lock(const Path& path) = 0;
};

FileSystem& LocalFileSystem();

// Bytes in memory, read as a file. Keeps views, not copies.
class MemoryFile : public ReadableFile {
 public:
  explicit MemoryFile(Pieces pieces);
  explicit MemoryFile(absl::string_view bytes) : MemoryFile(Pieces(&bytes, 1)) {}

  uint64_t size() const override { return size_; }
  absl::Status Read(uint64_t offset, std::span<char> into) const override;

 private:
  std::vector<absl::string_view> pieces_;
  uint64_t size_ = 0;
};

absl::StatusOr<std::string> ReadRange(const ReadableFile& file, uint64_t offset, uint64_t size);
absl::StatusOr<std::string> ReadFile(FileSystem& files, const Path& path);

}  // namespace quarry
