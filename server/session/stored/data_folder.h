// The folder in which a server keeps everything. docs/checkpoints.md gives the layout.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "session/stored/shelf.h"

namespace quarry {

inline constexpr char kSessionsFolder[] = "sessions";
inline constexpr char kUploadsFolder[] = "uploads";
inline constexpr char kDamagedFolder[] = "damaged";
inline constexpr char kSecurityFolder[] = "security";

struct DataFolder {
  using Shelves = std::map<std::string, std::unique_ptr<Shelf>>;

  std::unique_ptr<FileLock> lock;
  Shelves sessions;
  Shelves uploads;
};

// Creates the folder if need be, and locks it. A file in a newer format is an error, and then
// nothing has been changed.
absl::StatusOr<DataFolder> OpenDataFolder(FileSystem& files, const Path& root);

struct CopyReport {
  int64_t sessions = 0;
  int64_t files = 0;
  int64_t bytes = 0;
  // Copied as they are, though they fail their checksums.
  std::vector<std::string> damaged;
};

// Backs up or restores: `from` may be in use by a server, and `to` must be new or empty. A copy
// that was interrupted is refused by this function and by OpenDataFolder.
absl::StatusOr<CopyReport> CopyDataFolder(FileSystem& files, const Path& from, const Path& to);

}  // namespace quarry
