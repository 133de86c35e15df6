#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "store/file_system.h"

namespace quarry {
namespace {

absl::Status FileError(absl::string_view action, const Path& path, int error = errno) {
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", path.string()));
}

class LocalFile : public ReadableFile, public WritableFile, public FileLock {
 public:
  static absl::StatusOr<std::unique_ptr<LocalFile>> Open(const Path& path, int flags) {
    const int descriptor = open(path.c_str(), flags | O_CLOEXEC, 0666);
    if (descriptor < 0) return FileError((flags & O_CREAT) != 0 ? "create" : "open", path);
    return std::make_unique<LocalFile>(descriptor, path);
  }

  LocalFile(int descriptor, Path path) : descriptor_(descriptor), path_(std::move(path)) {}
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override { close(descriptor_); }

  absl::Status Measure() {
    struct stat facts {};
    if (fstat(descriptor_, &facts) != 0) return FileError("read", path_);
    if (!S_ISREG(facts.st_mode)) return InvalidArgument(path_.string(), " is not a file");
    size_ = facts.st_size;
    return absl::OkStatus();
  }

  uint64_t size() const override { return size_; }

  absl::Status Read(uint64_t offset, std::span<char> into) const override {
    while (!into.empty()) {
      const ssize_t count =
          TEMP_FAILURE_RETRY(pread(descriptor_, into.data(), into.size(), offset));
      if (count <= 0) return FileError("read", path_, count == 0 ? ENODATA : errno);
      into = into.subspan(count);
      offset += count;
    }
    return absl::OkStatus();
  }

  absl::Status Append(Pieces pieces) override {
    std::vector<iovec> all;
    for (const absl::string_view piece : pieces) {
      if (!piece.empty()) all.push_back({const_cast<char*>(piece.data()), piece.size()});
    }
    for (std::span<iovec> rest(all); !rest.empty();) {
      ssize_t count = TEMP_FAILURE_RETRY(
          writev(descriptor_, rest.data(), std::min<size_t>(rest.size(), IOV_MAX)));
      if (count < 0) return FileError("write", path_);
      for (; !rest.empty() && count >= rest[0].iov_len; rest = rest.subspan(1)) {
        count -= rest[0].iov_len;
      }
      if (count > 0) {
        rest[0] = {static_cast<char*>(rest[0].iov_base) + count, rest[0].iov_len - count};
      }
    }
    return absl::OkStatus();
  }

  absl::Status Sync() override {
    return fsync(descriptor_) == 0 ? absl::OkStatus() : FileError("sync", path_);
  }

  absl::Status Lock() {
    if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return absl::OkStatus();
    return FileError("lock", path_);
  }

 private:
  const int descriptor_;
  const Path path_;
  uint64_t size_ = 0;
};

class LocalFiles : public FileSystem {
 public:
  absl::StatusOr<std::unique_ptr<ReadableFile>> Open(const Path& path) override {
    // Without O_NONBLOCK, opening a pipe would wait for its writer.
    QUARRY_ASSIGN_OR_RETURN(auto file, LocalFile::Open(path, O_RDONLY | O_NONBLOCK));
    QUARRY_RETURN_IF_ERROR(file->Measure());
    return file;
  }

  absl::StatusOr<std::unique_ptr<WritableFile>> Create(const Path& path) override {
    return LocalFile::Open(path, O_WRONLY | O_CREAT | O_EXCL);
  }

  absl::Status CreateFolder(const Path& path) override {
    return mkdir(path.c_str(), 0777) == 0 ? absl::OkStatus() : FileError("create", path);
  }

  absl::Status Rename(const Path& from, const Path& to) override {
    return rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus() : FileError("write", to);
  }

  absl::Status Remove(const Path& path) override {
    std::error_code error;
    std::filesystem::remove_all(path, error);
    return error ? FileError("remove", path, error.value()) : absl::OkStatus();
  }

  absl::Status SyncFolder(const Path& path) override {
    QUARRY_ASSIGN_OR_RETURN(auto folder,
                            LocalFile::Open(path.empty() ? "." : path, O_RDONLY | O_DIRECTORY));
    return folder->Sync();
  }

  absl::StatusOr<std::vector<FolderEntry>> List(const Path& folder) override {
    std::vector<FolderEntry> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      struct stat facts {};
      if (lstat(entry->path().c_str(), &facts) != 0) {
        if (errno == ENOENT) continue;
        return FileError("list", entry->path());
      }
      if (S_ISDIR(facts.st_mode)) entries.push_back({entry->path().filename(), true});
      if (S_ISREG(facts.st_mode)) {
        entries.push_back({entry->path().filename(), false, static_cast<uint64_t>(facts.st_size)});
      }
    }
    if (error) return FileError("list", folder, error.value());
    std::ranges::sort(entries, {}, &FolderEntry::name);
    return entries;
  }

  absl::StatusOr<std::unique_ptr<FileLock>> Lock(const Path& path) override {
    QUARRY_ASSIGN_OR_RETURN(auto file, LocalFile::Open(path, O_RDWR | O_CREAT | O_NOFOLLOW));
    QUARRY_RETURN_IF_ERROR(file->Lock());
    return file;
  }
};

}  // namespace

FileSystem& LocalFileSystem() {
  static LocalFiles files;
  return files;
}

}  // namespace quarry
