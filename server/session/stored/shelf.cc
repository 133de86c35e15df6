#include "session/stored/shelf.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "log/log.h"
#include "session/stored/caller.h"
#include "session/stored/crash_blame.h"
#include "store/envelope.h"

namespace quarry {
namespace {

constexpr char kManifestFile[] = "manifest";

std::string FileNameOf(const ShelvedCheckpoint& checkpoint) {
  return absl::StrFormat("%06d.%s.quarry", checkpoint.sequence, checkpoint.id);
}

std::optional<ShelvedCheckpoint> ParseFileName(const FolderEntry& entry) {
  const std::vector<std::string> words = absl::StrSplit(entry.name, '.');
  ShelvedCheckpoint checkpoint{.size = entry.size};
  if (words.size() != 3 || !absl::SimpleAtoi(words[0], &checkpoint.sequence) ||
      !CheckName("checkpoint", words[1]).ok()) {
    return std::nullopt;
  }
  checkpoint.id = words[1];
  if (FileNameOf(checkpoint) != entry.name) return std::nullopt;
  return checkpoint;
}

absl::StatusOr<v1::Manifest> DecodeManifest(const ReadableFile& file) {
  QUARRY_ASSIGN_OR_RETURN(const EnvelopeReader reader, EnvelopeReader::Open(file));
  QUARRY_ASSIGN_OR_RETURN(const std::string bytes, reader.Read(0));
  v1::Manifest manifest;
  if (!manifest.ParseFromString(bytes)) return absl::DataLossError("the file is not a manifest");
  return manifest;
}

// Leaves `message` empty if the file is damaged.
template <typename Message, typename Decode>
absl::Status ReadIfSound(FileSystem& files, const Path& path, Decode decode, Message& message) {
  QUARRY_ASSIGN_OR_RETURN(const auto file, files.Open(path));
  absl::StatusOr<Message> read = decode(*file);
  if (read.ok()) {
    message = *std::move(read);
    return absl::OkStatus();
  }
  if (!IsDamage(read.status())) return WithContext(read.status(), path.string());
  Log(LogLevel::kWarning, "file damaged",
      {{"path", path.native()}, {"error", read.status().message()}});
  return absl::OkStatus();
}

}  // namespace

bool ShelvedCheckpoint::is_autosave() const { return absl::StartsWith(id, kAutosavePrefix); }

absl::StatusOr<std::unique_ptr<Shelf>> Shelf::Draft(FileSystem& files, const Path& folder,
                                                    const v1::Manifest& manifest) {
  std::unique_ptr<Shelf> shelf(new Shelf(files, TemporaryBeside(folder)));
  shelf->destination_ = folder;
  QUARRY_RETURN_IF_ERROR(files.CreateFolder(shelf->folder_));
  QUARRY_RETURN_IF_ERROR(shelf->SetManifest(manifest));
  return shelf;
}

absl::StatusOr<std::unique_ptr<Shelf>> Shelf::Open(FileSystem& files, const Path& folder) {
  std::unique_ptr<Shelf> shelf(new Shelf(files, folder));
  QUARRY_ASSIGN_OR_RETURN(const std::vector<FolderEntry> entries, files.List(folder));
  for (const FolderEntry& entry : entries) {
    if (!entry.is_folder) QUARRY_RETURN_IF_ERROR(shelf->Scan(entry));
  }
  std::ranges::sort(shelf->checkpoints_, {}, &ShelvedCheckpoint::sequence);
  return shelf;
}

absl::Status Shelf::Scan(const FolderEntry& entry) {
  const Path path = folder_ / entry.name;
  if (entry.name == kManifestFile) return ReadIfSound(files_, path, DecodeManifest, manifest_);
  if (entry.name == kCrashesFile) crashes_ = static_cast<int>(entry.size);
  if (IsTemporary(entry.name)) leftovers_.push_back(path);
  if (std::optional<ShelvedCheckpoint> checkpoint = ParseFileName(entry)) {
    QUARRY_RETURN_IF_ERROR(ReadIfSound(files_, path, DecodeSummary, checkpoint->summary));
    last_sequence_ = std::max(last_sequence_, checkpoint->sequence);
    Remember(*checkpoint);
  }
  return absl::OkStatus();
}

Shelf::~Shelf() {
  if (!destination_.empty()) files_.Remove(folder_).IgnoreError();
}

absl::Status Shelf::Publish() {
  QUARRY_RETURN_IF_ERROR(files_.Rename(folder_, destination_));
  folder_ = std::exchange(destination_, {});
  absl::Status synced = files_.SyncFolder(folder_.parent_path());
  if (!synced.ok()) Destroy().IgnoreError();
  return synced;
}

absl::Status Shelf::Destroy() {
  if (gone_) return absl::OkStatus();
  const Path doomed = TemporaryBeside(folder_);
  QUARRY_RETURN_IF_ERROR(files_.Rename(folder_, doomed));
  gone_ = true;
  // Until the new name is durable, a power cut could bring back a folder with files missing.
  QUARRY_RETURN_IF_ERROR(files_.SyncFolder(folder_.parent_path()));
  files_.Remove(doomed).IgnoreError();
  return absl::OkStatus();
}

void Shelf::Tidy() {
  for (const Path& path : std::exchange(leftovers_, {})) files_.Remove(path).IgnoreError();
}

absl::Status Shelf::SetManifest(const v1::Manifest& manifest) {
  const std::string part = manifest.SerializeAsString();
  const absl::string_view view = part;
  QUARRY_RETURN_IF_ERROR(
      WriteAtomically(files_, folder_ / kManifestFile, EnvelopeHeader(Pieces(&view, 1)) + part));
  manifest_ = manifest;
  return absl::OkStatus();
}

void Shelf::ForgetCrashes() {
  if (std::exchange(crashes_, 0) > 0) files_.Remove(folder_ / kCrashesFile).IgnoreError();
}

std::vector<ShelvedCheckpoint> Shelf::checkpoints() const {
  const std::lock_guard lock(mutex_);
  return checkpoints_;
}

std::optional<ShelvedCheckpoint> Shelf::Find(absl::string_view id) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(checkpoints_.rbegin(), checkpoints_.rend(), [id](const auto& c) {
    return id == kLatestId ? c.id != kBestId : c.id == id;
  });
  return found == checkpoints_.rend() ? std::nullopt : std::optional(*found);
}

uint64_t Shelf::bytes() const {
  const std::lock_guard lock(mutex_);
  uint64_t total = 0;
  for (const ShelvedCheckpoint& checkpoint : checkpoints_) total += checkpoint.size;
  return total;
}

absl::StatusOr<std::unique_ptr<ReadableFile>> Shelf::Read(
    const ShelvedCheckpoint& checkpoint) const {
  return files_.Open(PathOf(checkpoint));
}

absl::StatusOr<ShelvedCheckpoint> Shelf::Add(absl::string_view id, const EncodedCheckpoint& encoded,
                                             bool numbered) {
  const int64_t sequence = ++last_sequence_;
  const ShelvedCheckpoint checkpoint{sequence,
                                     numbered ? absl::StrCat(id, sequence) : std::string(id),
                                     encoded.size(), encoded.summary()};
  if (absl::Status written = WriteAtomically(files_, PathOf(checkpoint), encoded.pieces());
      !written.ok()) {
    files_.Remove(PathOf(checkpoint)).IgnoreError();
    return written;
  }
  Remember(checkpoint);
  Prune();
  return checkpoint;
}

absl::StatusOr<std::unique_ptr<AtomicFile>> Shelf::Receive(absl::string_view id) {
  return AtomicFile::Create(files_, PathOf({++last_sequence_, std::string(id)}));
}

absl::StatusOr<ShelvedCheckpoint> Shelf::Keep(absl::string_view id, AtomicFile& received) {
  QUARRY_RETURN_IF_ERROR(received.Commit());
  ShelvedCheckpoint checkpoint{last_sequence_, std::string(id)};
  QUARRY_ASSIGN_OR_RETURN(const auto file, Read(checkpoint));
  QUARRY_ASSIGN_OR_RETURN(checkpoint.summary, VerifyCheckpoint(*file));
  checkpoint.size = file->size();
  Remember(checkpoint);
  return checkpoint;
}

absl::Status Shelf::Remove(absl::string_view id) {
  for (const ShelvedCheckpoint& checkpoint : checkpoints()) {
    if (checkpoint.id == id) QUARRY_RETURN_IF_ERROR(Discard(checkpoint));
  }
  return files_.SyncFolder(folder_);
}

absl::StatusOr<Path> Shelf::SetAside(const ShelvedCheckpoint& checkpoint, const Path& folder) {
  // Even if it cannot be moved, it must not be pruned.
  Forget(checkpoint);
  const Path aside = folder / absl::StrCat(folder_.filename().string(), ".", RandomSuffix(), ".",
                                           FileNameOf(checkpoint));
  QUARRY_RETURN_IF_ERROR(EnsureFolder(files_, folder));
  QUARRY_RETURN_IF_ERROR(files_.Rename(PathOf(checkpoint), aside));
  QUARRY_RETURN_IF_ERROR(files_.SyncFolder(folder));
  return aside;
}

Path Shelf::PathOf(const ShelvedCheckpoint& checkpoint) const {
  return folder_ / FileNameOf(checkpoint);
}

void Shelf::Remember(const ShelvedCheckpoint& checkpoint) {
  const std::lock_guard lock(mutex_);
  checkpoints_.push_back(checkpoint);
}

void Shelf::Forget(const ShelvedCheckpoint& checkpoint) {
  const std::lock_guard lock(mutex_);
  std::erase_if(checkpoints_,
                [&](const auto& kept) { return kept.sequence == checkpoint.sequence; });
}

absl::Status Shelf::Discard(const ShelvedCheckpoint& checkpoint) {
  QUARRY_RETURN_IF_ERROR(files_.Remove(PathOf(checkpoint)));
  Forget(checkpoint);
  return absl::OkStatus();
}

void Shelf::Prune() {
  int autosaves = 0;
  int bests = 0;
  const std::vector<ShelvedCheckpoint> all = checkpoints();
  for (const ShelvedCheckpoint& checkpoint : std::views::reverse(all)) {
    if ((checkpoint.is_autosave() && ++autosaves > kAutosavesKept) ||
        (checkpoint.id == kBestId && ++bests > 1)) {
      Discard(checkpoint).IgnoreError();
    }
  }
}

}  // namespace quarry
