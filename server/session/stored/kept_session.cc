#include "session/stored/kept_session.h"

#include <algorithm>
#include <chrono>
#include <limits>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "log/log.h"
#include "session/stored/caller.h"
#include "session/stored/crash_blame.h"
#include "store/envelope.h"

namespace quarry {
namespace {

constexpr char kMadeUpIdPrefix[] = "save-";
constexpr size_t kMostCheckpoints = 500;

absl::Status CheckNewId(const std::string& id) {
  QUARRY_RETURN_IF_ERROR(CheckName("checkpoint", id));
  if (id == kLatestId || id == kBestId || absl::StartsWith(id, kAutosavePrefix) ||
      absl::StartsWith(id, kMadeUpIdPrefix)) {
    return InvalidArgument("the checkpoint name ", Quoted(id), " is the server's to give, as are ",
                           R"("latest", "best" and all that start with "auto-" or "save-")");
  }
  return absl::OkStatus();
}

}  // namespace

KeptSession::KeptSession(std::string owner, std::shared_ptr<LiveSession> live)
    : name_(live->name()), owner_(std::move(owner)), live_(std::move(live)) {}

KeptSession::KeptSession(std::string name, std::unique_ptr<Shelf> shelf, StorageCounters& counters)
    : name_(std::move(name)),
      owner_(shelf->manifest().owner()),
      request_id_(shelf->manifest().request_id()),
      shelf_(std::move(shelf)),
      counters_(&counters) {}

absl::StatusOr<std::shared_ptr<KeptSession>> KeptSession::Create(
    FileSystem& files, const Path& folder, const v1::Manifest& manifest,
    std::unique_ptr<Training> training, bool paused, Hosting& hosting, StorageCounters& counters) {
  QUARRY_ASSIGN_OR_RETURN(Snapshot first, training->Save());
  first.record.mutable_progress()->set_state(paused ? v1::Progress::STATE_PAUSED
                                                    : v1::Progress::STATE_RUNNING);
  std::shared_ptr<KeptSession> kept;
  const absl::Status stored = [&] {
    QUARRY_ASSIGN_OR_RETURN(auto shelf, Shelf::Draft(files, folder, manifest));
    kept.reset(new KeptSession(folder.filename(), std::move(shelf), counters));
    QUARRY_RETURN_IF_ERROR(kept->Write(kAutosavePrefix, EncodedCheckpoint(first), true).status());
    return kept->shelf_->Publish();
  }();
  if (!stored.ok()) counters.CountFailure();
  QUARRY_RETURN_IF_ERROR(stored);
  kept->live_ = LiveSession::Start(kept->name_, std::move(training), paused, hosting);
  return kept;
}

std::shared_ptr<KeptSession> KeptSession::Revive(std::string name, std::unique_ptr<Shelf> shelf,
                                                 const Path& damaged_folder,
                                                 const SizeLimits& limits, Hosting& hosting,
                                                 StorageCounters& counters) {
  std::shared_ptr<KeptSession> kept(new KeptSession(std::move(name), std::move(shelf), counters));
  const absl::StatusOr<Snapshot> snapshot = kept->LoadNewest(damaged_folder);
  v1::Progress& progress = *kept->remains_.mutable_progress();
  const auto fail = [&progress](absl::string_view error) {
    progress.set_state(v1::Progress::STATE_FAILED);
    progress.set_error(std::string(error));
  };
  if (snapshot.ok()) progress = snapshot->record.progress();
  if (kept->shelf_->manifest().has_failure()) {
    progress = kept->shelf_->manifest().failure();
  } else if (kept->shelf_->crashes() > kCrashesTolerated) {
    fail(absl::StrCat("it crashed the server ", kept->shelf_->crashes(), " times"));
    kept->NoteFailure(kept->StoreFailure(progress)).IgnoreError();
  } else {
    // This failure is not stored: the cause may be gone at the next start.
    const absl::Status started =
        snapshot.ok() ? kept->Start(*snapshot, limits, hosting) : snapshot.status();
    if (started.ok()) return kept;
    fail(absl::StrCat("it could not be loaded: ", started.message()));
  }
  kept->remains_.set_name(kept->name_);
  if (snapshot.ok()) *kept->remains_.mutable_config() = snapshot->record.config();
  kept->remains_.mutable_config()->clear_env_files();
  Log(LogLevel::kError, "session came back as failed",
      {{"session", kept->name_}, {"error", progress.error()}});
  return kept;
}

absl::StatusOr<Snapshot> KeptSession::LoadNewest(const Path& damaged_folder) {
  while (true) {
    std::optional<ShelvedCheckpoint> newest = shelf_->Find(kLatestId);
    if (!newest) newest = shelf_->Find(kBestId);
    if (!newest) return absl::DataLossError("it has no sound checkpoint; see the server's log");
    QUARRY_ASSIGN_OR_RETURN(const auto file, shelf_->Read(*newest));
    absl::StatusOr<Snapshot> snapshot = DecodeCheckpoint(*file);
    // Only an autosave is sure to stay, so one is due.
    if (!newest->is_autosave()) stored_version_ = std::numeric_limits<uint64_t>::max();
    if (!IsDamage(snapshot.status())) return snapshot;
    ++counters_->damaged_checkpoints;
    const absl::StatusOr<Path> aside = shelf_->SetAside(*newest, damaged_folder);
    Log(LogLevel::kError, "damaged checkpoint set aside; falling back to the one before",
        {{"session", name_},
         {"checkpoint", newest->id},
         {"error", snapshot.status().message()},
         {"path", aside.ok() ? absl::string_view(aside->native()) : aside.status().message()}});
  }
}

absl::Status KeptSession::Start(const Snapshot& snapshot, const SizeLimits& limits,
                                Hosting& hosting) {
  const CrashBlame blame(name_);
  const v1::Progress& progress = snapshot.record.progress();
  QUARRY_ASSIGN_OR_RETURN(auto training, Training::Restore(snapshot, limits));
  live_ = LiveSession::Start(name_, std::move(training),
                             progress.state() == v1::Progress::STATE_PAUSED, hosting);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<LiveSession>> KeptSession::RequireLive() const {
  if (live_) return live_;
  return FailedPrecondition("session ", Quoted(name_), " has failed: ", remains_.progress().error(),
                            ". A new session can start from one of its checkpoints");
}

void KeptSession::CountIn(Ledger& ledger) {
  {
    const std::lock_guard lock(entry_mutex_);
    entry_.emplace(ledger, Caller{owner_});
  }
  Recount();
}

void KeptSession::Recount() {
  const std::lock_guard lock(entry_mutex_);
  if (!entry_) return;
  entry_->Set({.sessions = 1,
               .memory_bytes = live_ ? live_->memory_estimate() : 0,
               .disk_bytes = shelf_ ? shelf_->bytes() : 0});
}

absl::Status KeptSession::Store() {
  if (!shelf_ || !live_) return absl::OkStatus();
  const std::lock_guard lock(disk_mutex_);
  return shelf_->gone() ? absl::OkStatus() : NoteFailure(StoreChanges());
}

bool KeptSession::ClaimQueuedStore() { return shelf_ && live_ && !store_queued_.exchange(true); }

void KeptSession::StoreQueued() {
  store_queued_ = false;
  Store().IgnoreError();
}

absl::Status KeptSession::Retire() {
  if (!live_) return absl::OkStatus();
  AwaitReply<absl::Status>([this](Done done) {
    live_->Close(absl::UnavailableError("the server is stopping"), std::move(done));
  }).IgnoreError();
  if (shelf_) {
    const std::lock_guard lock(disk_mutex_);
    shelf_->ForgetCrashes();
  }
  return Store();
}

absl::StatusOr<LiveSession::Saved> KeptSession::Capture() {
  QUARRY_RETURN_IF_ERROR(RequireLive().status());
  return AwaitReply<absl::StatusOr<LiveSession::Saved>>(
      [this](Reply<LiveSession::Saved> reply) { live_->Save(std::move(reply)); });
}

absl::Status KeptSession::StoreChanges() {
  if (live_->progress().state() != v1::Progress::STATE_FAILED) {
    if (live_->version() == stored_version_) return absl::OkStatus();
    const absl::StatusOr<LiveSession::Saved> saved = Capture();
    if (saved.ok()) {
      QUARRY_RETURN_IF_ERROR(StoreBest(saved->best));
      QUARRY_RETURN_IF_ERROR(
          Write(kAutosavePrefix, EncodedCheckpoint(*saved->latest), true).status());
      stored_version_ = saved->version;
      return absl::OkStatus();
    }
  }
  // Capturing fails only for a session that has failed.
  return StoreFailure(live_->progress());
}

// It goes first: a session restored from a later checkpoint would not make it again.
absl::Status KeptSession::StoreBest(const std::shared_ptr<const Snapshot>& best) {
  if (!best || best == stored_best_.lock()) return absl::OkStatus();
  QUARRY_RETURN_IF_ERROR(Write(kBestId, EncodedCheckpoint(*best), false).status());
  stored_best_ = best;
  return absl::OkStatus();
}

absl::Status KeptSession::StoreFailure(const v1::Progress& progress) {
  if (shelf_->manifest().has_failure()) return absl::OkStatus();
  v1::Manifest manifest = shelf_->manifest();
  *manifest.mutable_failure() = progress;
  return shelf_->SetManifest(manifest);
}

absl::StatusOr<ShelvedCheckpoint> KeptSession::Write(absl::string_view id,
                                                     const EncodedCheckpoint& encoded,
                                                     bool numbered) {
  const auto start = std::chrono::steady_clock::now();
  QUARRY_ASSIGN_OR_RETURN(ShelvedCheckpoint written, shelf_->Add(id, encoded, numbered));
  Recount();
  ++counters_->saves;
  counters_->failing = false;
  counters_->saved_bytes += written.size;
  counters_->save_microseconds +=
      (std::chrono::steady_clock::now() - start) / std::chrono::microseconds(1);
  return written;
}

absl::Status KeptSession::NoteFailure(absl::Status status) {
  if (!status.ok()) {
    counters_->CountFailure();
    Log(LogLevel::kError, "save failed", {{"session", name_}, {"error", status.message()}});
  }
  return status;
}

absl::StatusOr<ShelvedCheckpoint> KeptSession::SaveAs(
    const std::string& id, const std::function<absl::Status(uint64_t)>& admit) {
  if (!id.empty()) QUARRY_RETURN_IF_ERROR(CheckNewId(id));
  if (!shelf_) {
    return FailedPrecondition("session ", Quoted(name_), " has no learner and is never stored");
  }
  const std::lock_guard lock(disk_mutex_);
  if (shelf_->gone()) return absl::NotFoundError("the session has been deleted");
  if (shelf_->Find(id)) {
    return absl::AlreadyExistsError(
        absl::StrCat("session ", Quoted(name_), " already has a checkpoint ", Quoted(id)));
  }
  if (shelf_->checkpoints().size() >= kMostCheckpoints) {
    return absl::ResourceExhaustedError(
        absl::StrCat("a session may have ", kMostCheckpoints, " checkpoints; delete one first"));
  }
  QUARRY_ASSIGN_OR_RETURN(const LiveSession::Saved saved, Capture());
  const EncodedCheckpoint encoded(*saved.latest);
  QUARRY_RETURN_IF_ERROR(admit(encoded.size()));
  QUARRY_RETURN_IF_ERROR(NoteFailure(StoreBest(saved.best)));
  absl::StatusOr<ShelvedCheckpoint> written =
      Write(id.empty() ? kMadeUpIdPrefix : id, encoded, id.empty());
  QUARRY_RETURN_IF_ERROR(NoteFailure(written.status()));
  return written;
}

absl::StatusOr<ShelvedCheckpoint> KeptSession::FindCheckpoint(const std::string& id) const {
  std::vector<ShelvedCheckpoint> all;
  if (shelf_ && !shelf_->gone()) {
    if (std::optional<ShelvedCheckpoint> found = shelf_->Find(id)) return *found;
    all = shelf_->checkpoints();
  }
  const auto name = [](std::string* out, const ShelvedCheckpoint& kept) { *out += kept.id; };
  return absl::NotFoundError(absl::StrCat("session ", Quoted(name_), " has no checkpoint ",
                                          Quoted(id), "; it has ",
                                          all.empty() ? "none" : absl::StrJoin(all, ", ", name)));
}

absl::StatusOr<std::unique_ptr<ReadableFile>> KeptSession::OpenCheckpoint(const std::string& id) {
  // If the disk is full, what was stored before is still worth having.
  if (id == kLatestId || id == kBestId) Store().IgnoreError();
  const std::lock_guard lock(disk_mutex_);
  QUARRY_ASSIGN_OR_RETURN(const ShelvedCheckpoint checkpoint, FindCheckpoint(id));
  return shelf_->Read(checkpoint);
}

absl::Status KeptSession::DeleteCheckpoint(const std::string& id) {
  // It may be what the session would come back from. On a full disk, deleting must work anyway.
  Store().IgnoreError();
  const std::lock_guard lock(disk_mutex_);
  QUARRY_ASSIGN_OR_RETURN(const ShelvedCheckpoint checkpoint, FindCheckpoint(id));
  if (id == kLatestId || checkpoint.is_autosave()) {
    return FailedPrecondition("the session needs its autosaves to come back after a restart; they ",
                              "are pruned by the server, and deleted with the session");
  }
  absl::Status removed = shelf_->Remove(id);
  Recount();
  return removed;
}

absl::Status KeptSession::Delete(bool& gone) {
  const std::lock_guard lock(disk_mutex_);
  absl::Status destroyed = shelf_ ? shelf_->Destroy() : absl::OkStatus();
  gone = !shelf_ || shelf_->gone();
  if (const std::lock_guard counting(entry_mutex_); gone) entry_.reset();
  if (gone && live_) {
    live_->Close(absl::NotFoundError(absl::StrCat("session ", Quoted(name_), " was deleted")),
                 [](const absl::Status&) {});
  }
  return destroyed;
}

}  // namespace quarry
