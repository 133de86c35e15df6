#include "store/atomic_file.h"

#include <random>

#include "absl/strings/match.h"

namespace quarry {
namespace {

constexpr char kTemporaryPrefix[] = ".quarry-tmp-";

}  // namespace

std::string RandomSuffix() {
  thread_local std::random_device device;
  return absl::StrCat(absl::Hex(device() >> 16, absl::kZeroPad4),
                      absl::Hex(device(), absl::kZeroPad8));
}

Path TemporaryBeside(const Path& path) {
  return path.parent_path() / (kTemporaryPrefix + RandomSuffix());
}

bool IsTemporary(absl::string_view name) { return absl::StartsWith(name, kTemporaryPrefix); }

absl::StatusOr<std::unique_ptr<AtomicFile>> AtomicFile::Create(FileSystem& files,
                                                               const Path& path) {
  Path temporary = TemporaryBeside(path);
  QUARRY_ASSIGN_OR_RETURN(auto file, files.Create(temporary));
  return std::unique_ptr<AtomicFile>(
      new AtomicFile(files, path, std::move(temporary), std::move(file)));
}

AtomicFile::AtomicFile(FileSystem& files, Path path, Path temporary,
                       std::unique_ptr<WritableFile> file)
    : files_(files),
      path_(std::move(path)),
      temporary_(std::move(temporary)),
      file_(std::move(file)) {}

AtomicFile::~AtomicFile() {
  if (file_) files_.Remove(temporary_).IgnoreError();
}

absl::Status AtomicFile::Commit() {
  QUARRY_RETURN_IF_ERROR(file_->Sync());
  QUARRY_RETURN_IF_ERROR(files_.Rename(temporary_, path_));
  file_.reset();
  return files_.SyncFolder(path_.parent_path());
}

absl::Status WriteAtomically(FileSystem& files, const Path& path, Pieces pieces) {
  QUARRY_ASSIGN_OR_RETURN(const auto file, AtomicFile::Create(files, path));
  QUARRY_RETURN_IF_ERROR(file->Append(pieces));
  return file->Commit();
}

absl::Status WriteAtomically(FileSystem& files, const Path& path, absl::string_view bytes) {
  return WriteAtomically(files, path, Pieces(&bytes, 1));
}

absl::Status EnsureFolder(FileSystem& files, const Path& path) {
  absl::Status created = files.CreateFolder(path);
  if (absl::IsNotFound(created) && path.has_parent_path() && path.has_relative_path()) {
    QUARRY_RETURN_IF_ERROR(EnsureFolder(files, path.parent_path()));
    created = files.CreateFolder(path);
  }
  if (absl::IsAlreadyExists(created)) return absl::OkStatus();
  QUARRY_RETURN_IF_ERROR(created);
  return files.SyncFolder((path / "..").lexically_normal());
}

}  // namespace quarry
