// Writes that either happen whole and survive a power cut, or leave what was there.
#pragma once

#include <memory>

#include "store/file_system.h"

namespace quarry {

// A file under a temporary name until Commit. Destroying it before that removes it.
class AtomicFile {
 public:
  static absl::StatusOr<std::unique_ptr<AtomicFile>> Create(FileSystem& files, const Path& path);

  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  absl::Status Append(Pieces pieces) { return file_->Append(pieces); }
  absl::Status Append(absl::string_view bytes) { return Append(Pieces(&bytes, 1)); }
  // Replaces any file at the path. Call it once. After an error the path holds the old contents or
  // the new, whole.
  absl::Status Commit();

 private:
  AtomicFile(FileSystem& files, Path path, Path temporary, std::unique_ptr<WritableFile> file);

  FileSystem& files_;
  Path path_;
  Path temporary_;
  std::unique_ptr<WritableFile> file_;
};

absl::Status WriteAtomically(FileSystem& files, const Path& path, Pieces pieces);
absl::Status WriteAtomically(FileSystem& files, const Path& path, absl::string_view bytes);

// Creates the folder and any missing parents, so that they survive a power cut.
absl::Status EnsureFolder(FileSystem& files, const Path& path);

// Twelve hex digits, for making up a name.
std::string RandomSuffix();
// A fresh name in the same folder, for something that is not finished or is on its way out.
Path TemporaryBeside(const Path& path);
// Whether TemporaryBeside made this name. A crash can leave such files behind.
bool IsTemporary(absl::string_view name);

}  // namespace quarry
