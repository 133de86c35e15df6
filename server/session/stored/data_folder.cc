#include "session/stored/data_folder.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "session/stored/caller.h"
#include "store/envelope.h"

namespace quarry {
namespace {

constexpr char kLockFile[] = "lock";
// Present from the start of a copy until its end.
constexpr char kIncompleteFile[] = "incomplete";
constexpr uint64_t kCopyChunk = 1 << 20;
constexpr int kListingAttempts = 100;

absl::StatusOr<std::unique_ptr<FileLock>> LockFolder(FileSystem& files, const Path& root) {
  QUARRY_RETURN_IF_ERROR(EnsureFolder(files, root));
  auto lock = files.Lock(root / kLockFile);
  if (!absl::IsUnavailable(lock.status())) return lock;
  return FailedPrecondition("another quarryd is using the data folder ", root.string(),
                            "; stop it, or choose another with --data-dir");
}

bool Holds(const std::vector<FolderEntry>& entries, absl::string_view name) {
  return std::ranges::any_of(entries, [name](const auto& entry) { return entry.name == name; });
}

absl::StatusOr<std::vector<FolderEntry>> ListComplete(FileSystem& files, const Path& root) {
  QUARRY_ASSIGN_OR_RETURN(std::vector<FolderEntry> entries, files.List(root));
  if (!Holds(entries, kIncompleteFile)) return entries;
  return FailedPrecondition(root.string(), " is a backup or restore that did not finish; empty it ",
                            "and copy again");
}

absl::StatusOr<DataFolder::Shelves> OpenShelves(FileSystem& files, const Path& folder,
                                                std::vector<Path>& leftovers) {
  QUARRY_ASSIGN_OR_RETURN(const std::vector<FolderEntry> entries, files.List(folder));
  DataFolder::Shelves shelves;
  for (const FolderEntry& entry : entries) {
    if (IsTemporary(entry.name)) leftovers.push_back(folder / entry.name);
    if (!entry.is_folder || !CheckName("folder", entry.name).ok()) continue;
    QUARRY_ASSIGN_OR_RETURN(shelves[entry.name], Shelf::Open(files, folder / entry.name));
  }
  return shelves;
}

class FolderCopier {
 public:
  explicit FolderCopier(FileSystem& files) : files_(files) {}

  // NOT_FOUND if `from` has been deleted.
  absl::Status Copy(const Path& from, const Path& to) {
    QUARRY_ASSIGN_OR_RETURN(const std::vector<FolderEntry> entries, files_.List(from));
    QUARRY_RETURN_IF_ERROR(EnsureFolder(files_, to));
    for (const FolderEntry& entry : entries) {
      if (!entry.is_folder || IsTemporary(entry.name)) continue;
      const absl::Status copied = Copy(from / entry.name, to / entry.name);
      QUARRY_RETURN_IF_ERROR(absl::IsNotFound(copied) ? files_.Remove(to / entry.name) : copied);
      report_.sessions += copied.ok() && from.filename() == kSessionsFolder;
    }
    QUARRY_ASSIGN_OR_RETURN(const OpenFiles opened, OpenTogether(from));
    for (const auto& [name, file] : opened) {
      QUARRY_RETURN_IF_ERROR(Check(*file, from / name));
      QUARRY_RETURN_IF_ERROR(CopyFile(*file, to / name));
    }
    return absl::OkStatus();
  }

  const CopyReport& report() const { return report_; }

 private:
  using OpenFiles = std::map<std::string, std::unique_ptr<ReadableFile>>;

  // Files never change once they have their names, but a server prunes them. All are opened before
  // any is copied, and the listing is made again if one has gone.
  absl::StatusOr<OpenFiles> OpenTogether(const Path& folder) {
    absl::StatusOr<OpenFiles> opened = OpenListed(folder);
    for (int attempt = 1; attempt < kListingAttempts && absl::IsAborted(opened.status());
         ++attempt) {
      opened = OpenListed(folder);
    }
    return opened;
  }

  absl::StatusOr<OpenFiles> OpenListed(const Path& folder) {
    QUARRY_ASSIGN_OR_RETURN(const std::vector<FolderEntry> entries, files_.List(folder));
    OpenFiles opened;
    for (const FolderEntry& entry : entries) {
      if (entry.is_folder || IsTemporary(entry.name)) continue;
      auto file = files_.Open(folder / entry.name);
      if (absl::IsNotFound(file.status())) return absl::AbortedError(file.status().message());
      QUARRY_ASSIGN_OR_RETURN(opened[entry.name], std::move(file));
    }
    return opened;
  }

  absl::Status Check(const ReadableFile& file, const Path& path) {
    if (path.extension() != ".quarry") return absl::OkStatus();
    const absl::Status verified = VerifyCheckpoint(file).status();
    if (!IsDamage(verified)) return WithContext(verified, path.string());
    report_.damaged.push_back(path.string());
    return absl::OkStatus();
  }

  absl::Status CopyFile(const ReadableFile& file, const Path& to) {
    QUARRY_ASSIGN_OR_RETURN(const auto copy, AtomicFile::Create(files_, to));
    for (uint64_t done = 0; done < file.size(); done += kCopyChunk) {
      QUARRY_ASSIGN_OR_RETURN(const std::string chunk,
                              ReadRange(file, done, std::min(kCopyChunk, file.size() - done)));
      QUARRY_RETURN_IF_ERROR(copy->Append(chunk));
    }
    ++report_.files;
    report_.bytes += file.size();
    return copy->Commit();
  }

  FileSystem& files_;
  CopyReport report_;
};

}  // namespace

absl::StatusOr<DataFolder> OpenDataFolder(FileSystem& files, const Path& root) {
  DataFolder folder;
  QUARRY_ASSIGN_OR_RETURN(folder.lock, LockFolder(files, root));
  QUARRY_RETURN_IF_ERROR(ListComplete(files, root).status());
  std::vector<Path> leftovers;
  QUARRY_RETURN_IF_ERROR(EnsureFolder(files, root / kSessionsFolder));
  QUARRY_RETURN_IF_ERROR(EnsureFolder(files, root / kUploadsFolder));
  QUARRY_ASSIGN_OR_RETURN(folder.sessions, OpenShelves(files, root / kSessionsFolder, leftovers));
  QUARRY_ASSIGN_OR_RETURN(folder.uploads, OpenShelves(files, root / kUploadsFolder, leftovers));
  for (const Path& path : leftovers) {
    // A delete that was cut short may not have made the folder's new name durable.
    if (files.SyncFolder(path.parent_path()).ok()) files.Remove(path).IgnoreError();
  }
  for (const auto& [name, shelf] : folder.sessions) shelf->Tidy();
  return folder;
}

absl::StatusOr<CopyReport> CopyDataFolder(FileSystem& files, const Path& from, const Path& to) {
  QUARRY_ASSIGN_OR_RETURN(const std::vector<FolderEntry> source, ListComplete(files, from));
  if (!Holds(source, kSessionsFolder)) {
    return FailedPrecondition(from.string(), " is neither a data folder nor a backup of one");
  }
  const std::vector<const char*> copied = {kSessionsFolder, kUploadsFolder, kSecurityFolder};
  for (const char* name : copied) {
    if (absl::StartsWith((to / "").string(), (from / name / "").string())) {
      return InvalidArgument(to.string(), " is inside the folder that is to be copied");
    }
  }
  QUARRY_RETURN_IF_ERROR(EnsureFolder(files, to));
  QUARRY_ASSIGN_OR_RETURN(const std::vector<FolderEntry> present, files.List(to));
  for (const FolderEntry& entry : present) {
    // The root of a fresh volume has a lost+found.
    if (entry.name != kLockFile && entry.name != "lost+found") {
      return FailedPrecondition(to.string(), " is not empty: it holds ", Quoted(entry.name));
    }
  }
  QUARRY_ASSIGN_OR_RETURN(const auto lock, LockFolder(files, to));
  QUARRY_RETURN_IF_ERROR(WriteAtomically(files, to / kIncompleteFile, ""));
  FolderCopier copier(files);
  for (const char* name : copied) {
    if (Holds(source, name)) QUARRY_RETURN_IF_ERROR(copier.Copy(from / name, to / name));
  }
  QUARRY_RETURN_IF_ERROR(files.Remove(to / kIncompleteFile));
  QUARRY_RETURN_IF_ERROR(files.SyncFolder(to));
  return copier.report();
}

}  // namespace quarry
