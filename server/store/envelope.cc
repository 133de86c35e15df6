#include "store/envelope.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

namespace quarry {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<char, 8> kMagic = {'\x89', 'Q', 'U', 'A', 'R', 'R', 'Y', '\n'};

// Every version keeps this layout, so that a newer file can be told from a damaged one.
struct FixedHeader {
  std::array<char, 8> magic;
  uint32_t version;
  uint32_t part_count;
  uint64_t table_checksum;
  // Of the three fields before it.
  uint64_t checksum;
};

struct TableRow {
  uint64_t size;
  uint64_t checksum;
};

template <typename T>
std::span<char> BytesOf(T* values, size_t count = 1) {
  return {reinterpret_cast<char*>(values), count * sizeof(T)};
}

uint64_t Checksum(std::span<const char> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

uint64_t OwnChecksum(FixedHeader header) {
  return Checksum(BytesOf(&header).first(offsetof(FixedHeader, checksum)).subspan(kMagic.size()));
}

absl::Status CutShort(uint64_t size) {
  return absl::DataLossError(absl::StrCat("the file is cut short: it ends after ", size, " bytes"));
}

absl::Status Damaged(absl::string_view what) {
  return absl::DataLossError(absl::StrCat("the file is damaged: ", what));
}

absl::Status WrongChecksum(size_t part) {
  return Damaged(absl::StrCat("part ", part, " does not match its checksum"));
}

absl::StatusOr<FixedHeader> ReadFixedHeader(const ReadableFile& file) {
  if (file.size() == 0) return absl::DataLossError("the file is empty");
  FixedHeader header{};
  const size_t present = std::min<uint64_t>(file.size(), sizeof(header));
  QUARRY_RETURN_IF_ERROR(file.Read(0, BytesOf(&header).first(present)));
  const bool marked = std::equal(kMagic.begin(), kMagic.begin() + std::min(present, kMagic.size()),
                                 header.magic.begin());
  const bool intact = header.checksum == OwnChecksum(header);
  if (!marked && !intact) return InvalidArgument("the file is not a Quarry checkpoint");
  if (present < sizeof(header)) return CutShort(present);
  if (!marked || !intact) return Damaged("its header does not match its checksum");
  if (header.version > kFormatVersion) {
    return absl::UnimplementedError(
        absl::StrCat("the file is in format ", header.version, ", from a newer Quarry; this one ",
                     "reads formats up to ", kFormatVersion, ", so upgrade it"));
  }
  return header;
}

}  // namespace

std::string EnvelopeHeader(Pieces parts, uint32_t version) {
  std::vector<TableRow> rows;
  for (const absl::string_view part : parts) rows.push_back({part.size(), Checksum(part)});
  const std::span<char> table = BytesOf(rows.data(), rows.size());
  FixedHeader header{kMagic, version, static_cast<uint32_t>(rows.size()), Checksum(table)};
  header.checksum = OwnChecksum(header);
  return std::string(BytesOf(&header).data(), sizeof(header)).append(table.begin(), table.end());
}

absl::StatusOr<EnvelopeReader> EnvelopeReader::Open(const ReadableFile& file) {
  QUARRY_ASSIGN_OR_RETURN(const FixedHeader header, ReadFixedHeader(file));
  uint64_t offset = sizeof(header) + uint64_t{header.part_count} * sizeof(TableRow);
  if (offset > file.size()) return CutShort(file.size());
  std::vector<TableRow> rows(header.part_count);
  const std::span<char> table = BytesOf(rows.data(), rows.size());
  QUARRY_RETURN_IF_ERROR(file.Read(sizeof(header), table));
  if (Checksum(table) != header.table_checksum) {
    return Damaged("its table of parts does not match its checksum");
  }
  EnvelopeReader reader(file);
  for (const TableRow& row : rows) {
    if (row.size > file.size() - offset) return CutShort(file.size());
    reader.parts_.push_back({offset, row.size, row.checksum});
    offset += row.size;
  }
  if (offset < file.size()) {
    return Damaged(absl::StrCat(file.size() - offset, " stray bytes follow its last part"));
  }
  return reader;
}

absl::StatusOr<std::string> EnvelopeReader::Read(size_t part) const {
  if (part >= parts_.size()) return Damaged(absl::StrCat("part ", part, " is missing"));
  QUARRY_ASSIGN_OR_RETURN(std::string bytes,
                          ReadRange(*file_, parts_[part].offset, parts_[part].size));
  if (Checksum(bytes) != parts_[part].checksum) return WrongChecksum(part);
  return bytes;
}

absl::Status EnvelopeReader::Verify() const {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash(XXH3_createState(),
                                                                      XXH3_freeState);
  std::vector<char> buffer(std::min<uint64_t>(file_->size(), 1 << 18));
  for (size_t index = 0; index < parts_.size(); ++index) {
    const Part& part = parts_[index];
    XXH3_64bits_reset(hash.get());
    for (uint64_t done = 0; done < part.size; done += buffer.size()) {
      const std::span chunk(buffer.data(), std::min<uint64_t>(buffer.size(), part.size - done));
      QUARRY_RETURN_IF_ERROR(file_->Read(part.offset + done, chunk));
      XXH3_64bits_update(hash.get(), chunk.data(), chunk.size());
    }
    if (XXH3_64bits_digest(hash.get()) != part.checksum) return WrongChecksum(index);
  }
  return absl::OkStatus();
}

}  // namespace quarry
