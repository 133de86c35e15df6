// A disk in memory that can fail any call, and forget whatever was not synced.
#pragma once

#include <cerrno>
#include <map>
#include <mutex>
#include <random>

#include "store/file_system.h"

namespace quarry {

class FaultyFileSystem : public FileSystem {
 public:
  enum class Fault : uint8_t { kOnce, kFromThenOn };

  // Counts from 0, from now.
  void FailCall(int64_t call, Fault fault) {
    const std::lock_guard lock(mutex_);
    failing_call_ = calls_ + call;
    fault_ = fault;
    faults_ = 0;
  }

  void Heal() { FailCall(int64_t{1} << 60, Fault::kOnce); }

  int faults() {
    const std::lock_guard lock(mutex_);
    return faults_;
  }

  // With seed 0 nothing unsynced survives. With another, each folder's unsynced changes survive or
  // not by chance, as does a part of each file's unsynced bytes.
  void CutPower(uint32_t seed) {
    const std::lock_guard lock(mutex_);
    std::mt19937 random(seed);
    Forget(*root_, seed == 0 ? nullptr : &random);
  }

  absl::StatusOr<std::unique_ptr<ReadableFile>> Open(const Path& path) override {
    const std::lock_guard lock(mutex_);
    QUARRY_ASSIGN_OR_RETURN(const auto node, Begin(path));
    return std::make_unique<File>(*this, node);
  }

  absl::StatusOr<std::unique_ptr<WritableFile>> Create(const Path& path) override {
    const std::lock_guard lock(mutex_);
    QUARRY_ASSIGN_OR_RETURN(const auto node, Add(path, false));
    return std::make_unique<File>(*this, node);
  }

  absl::Status CreateFolder(const Path& path) override {
    const std::lock_guard lock(mutex_);
    return Add(path, true).status();
  }

  absl::Status Rename(const Path& from, const Path& to) override {
    const std::lock_guard lock(mutex_);
    QUARRY_ASSIGN_OR_RETURN(const auto node, Begin(from));
    QUARRY_ASSIGN_OR_RETURN(const auto folder, Find(to.parent_path()));
    if (const auto there = Find(to); there.ok() && !(*there)->entries.empty()) {
      return absl::ErrnoToStatus(ENOTEMPTY, to.string());
    }
    (*Find(from.parent_path()))->entries.erase(from.filename());
    folder->entries[to.filename()] = node;
    return absl::OkStatus();
  }

  absl::Status Remove(const Path& path) override {
    const std::lock_guard lock(mutex_);
    const auto node = Begin(path);
    if (!node.ok()) return absl::IsNotFound(node.status()) ? absl::OkStatus() : node.status();
    (*node)->entries.clear();
    (*Find(path.parent_path()))->entries.erase(path.filename());
    return absl::OkStatus();
  }

  absl::Status SyncFolder(const Path& path) override {
    const std::lock_guard lock(mutex_);
    QUARRY_ASSIGN_OR_RETURN(const auto folder, Begin(path));
    folder->synced_entries = folder->entries;
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<FolderEntry>> List(const Path& path) override {
    const std::lock_guard lock(mutex_);
    QUARRY_ASSIGN_OR_RETURN(const auto folder, Begin(path));
    std::vector<FolderEntry> entries;
    for (const auto& [name, node] : folder->entries) {
      entries.push_back({name, node->is_folder, node->bytes.size()});
    }
    return entries;
  }

  absl::StatusOr<std::unique_ptr<FileLock>> Lock(const Path& path) override {
    const std::lock_guard lock(mutex_);
    QUARRY_RETURN_IF_ERROR(Count());
    return std::make_unique<FileLock>();
  }

 private:
  struct Node {
    bool is_folder = false;
    std::string bytes;
    size_t synced_size = 0;
    // As on Linux: after a failed sync the bytes are lost, and the next sync succeeds.
    bool sync_failed = false;
    std::map<std::string, std::shared_ptr<Node>> entries;
    std::map<std::string, std::shared_ptr<Node>> synced_entries;
  };

  class File : public ReadableFile, public WritableFile {
   public:
    File(FaultyFileSystem& disk, std::shared_ptr<Node> node)
        : disk_(disk), node_(std::move(node)), size_(node_->bytes.size()) {}

    uint64_t size() const override { return size_; }

    absl::Status Read(uint64_t offset, std::span<char> into) const override {
      const std::lock_guard lock(disk_.mutex_);
      QUARRY_RETURN_IF_ERROR(disk_.Count());
      return MemoryFile(node_->bytes).Read(offset, into);
    }

    absl::Status Append(Pieces pieces) override {
      const std::lock_guard lock(disk_.mutex_);
      absl::Status status = disk_.Count();
      for (const absl::string_view piece : pieces) {
        node_->bytes.append(piece.data(), status.ok() ? piece.size() : piece.size() / 2);
      }
      return status;
    }

    absl::Status Sync() override {
      const std::lock_guard lock(disk_.mutex_);
      absl::Status status = disk_.Count();
      node_->sync_failed |= !status.ok();
      if (!node_->sync_failed) node_->synced_size = node_->bytes.size();
      return status;
    }

   private:
    FaultyFileSystem& disk_;
    const std::shared_ptr<Node> node_;
    const uint64_t size_;
  };

  absl::Status Count() {
    const int64_t call = calls_++;
    if (call < failing_call_ || (call > failing_call_ && fault_ == Fault::kOnce)) return {};
    ++faults_;
    return absl::ErrnoToStatus(fault_ == Fault::kOnce ? EIO : ENOSPC, "injected");
  }

  absl::StatusOr<std::shared_ptr<Node>> Find(const Path& path) {
    std::shared_ptr<Node> node = root_;
    for (const Path& name : path.relative_path()) {
      if (name.empty()) continue;
      const auto found = node->entries.find(name);
      if (found == node->entries.end()) return absl::NotFoundError(path.string());
      node = found->second;
    }
    return node;
  }

  absl::StatusOr<std::shared_ptr<Node>> Begin(const Path& path) {
    QUARRY_RETURN_IF_ERROR(Count());
    return Find(path);
  }

  absl::StatusOr<std::shared_ptr<Node>> Add(const Path& path, bool is_folder) {
    QUARRY_ASSIGN_OR_RETURN(const auto folder, Begin(path.parent_path()));
    if (Find(path).ok()) return absl::AlreadyExistsError(path.string());
    return folder->entries[path.filename()] = std::make_shared<Node>(Node{is_folder});
  }

  static void Forget(Node& node, std::mt19937* random) {
    const size_t unsynced = node.bytes.size() - node.synced_size;
    node.bytes.resize(node.synced_size += random ? (*random)() % (unsynced + 1) : 0);
    if (random != nullptr && (*random)() % 2 == 0) node.synced_entries = node.entries;
    node.entries = node.synced_entries;
    for (const auto& [name, child] : node.entries) Forget(*child, random);
  }

  std::mutex mutex_;
  const std::shared_ptr<Node> root_ = std::make_shared<Node>(Node{true});
  int64_t calls_ = 0;
  int64_t failing_call_ = -1;
  Fault fault_ = Fault::kOnce;
  int faults_ = 0;
};

}  // namespace quarry
