#include "store/atomic_file.h"
#include "store/envelope.h"
#include "store/faulty_file_system.h"
#include "support/status.h"

namespace quarry {
namespace {

using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using Fault = FaultyFileSystem::Fault;

const std::vector<absl::string_view> kParts = {"first part", "", "the third and last part"};

std::string Sealed(uint32_t version = kFormatVersion) {
  return absl::StrCat(EnvelopeHeader(kParts, version), kParts[0], kParts[1], kParts[2]);
}

absl::Status ReadEveryPart(absl::string_view bytes) {
  const MemoryFile file(bytes);
  QUARRY_ASSIGN_OR_RETURN(const EnvelopeReader reader, EnvelopeReader::Open(file));
  absl::Status status;
  for (size_t part = 0; part < reader.part_count(); ++part) {
    const absl::StatusOr<std::string> read = reader.Read(part);
    EXPECT_EQ(read.value_or(std::string(kParts[part])), kParts[part]);
    status.Update(read.status());
  }
  EXPECT_EQ(reader.Verify(), status);
  return status;
}

TEST(Envelope, GivesBackItsParts) { Must(ReadEveryPart(Sealed())); }

TEST(Envelope, ReportsEveryFlippedBitAsDamage) {
  for (size_t bit = 0; bit < Sealed().size() * 8; ++bit) {
    std::string bytes = Sealed();
    bytes[bit / 8] ^= 1 << (bit % 8);
    const absl::Status status = ReadEveryPart(bytes);
    ASSERT_TRUE(absl::IsDataLoss(status)) << bit << " " << status;
    ASSERT_THAT(ErrorOf(status), HasSubstr("damaged")) << bit;
  }
}

TEST(Envelope, ReportsEveryCut) {
  for (size_t size = 0; size < Sealed().size(); ++size) {
    const absl::Status status = ReadEveryPart(Sealed().substr(0, size));
    ASSERT_TRUE(absl::IsDataLoss(status)) << size << " " << status;
    ASSERT_THAT(ErrorOf(status), HasSubstr(size == 0 ? "empty" : "cut short")) << size;
  }
}

TEST(Envelope, NamesForeignNewerAndOverlongFiles) {
  EXPECT_THAT(ErrorOf(ReadEveryPart("PK")), HasSubstr("not a Quarry checkpoint"));
  EXPECT_THAT(ErrorOf(ReadEveryPart(std::string(99, 0))), HasSubstr("not a Quarry checkpoint"));
  EXPECT_THAT(ErrorOf(ReadEveryPart(Sealed() + "\r\n")), HasSubstr("2 stray bytes"));
  const absl::Status newer = ReadEveryPart(Sealed(kFormatVersion + 1));
  EXPECT_THAT(ErrorOf(newer), HasSubstr("newer Quarry"));
  EXPECT_FALSE(IsDamage(newer));
}

TEST(MemoryFile, ReadsAcrossItsPieces) {
  const MemoryFile file(kParts);
  EXPECT_EQ(Must(ReadRange(file, 6, 7)), "partthe");
  EXPECT_FALSE(ReadRange(file, file.size() - 1, 2).ok());
}

TEST(AtomicWrite, LeavesTheOldOrTheNewWhateverFails) {
  for (const Fault fault : {Fault::kOnce, Fault::kFromThenOn}) {
    for (uint32_t power_cut = 0; power_cut < 8; ++power_cut) {
      for (int call = 0, faults = 1; faults > 0; ++call) {
        FaultyFileSystem disk;
        Must(EnsureFolder(disk, "/a/b"));
        Must(WriteAtomically(disk, "/a/b/file", "old contents"));
        disk.FailCall(call, fault);
        const absl::Status written = WriteAtomically(disk, "/a/b/file", "new contents");
        faults = disk.faults();
        ASSERT_EQ(written.ok(), faults == 0);
        disk.Heal();
        ASSERT_TRUE(fault != Fault::kOnce || Must(disk.List("/a/b")).size() == 1);
        disk.CutPower(power_cut);
        ASSERT_THAT(Must(ReadFile(disk, "/a/b/file")),
                    AnyOf("new contents", written.ok() ? "new contents" : "old contents"));
      }
    }
  }
}

class LocalDisk : public ::testing::Test {
 protected:
  LocalDisk() { Must(EnsureFolder(files_, folder_)); }
  ~LocalDisk() override { files_.Remove(folder_).IgnoreError(); }

  FileSystem& files_ = LocalFileSystem();
  const Path folder_ = Path(::testing::TempDir()) / ("quarry-store-" + RandomSuffix());
};

TEST_F(LocalDisk, WritesMorePiecesThanOneSystemCallTakes) {
  const std::vector<absl::string_view> pieces(5000, "abc");
  Must(WriteAtomically(files_, folder_ / "file", pieces));
  EXPECT_EQ(Must(ReadFile(files_, folder_ / "file")),
            Must(ReadRange(MemoryFile(pieces), 0, 15000)));
}

TEST_F(LocalDisk, NeitherListsLinksNorWritesThroughThem) {
  Must(WriteAtomically(files_, folder_ / "target", "kept"));
  std::filesystem::create_symlink(folder_ / "target", folder_ / "link");
  EXPECT_THAT(Must(files_.List(folder_)), ElementsAre(Field(&FolderEntry::name, "target")));
  EXPECT_FALSE(files_.Create(folder_ / "link").ok());
  Must(WriteAtomically(files_, folder_ / "link", "other"));
  EXPECT_EQ(Must(ReadFile(files_, folder_ / "target")), "kept");
}

TEST_F(LocalDisk, ErrorsNameThePath) {
  EXPECT_THAT(ErrorOf(files_.Open(folder_ / "absent")), HasSubstr("absent: No such file"));
  EXPECT_THAT(ErrorOf(files_.Open(folder_)), HasSubstr("is not a file"));
}

TEST_F(LocalDisk, ALockHasOneHolder) {
  auto lock = Must(files_.Lock(folder_ / "lock"));
  EXPECT_TRUE(absl::IsUnavailable(files_.Lock(folder_ / "lock").status()));
  lock.reset();
  EXPECT_TRUE(files_.Lock(folder_ / "lock").ok());
}

}  // namespace
}  // namespace quarry
