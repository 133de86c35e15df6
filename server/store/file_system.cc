#include "store/file_system.h"

#include <algorithm>

namespace quarry {

MemoryFile::MemoryFile(Pieces pieces) : pieces_(pieces.begin(), pieces.end()) {
  for (const absl::string_view piece : pieces_) size_ += piece.size();
}

absl::Status MemoryFile::Read(uint64_t offset, std::span<char> into) const {
  for (const absl::string_view piece : pieces_) {
    if (offset < piece.size()) {
      into = into.subspan(piece.copy(into.data(), into.size(), offset));
    }
    offset -= std::min<uint64_t>(offset, piece.size());
  }
  return into.empty() ? absl::OkStatus() : absl::OutOfRangeError("read past the end of a file");
}

absl::StatusOr<std::string> ReadRange(const ReadableFile& file, uint64_t offset, uint64_t size) {
  std::string bytes(size, '\0');
  QUARRY_RETURN_IF_ERROR(file.Read(offset, bytes));
  return bytes;
}

absl::StatusOr<std::string> ReadFile(FileSystem& files, const Path& path) {
  QUARRY_ASSIGN_OR_RETURN(const auto file, files.Open(path));
  return ReadRange(*file, 0, file->size());
}

}  // namespace quarry
