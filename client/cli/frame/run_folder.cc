#include "cli/frame/run_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "absl/strings/ascii.h"
#include "session/stored/checkpoint_file.h"
#include "store/atomic_file.h"

namespace quarry::cli {
namespace {

namespace fs = std::filesystem;

// Whoever creates the first file owns the folder, so two runs that start at once cannot share it.
absl::StatusOr<bool> TryClaim(const fs::path& folder, const char* first_file) {
  std::error_code error;
  if (fs::exists(folder, error) &&
      !(fs::is_directory(folder, error) && fs::is_empty(folder, error))) {
    return false;
  }
  fs::create_directories(folder, error);
  if (error) return FailedPrecondition("cannot make ", folder.string(), ": ", error.message());
  const int file = open((folder / first_file).c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (file >= 0) return close(file) == 0;
  if (errno == EEXIST) return false;
  return FailedPrecondition("cannot write in ", folder.string(), ": ", std::strerror(errno));
}

}  // namespace

absl::StatusOr<fs::path> ClaimRunFolder(const fs::path& out, absl::string_view name,
                                        const char* first_file) {
  if (!out.empty()) {
    QUARRY_ASSIGN_OR_RETURN(const bool claimed, TryClaim(out, first_file));
    if (claimed) return out;
  }
  std::string stem = absl::AsciiStrToLower(name.substr(0, 100));
  std::ranges::replace_if(
      stem, [](char c) { return !absl::ascii_isalnum(c) && c != '_'; }, '-');
  for (int number = 1;; ++number) {
    const fs::path folder =
        (out.empty() ? "runs" : out) / (number == 1 ? stem : absl::StrCat(stem, "-", number));
    QUARRY_ASSIGN_OR_RETURN(const bool claimed, TryClaim(folder, first_file));
    if (claimed) return folder;
  }
}

void ReleaseRunFolder(const fs::path& folder) {
  std::error_code ignored;
  fs::remove(folder / kConfigFile, ignored);
  fs::remove(folder, ignored);
}

absl::Status SaveFile(const fs::path& path, absl::string_view bytes) {
  return WriteAtomically(LocalFileSystem(), path, bytes);
}

absl::Status SaveNewFile(const fs::path& path, absl::string_view bytes) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return SaveFile(path, bytes);
  return absl::AlreadyExistsError(path.string() + " exists; choose another name with --out");
}

absl::StatusOr<fs::path> FindRunCheckpoint(const fs::path& folder) {
  std::error_code error;
  if (fs::exists(folder / kCheckpointFile, error)) return folder / kCheckpointFile;
  fs::path furthest;
  int64_t most_steps = -1;
  for (fs::recursive_directory_iterator entry(folder / kServerFolder, error), end;
       !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() != ".quarry") continue;
    const auto file = LocalFileSystem().Open(entry->path());
    if (!file.ok()) continue;
    const auto summary = DecodeSummary(**file);
    if (!summary.ok() || summary->steps() <= most_steps) continue;
    most_steps = summary->steps();
    furthest = entry->path();
  }
  if (!furthest.empty()) return furthest;
  return absl::NotFoundError(
      absl::StrCat(folder.string(), " is not a run's folder: it has no ", kCheckpointFile));
}

}  // namespace quarry::cli
