// The session manager's methods on checkpoints.
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "log/log.h"
#include "session/stored/claims.h"
#include "session/stored/data_folder.h"
#include "session/stored/session_manager.h"

namespace quarry {
namespace {

std::string NameInSession(const std::string& session, const std::string& id) {
  return absl::StrCat(kSessionsFolder, "/", session, "/checkpoints/", id);
}

std::string NameOfUpload(const std::string& id) { return absl::StrCat(kUploadsFolder, "/", id); }

// The bytes of a checkpoint that was never written.
class SnapshotFile : public ReadableFile {
 public:
  explicit SnapshotFile(std::shared_ptr<const Snapshot> snapshot)
      : snapshot_(std::move(snapshot)), encoded_(*snapshot_), bytes_(encoded_.pieces()) {}

  uint64_t size() const override { return bytes_.size(); }
  absl::Status Read(uint64_t offset, std::span<char> into) const override {
    return bytes_.Read(offset, into);
  }

 private:
  const std::shared_ptr<const Snapshot> snapshot_;
  const EncodedCheckpoint encoded_;
  const MemoryFile bytes_;
};

}  // namespace

// An upload has no session, and a session as it stands has no id.
struct SessionManager::CheckpointName {
  std::string session;
  std::string id;

  static absl::StatusOr<CheckpointName> Parse(const std::string& name) {
    const std::vector<std::string> words = absl::StrSplit(name, absl::MaxSplits('/', 4));
    if (words.size() >= 2 && !words[1].empty() && !words.back().empty()) {
      if (words.size() == 2 && words[0] == kUploadsFolder) return CheckpointName{"", words[1]};
      if (words.size() == 2 && words[0] == kSessionsFolder) return CheckpointName{words[1], ""};
      if (words.size() == 4 && name == NameInSession(words[1], words[3])) {
        return CheckpointName{words[1], words[3]};
      }
    }
    return InvalidArgument(Quoted(name), " is not the name of a checkpoint; use ",
                           R"("sessions/SESSION/checkpoints/ID" or "uploads/ID")");
  }
};

class SessionManager::ShelvedUpload : public Upload {
 public:
  ShelvedUpload(SessionManager& manager, const Caller& caller, std::string id)
      : manager_(manager), owner_(caller), id_(std::move(id)), room_(manager.ledger_, caller) {}

  absl::Status Begin() {
    QUARRY_RETURN_IF_ERROR(CheckIdIsFree());
    QUARRY_RETURN_IF_ERROR(room_.Grow({.uploads = 1}));
    v1::Manifest manifest;
    manifest.set_owner(owner_.name);
    QUARRY_ASSIGN_OR_RETURN(
        shelf_, Shelf::Draft(manager_.files_, manager_.root_ / kUploadsFolder / id_, manifest));
    QUARRY_ASSIGN_OR_RETURN(file_, shelf_->Receive(kFileId));
    return absl::OkStatus();
  }

  absl::Status Append(absl::string_view chunk) override {
    QUARRY_RETURN_IF_ERROR(room_.Grow({.disk_bytes = chunk.size()}));
    return file_->Append(chunk);
  }

  absl::StatusOr<NamedCheckpoint> Finish() override {
    QUARRY_ASSIGN_OR_RETURN(ShelvedCheckpoint kept, shelf_->Keep(kFileId, *file_));
    // One that there is no room to load now is checked when it is used.
    if (absl::Status fit = TryToLoad(kept); !absl::IsResourceExhausted(fit)) {
      QUARRY_RETURN_IF_ERROR(fit);
    }
    const NameClaim claim(manager_, NameOfUpload(id_));
    QUARRY_RETURN_IF_ERROR(CheckIdIsFree());
    QUARRY_RETURN_IF_ERROR(shelf_->Publish());
    manager_.AddUpload(id_, shelf_);
    return NamedCheckpoint{NameOfUpload(id_), std::move(kept)};
  }

 private:
  static constexpr char kFileId[] = "upload";

  absl::Status TryToLoad(const ShelvedCheckpoint& kept) const {
    QUARRY_ASSIGN_OR_RETURN(const auto room, manager_.Borrow(owner_, {.transit_bytes = kept.size}));
    QUARRY_ASSIGN_OR_RETURN(const auto file, shelf_->Read(kept));
    QUARRY_ASSIGN_OR_RETURN(const Snapshot snapshot, DecodeCheckpoint(*file));
    return Training::Restore(snapshot, manager_.RoomToRead(owner_)).status();
  }

  absl::Status CheckIdIsFree() const {
    const std::lock_guard lock(manager_.mutex_);
    if (!manager_.uploads_.contains(id_)) return absl::OkStatus();
    return absl::AlreadyExistsError(
        absl::StrCat("there is already an upload ", Quoted(id_), "; choose another name"));
  }

  SessionManager& manager_;
  const Caller owner_;
  const std::string id_;
  Ledger::Entry room_;
  std::shared_ptr<Shelf> shelf_;
  std::unique_ptr<AtomicFile> file_;
};

absl::StatusOr<Page<NamedCheckpoint>> SessionManager::ListCheckpoints(const Caller& caller,
                                                                      const std::string& session,
                                                                      const std::string& token,
                                                                      size_t most) const {
  QUARRY_RETURN_IF_ERROR(caller.Require(Right::kMember));
  if (!session.empty()) QUARRY_RETURN_IF_ERROR(FindKept(caller, Right::kMember, session).status());
  Page<NamedCheckpoint> page;
  std::string last_key;
  // A key sorts by folder, then name, then age. A space comes before any letter of a name.
  const auto add = [&](const char* folder, const std::string& name, const Shelf& shelf) {
    const std::string start = absl::StrCat(folder, " ", name, " ");
    if (!page.next_token.empty() || start + "~" < token) return;
    for (ShelvedCheckpoint& file : shelf.checkpoints()) {
      std::string key = absl::StrFormat("%s%019d", start, file.sequence);
      if (key <= token) continue;
      if (page.items.size() == most) {
        page.next_token = last_key;
        return;
      }
      last_key = std::move(key);
      const bool uploaded = absl::string_view(folder) == kUploadsFolder;
      page.items.push_back({uploaded ? NameOfUpload(name) : NameInSession(name, file.id), file});
    }
  };
  const std::lock_guard lock(mutex_);
  for (const auto& [name, kept] : sessions_) {
    const bool wanted = session.empty() ? caller.Reaches(kept->owner(), name) : name == session;
    if (wanted && kept->shelf() != nullptr) add(kSessionsFolder, name, *kept->shelf());
  }
  for (const auto& [id, upload] : uploads_) {
    if (session.empty() && caller.Reaches(upload.owner, "")) add(kUploadsFolder, id, *upload.shelf);
  }
  return page;
}

absl::StatusOr<NamedCheckpoint> SessionManager::SaveCheckpoint(const Caller& caller,
                                                               const std::string& session,
                                                               const std::string& id) {
  QUARRY_ASSIGN_OR_RETURN(const auto kept, FindKept(caller, Right::kMember, session));
  Ledger::Entry room(ledger_, caller);
  const auto admit = [&room](uint64_t size) { return room.Grow({.disk_bytes = size}); };
  QUARRY_ASSIGN_OR_RETURN(const ShelvedCheckpoint file, kept->SaveAs(id, admit));
  Log(LogLevel::kInfo, "checkpoint saved",
      {{"session", session}, {"checkpoint", file.id}, {"user", caller.name}});
  return NamedCheckpoint{NameInSession(session, file.id), file};
}

absl::Status SessionManager::DeleteCheckpoint(const Caller& caller, const std::string& name) {
  QUARRY_ASSIGN_OR_RETURN(const CheckpointName parsed, CheckpointName::Parse(name));
  if (parsed.session.empty()) {
    const NameClaim claim(*this, name);
    QUARRY_ASSIGN_OR_RETURN(const auto shelf, FindUpload(caller, parsed.id));
    const absl::Status destroyed = shelf->Destroy();
    const std::lock_guard lock(mutex_);
    if (shelf->gone()) uploads_.erase(parsed.id);
    QUARRY_RETURN_IF_ERROR(destroyed);
  } else {
    QUARRY_ASSIGN_OR_RETURN(const auto kept, FindKept(caller, Right::kMember, parsed.session));
    QUARRY_RETURN_IF_ERROR(kept->DeleteCheckpoint(parsed.id));
  }
  Log(LogLevel::kInfo, "checkpoint deleted", {{"checkpoint", name}, {"user", caller.name}});
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Snapshot>> SessionManager::Load(const Caller& caller,
                                                                     const std::string& name) {
  struct Held {
    Ledger::Entry room;
    std::shared_ptr<const Snapshot> snapshot;
  };
  QUARRY_ASSIGN_OR_RETURN(const CheckpointName parsed, CheckpointName::Parse(name));
  const std::shared_ptr<Held> held(new Held{{ledger_, caller}});
  if (parsed.id.empty()) {
    QUARRY_ASSIGN_OR_RETURN(const auto kept, FindKept(caller, Right::kMember, parsed.session));
    QUARRY_ASSIGN_OR_RETURN(const LiveSession::Saved saved, kept->Capture());
    held->snapshot = saved.latest;
    uint64_t size = 0;
    for (const auto& [path, array] : saved.latest->state) size += array.bytes.size();
    QUARRY_RETURN_IF_ERROR(held->room.Grow({.transit_bytes = size}));
  } else {
    QUARRY_ASSIGN_OR_RETURN(const auto file, OpenStored(caller, parsed));
    QUARRY_RETURN_IF_ERROR(held->room.Grow({.transit_bytes = file->size()}));
    absl::StatusOr<Snapshot> decoded = DecodeCheckpoint(*file);
    QUARRY_RETURN_IF_ERROR(WithContext(decoded.status(), name));
    held->snapshot = std::make_shared<Snapshot>(*std::move(decoded));
  }
  return std::shared_ptr<const Snapshot>(held, held->snapshot.get());
}

absl::StatusOr<std::unique_ptr<ReadableFile>> SessionManager::Download(const Caller& caller,
                                                                       const std::string& name) {
  QUARRY_ASSIGN_OR_RETURN(const CheckpointName parsed, CheckpointName::Parse(name));
  if (parsed.id.empty()) {
    QUARRY_ASSIGN_OR_RETURN(auto snapshot, Load(caller, name));
    return std::make_unique<SnapshotFile>(std::move(snapshot));
  }
  QUARRY_ASSIGN_OR_RETURN(auto file, OpenStored(caller, parsed));
  QUARRY_RETURN_IF_ERROR(WithContext(VerifyCheckpoint(*file).status(), name));
  return file;
}

absl::StatusOr<std::unique_ptr<Upload>> SessionManager::BeginUpload(const Caller& caller,
                                                                    const std::string& id) {
  QUARRY_RETURN_IF_ERROR(caller.Require(Right::kMember));
  if (!id.empty()) QUARRY_RETURN_IF_ERROR(CheckName("upload", id));
  auto upload =
      std::make_unique<ShelvedUpload>(*this, caller, id.empty() ? "upload-" + RandomSuffix() : id);
  QUARRY_RETURN_IF_ERROR(upload->Begin());
  return upload;
}

void SessionManager::AddUpload(const std::string& id, std::shared_ptr<Shelf> shelf) {
  const std::string& owner = shelf->manifest().owner();
  auto entry = std::make_unique<Ledger::Entry>(ledger_, Caller{owner});
  entry->Set({.uploads = 1, .disk_bytes = shelf->bytes()});
  const std::lock_guard lock(mutex_);
  uploads_[id] = {owner, std::move(shelf), std::move(entry)};
}

absl::StatusOr<std::shared_ptr<Shelf>> SessionManager::FindUpload(const Caller& caller,
                                                                  const std::string& id) const {
  QUARRY_RETURN_IF_ERROR(caller.Require(Right::kMember));
  const std::lock_guard lock(mutex_);
  const auto found = uploads_.find(id);
  if (found == uploads_.end()) {
    return absl::NotFoundError(absl::StrCat("there is no upload ", Quoted(id)));
  }
  QUARRY_RETURN_IF_ERROR(caller.Require(Right::kMember, found->second.owner, ""));
  return found->second.shelf;
}

absl::StatusOr<std::unique_ptr<ReadableFile>> SessionManager::OpenStored(
    const Caller& caller, const CheckpointName& name) {
  if (!name.session.empty()) {
    QUARRY_ASSIGN_OR_RETURN(const auto kept, FindKept(caller, Right::kMember, name.session));
    return kept->OpenCheckpoint(name.id);
  }
  QUARRY_ASSIGN_OR_RETURN(const auto shelf, FindUpload(caller, name.id));
  const std::optional<ShelvedCheckpoint> file = shelf->Find(kLatestId);
  if (!file) return absl::DataLossError(absl::StrCat("the file of ", Quoted(name.id), " is gone"));
  return shelf->Read(*file);
}

}  // namespace quarry
