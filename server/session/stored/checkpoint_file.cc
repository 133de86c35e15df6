#include "session/stored/checkpoint_file.h"

#include <chrono>

#include "absl/strings/str_join.h"
#include "store/atomic_file.h"
#include "store/envelope.h"

namespace quarry {
namespace {

constexpr size_t kSummaryPart = 0;
constexpr size_t kContentsPart = 1;
constexpr size_t kFirstArrayPart = 2;

absl::Status Inconsistent(absl::string_view what) {
  return absl::DataLossError(absl::StrCat("the checkpoint is inconsistent: ", what));
}

template <typename Message>
absl::StatusOr<Message> ParsePart(const EnvelopeReader& reader, size_t part) {
  if (reader.part_count() < kFirstArrayPart) {
    return InvalidArgument("the file is Quarry's, but not a checkpoint");
  }
  QUARRY_ASSIGN_OR_RETURN(const std::string bytes, reader.Read(part));
  Message message;
  if (!message.ParseFromString(bytes)) {
    return Inconsistent(absl::StrCat("part ", part, " is not a ", message.GetTypeName()));
  }
  return message;
}

absl::StatusOr<v1::CheckpointContents> ParseContents(const EnvelopeReader& reader) {
  QUARRY_ASSIGN_OR_RETURN(auto contents, ParsePart<v1::CheckpointContents>(reader, kContentsPart));
  if (contents.arrays_size() != reader.part_count() - kFirstArrayPart) {
    return Inconsistent(absl::StrCat("it lists ", contents.arrays_size(), " arrays and holds ",
                                     reader.part_count() - kFirstArrayPart));
  }
  return contents;
}

}  // namespace

EncodedCheckpoint::EncodedCheckpoint(const Snapshot& snapshot) {
  summary_.set_steps(snapshot.record.progress().steps());
  summary_.set_digest(LearnerDigest(snapshot));
  summary_.set_create_time(
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count());
  summary_part_ = summary_.SerializeAsString();

  v1::CheckpointContents contents;
  *contents.mutable_record() = snapshot.record;
  for (const auto& [path, array] : snapshot.state) {
    v1::CheckpointContents::Array& entry = *contents.add_arrays();
    entry.set_path(path);
    entry.set_type(array.type);
  }
  contents_part_ = contents.SerializeAsString();

  pieces_ = {{}, summary_part_, contents_part_};
  for (const auto& [path, array] : snapshot.state) pieces_.emplace_back(array.bytes);
  header_ = EnvelopeHeader(pieces().subspan(1));
  pieces_.front() = header_;
}

std::string EncodeCheckpoint(const Snapshot& snapshot) {
  const EncodedCheckpoint encoded(snapshot);
  return absl::StrJoin(encoded.pieces(), "");
}

absl::StatusOr<Snapshot> DecodeCheckpoint(absl::string_view bytes) {
  return DecodeCheckpoint(MemoryFile(bytes));
}

absl::StatusOr<Snapshot> DecodeCheckpoint(const ReadableFile& file) {
  QUARRY_ASSIGN_OR_RETURN(const EnvelopeReader reader, EnvelopeReader::Open(file));
  QUARRY_RETURN_IF_ERROR(ParsePart<v1::CheckpointSummary>(reader, kSummaryPart).status());
  QUARRY_ASSIGN_OR_RETURN(v1::CheckpointContents contents, ParseContents(reader));
  Snapshot snapshot{.record = std::move(*contents.mutable_record())};
  size_t part = kFirstArrayPart;
  for (const v1::CheckpointContents::Array& entry : contents.arrays()) {
    QUARRY_ASSIGN_OR_RETURN(std::string bytes, reader.Read(part++));
    if (!snapshot.state.emplace(entry.path(), StateArray{entry.type(), std::move(bytes)}).second) {
      return Inconsistent(absl::StrCat("it lists ", Quoted(entry.path()), " twice"));
    }
  }
  return snapshot;
}

absl::StatusOr<v1::CheckpointSummary> DecodeSummary(const ReadableFile& file) {
  QUARRY_ASSIGN_OR_RETURN(const EnvelopeReader reader, EnvelopeReader::Open(file));
  return ParsePart<v1::CheckpointSummary>(reader, kSummaryPart);
}

absl::StatusOr<v1::CheckpointSummary> VerifyCheckpoint(const ReadableFile& file) {
  QUARRY_ASSIGN_OR_RETURN(const EnvelopeReader reader, EnvelopeReader::Open(file));
  QUARRY_RETURN_IF_ERROR(reader.Verify());
  QUARRY_RETURN_IF_ERROR(ParseContents(reader).status());
  return ParsePart<v1::CheckpointSummary>(reader, kSummaryPart);
}

absl::Status WriteCheckpoint(const Path& path, const Snapshot& snapshot, FileSystem& files) {
  return WriteAtomically(files, path, EncodedCheckpoint(snapshot).pieces());
}

absl::StatusOr<Snapshot> ReadCheckpoint(const Path& path, FileSystem& files) {
  QUARRY_ASSIGN_OR_RETURN(const auto file, files.Open(path));
  absl::StatusOr<Snapshot> snapshot = DecodeCheckpoint(*file);
  if (!snapshot.ok()) return WithContext(snapshot.status(), path.string());
  return snapshot;
}

}  // namespace quarry
