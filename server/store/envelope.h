// The versioned, checksummed wrapping of every stored file: a list of parts, each of which can be
// read and checked alone. docs/checkpoints.md gives the layout.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/file_system.h"

namespace quarry {

inline constexpr uint32_t kFormatVersion = 1;

// The file is these bytes, then the parts.
std::string EnvelopeHeader(Pieces parts, uint32_t version = kFormatVersion);

// Errors: DATA_LOSS for a file that is cut or damaged, INVALID_ARGUMENT for one that is not
// Quarry's, UNIMPLEMENTED for a newer format. Never allocates more than the file's size.
class EnvelopeReader {
 public:
  // `file` must outlive the reader.
  static absl::StatusOr<EnvelopeReader> Open(const ReadableFile& file);

  size_t part_count() const { return parts_.size(); }
  absl::StatusOr<std::string> Read(size_t part) const;
  // Checks every part, in little memory.
  absl::Status Verify() const;

 private:
  struct Part {
    uint64_t offset;
    uint64_t size;
    uint64_t checksum;
  };

  explicit EnvelopeReader(const ReadableFile& file) : file_(&file) {}

  const ReadableFile* file_;
  std::vector<Part> parts_;
};

// Whether an error from reading is about the bytes themselves, and not the disk or a newer format.
inline bool IsDamage(const absl::Status& status) {
  return absl::IsDataLoss(status) || absl::IsInvalidArgument(status);
}

}  // namespace quarry
