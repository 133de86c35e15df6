#include <cmath>
#include <latch>

#include "manager/rig.h"
#include "session/describe.h"
#include "session/outcomes.h"
#include "session/stored/crash_blame.h"
#include "session/stored/data_folder.h"
#include "store/envelope.h"

namespace quarry {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using Fault = FaultyFileSystem::Fault;
using Progress = v1::Progress;

v1::SessionConfig Unchecked(const std::string& learner = "q-learning") {
  v1::SessionConfig config = SmallConfig(learner);
  config.set_checks(v1::CHECKS_NONE);
  return config;
}

// Its state stops being finite after ten steps.
class Diverging : public Learner {
 public:
  void SetCopies(int) override {}
  void Abandon(int) override {}
  void Act(int, const Situation&, Random&, std::span<float> action) override { action[0] = 0; }
  void Observe(int, const Transition&) override { weight_ *= 1e30; }
  std::shared_ptr<const Policy> Freeze() const override { return nullptr; }
  void Archive(StateArchive archive) override { archive.Value("weight", weight_); }

 private:
  double weight_ = 1;
};

// Registered only once it is needed, since other tests walk the registry.
v1::SessionConfig DivergingConfig() {
  Learners::Add({.name = "test-diverging",
                 .estimate_memory = [](const LearnerSetup&) { return 8; },
                 .create = [](const LearnerSetup&) { return std::make_unique<Diverging>(); }});
  return Unchecked("test-diverging");
}

Path NewestFile(FileSystem& disk, const std::string& session) {
  const Path folder = kRoot / kSessionsFolder / session;
  const std::vector<FolderEntry> entries = Must(disk.List(folder));
  return folder / entries[entries.size() - 2].name;
}

void Damage(FileSystem& disk, const Path& path) {
  std::string bytes = Must(ReadFile(disk, path));
  bytes.back() ^= 1;
  Must(WriteAtomically(disk, path, bytes));
}

// What a script of calls was told, and so what must be found after a power cut.
struct Acknowledged {
  bool created = false;
  bool paused = false;
  bool doomed_deleted = false;
  bool uploaded = false;
  bool upload_deleted = false;
  bool checkpoint_deleted = false;
  std::string saved_digest;
  int64_t paused_steps = 0;
};

Acknowledged RunScript(Rig& rig, const std::string& upload) {
  Acknowledged told;
  if (!rig.status().ok()) return told;
  told.created = rig.Create("kept", 60).ok();
  rig.Settle("kept");
  if (const auto saved = rig->SaveCheckpoint(kAdmin, "kept", "named"); saved.ok()) {
    told.saved_digest = saved->file.summary.digest();
  }
  rig->SaveCheckpoint(kAdmin, "kept", "unwanted").IgnoreError();
  told.checkpoint_deleted =
      rig->DeleteCheckpoint(kAdmin, "sessions/kept/checkpoints/unwanted").ok();
  for (const int64_t steps : {70, 80, 90}) {
    rig->Resume(kAdmin, "kept", Steps(steps)).IgnoreError();
    rig.Settle("kept");
  }
  rig.Create("endless", 0, false, Unchecked()).IgnoreError();
  if (const auto paused = rig->Pause(kAdmin, "endless"); paused.ok()) {
    told.paused = true;
    told.paused_steps = paused->progress().steps();
  }
  rig.Create("doomed", 0, true).IgnoreError();
  told.doomed_deleted = rig->Delete(kAdmin, "doomed").ok();
  told.uploaded = rig.Upload("kept", upload).ok();
  rig.Upload("doomed", upload).IgnoreError();
  told.upload_deleted = rig->DeleteCheckpoint(kAdmin, "uploads/doomed").ok();
  return told;
}

void ExpectKept(Rig& rig, const Acknowledged& told, const Snapshot& unbroken) {
  const auto is_gone = [&](const char* name) {
    return absl::IsNotFound(rig->Load(kAdmin, name).status());
  };
  EXPECT_EQ(rig->counters().damaged_checkpoints, 0);
  EXPECT_EQ(rig->TakeCensus().sessions[Progress::STATE_FAILED], 0);
  if (told.created) {
    Must(rig->Resume(kAdmin, "kept", Steps(200)));
    rig.Settle("kept");
    EXPECT_EQ(rig.DigestOf("sessions/kept"), LearnerDigest(unbroken));
    EXPECT_THAT(rig.IdsOf("kept"), Contains(kBestId));
  }
  if (!told.saved_digest.empty()) {
    EXPECT_EQ(rig.DigestOf("sessions/kept/checkpoints/named"), told.saved_digest);
  }
  if (told.paused) {
    EXPECT_EQ(rig.ProgressOf("endless").state(), Progress::STATE_PAUSED);
    EXPECT_EQ(rig.ProgressOf("endless").steps(), told.paused_steps);
  }
  EXPECT_TRUE(!told.uploaded || rig.DigestOf("uploads/kept") == LearnerDigest(unbroken));
  EXPECT_TRUE(!told.doomed_deleted || is_gone("sessions/doomed"));
  EXPECT_TRUE(!told.upload_deleted || is_gone("uploads/doomed"));
  EXPECT_TRUE(!told.checkpoint_deleted || is_gone("sessions/kept/checkpoints/unwanted"));
}

TEST(Durability, NothingAcknowledgedIsLostWhicheverCallFails) {
  const Snapshot unbroken = Trained(200);
  const std::string upload = EncodeCheckpoint(unbroken);
  for (const Fault fault : {Fault::kOnce, Fault::kFromThenOn}) {
    int call = 0;
    for (int faults = 1; faults > 0 && !HasFailure(); ++call) {
      SCOPED_TRACE(absl::StrCat("call ", call, fault == Fault::kOnce ? " once" : " on"));
      FaultyFileSystem disk;
      disk.FailCall(call, fault);
      Acknowledged told;
      {
        Rig rig(disk);
        told = RunScript(rig, upload);
        faults = disk.faults();
        disk.FailCall(0, Fault::kFromThenOn);
      }
      disk.CutPower(call % 2 == 0 ? 0 : call);
      disk.Heal();
      Rig rig(disk);
      ExpectKept(rig, told, unbroken);
      EXPECT_TRUE(faults > 0 || (told.created && told.paused && told.uploaded));
    }
    EXPECT_GT(call, 100);
  }
}

TEST(Durability, AFullDiskIsAnErrorAndTrainingGoesOn) {
  FaultyFileSystem disk;
  Rig rig(disk);
  Must(rig.Create("a", 100, true));
  disk.FailCall(0, Fault::kFromThenOn);
  Must(rig->Resume(kAdmin, "a", std::nullopt));
  rig.Settle("a");
  EXPECT_EQ(rig.ProgressOf("a").steps(), 100);
  EXPECT_THAT(ErrorOf(rig->SaveCheckpoint(kAdmin, "a", "")), HasSubstr("No space left"));
  EXPECT_TRUE(rig->counters().failing);
  disk.Heal();
  rig.Settle("a");
  EXPECT_FALSE(rig->counters().failing);
  EXPECT_GE(rig->counters().save_failures, 2);
}

TEST(Durability, AutosavesArePrunedAndUnchangedSessionsLeftAlone) {
  FaultyFileSystem disk;
  Rig rig(disk);
  Must(rig.Create("a", 10, true, Unchecked()));
  Must(rig->SaveCheckpoint(kAdmin, "a", "first"));
  for (int64_t steps = 10; steps <= 60; steps += 10) {
    Must(rig->Resume(kAdmin, "a", Steps(steps)));
    rig.Settle("a");
  }
  const std::vector<std::string> ids = rig.IdsOf("a");
  EXPECT_THAT(ids, AllOf(SizeIs(Shelf::kAutosavesKept + 1), Contains("first")));
  EXPECT_THAT(Must(disk.List(kRoot / "sessions/a")), SizeIs(ids.size() + 1));
  rig.Settle("a");
  EXPECT_EQ(rig.IdsOf("a"), ids);
}

class Restart : public ::testing::Test {
 protected:
  Restart() {
    Rig rig(disk_);
    Must(rig.Create("a", 100, false, Unchecked()));
    rig.Settle("a");
  }

  FaultyFileSystem disk_;
};

TEST_F(Restart, ADamagedAutosaveIsSetAsideForTheOneBefore) {
  Damage(disk_, NewestFile(disk_, "a"));
  Rig rig(disk_);
  rig.Settle("a");
  EXPECT_EQ(rig->counters().damaged_checkpoints, 1);
  EXPECT_EQ(rig.ProgressOf("a").epoch_first_step_number(), 0);
  EXPECT_EQ(rig.DigestOf("sessions/a"), LearnerDigest(Trained(100)));
  Must(rig->Delete(kAdmin, "a"));
  EXPECT_THAT(Must(disk_.List(kRoot / kDamagedFolder)), SizeIs(1));
}

TEST_F(Restart, DeletingTheCheckpointThatASessionCameBackFromLosesNothing) {
  const Path newest = NewestFile(disk_, "a");
  Must(disk_.Rename(newest, newest.parent_path() / "000009.named.quarry"));
  Must(Rig(disk_)->DeleteCheckpoint(kAdmin, "sessions/a/checkpoints/named"));
  EXPECT_EQ(Rig(disk_).ProgressOf("a").epoch_first_step_number(), 100);
}

TEST_F(Restart, WithNoSoundCheckpointTheSessionHasFailed) {
  for (const FolderEntry& entry : Must(disk_.List(kRoot / "sessions/a"))) {
    Damage(disk_, kRoot / "sessions/a" / entry.name);
  }
  Rig rig(disk_);
  EXPECT_EQ(rig.ProgressOf("a").state(), Progress::STATE_FAILED);
  EXPECT_THAT(ErrorOf(rig->Resume(kAdmin, "a", Steps(200))), HasSubstr("no sound checkpoint"));
  Must(rig->Delete(kAdmin, "a"));
}

TEST_F(Restart, ANewerFormatStopsStartUpAndIsLeftUntouched) {
  const Path path = NewestFile(disk_, "a");
  const std::string newer = EnvelopeHeader({}, kFormatVersion + 1);
  Must(WriteAtomically(disk_, path, newer));
  EXPECT_THAT(ErrorOf(Rig(disk_).status()), AllOf(HasSubstr(path.string()), HasSubstr("newer")));
  EXPECT_EQ(Must(ReadFile(disk_, path)), newer);
}

TEST_F(Restart, ASessionThatKeepsCrashingComesBackFailedWithItsCheckpoints) {
  const Path crashes = kRoot / "sessions/a" / kCrashesFile;
  Must(WriteAtomically(disk_, crashes, "xx"));
  EXPECT_EQ(Rig(disk_).ProgressOf("a").state(), Progress::STATE_FINISHED);
  EXPECT_FALSE(disk_.Open(crashes).ok());
  Must(WriteAtomically(disk_, crashes, "xxx"));
  Rig rig(disk_);
  EXPECT_THAT(rig.ProgressOf("a").error(), HasSubstr("crashed the server 3 times"));
  Must(rig->Create(kAdmin, {.name = "b", .checkpoint = "sessions/a/checkpoints/latest"}));
  EXPECT_EQ(rig.ProgressOf("b").steps(), 100);
}

TEST_F(Restart, AFailedSessionStaysFailedAndKeepsItsGoodCheckpoint) {
  {
    Rig rig(disk_);
    Must(rig.Create("b", 20, false, DivergingConfig()));
    rig.Settle("b");
  }
  Rig rig(disk_);
  EXPECT_EQ(rig.ProgressOf("b").state(), Progress::STATE_FAILED);
  EXPECT_THAT(rig.ProgressOf("b").error(), HasSubstr("weight"));
  EXPECT_EQ(Must(rig->Load(kAdmin, "sessions/b/checkpoints/latest"))->record.progress().steps(), 0);
}

TEST_F(Restart, ABackupThatWasInterruptedIsNeverTakenForAWholeOne) {
  for (int call = 0, faults = 1; faults > 0; ++call) {
    const Path to = absl::StrCat("/backup-", call);
    disk_.FailCall(call, Fault::kFromThenOn);
    const bool copied = CopyDataFolder(disk_, kRoot, to).ok();
    faults = disk_.faults();
    disk_.CutPower(0);
    disk_.Heal();
    const auto again = CopyDataFolder(disk_, to, absl::StrCat("/restored-", call));
    ASSERT_TRUE(again.ok() || !copied) << call;
    ASSERT_TRUE(!again.ok() || again->files == 3) << call;
  }
}

TEST(Manager, ARetryGetsTheSessionThatTheFirstTryMadeEvenAfterARestart) {
  FaultyFileSystem disk;
  const v1::SessionConfig config = SmallConfig();
  const NewSession request{.config = &config, .paused = true, .request_id = "once"};
  std::string name;
  {
    Rig rig(disk);
    std::jthread rival([&] { Must(rig->Create(kAdmin, request)); });
    name = Must(rig->Create(kAdmin, request)).name();
  }
  Rig rig(disk);
  EXPECT_EQ(Must(rig->Create(kAdmin, request)).name(), name);
  EXPECT_EQ(rig->TakeCensus().usage.sessions, 1);
  EXPECT_TRUE(absl::IsAlreadyExists(rig.Create(name, 1)));
}

TEST(Manager, ATransientSessionHasNoLearnerAndNeverTouchesTheDisk) {
  FaultyFileSystem disk;
  Rig rig(disk);
  disk.FailCall(0, Fault::kFromThenOn);
  EXPECT_THAT(ErrorOf(rig->FindOrCreateTransient(kAdmin, "t", SmallConfig())),
              HasSubstr("no learner"));
  const auto live = Must(rig->FindOrCreateTransient(kAdmin, "t", SmallConfig("remote")));
  EXPECT_EQ(Must(rig->FindOrCreateTransient(kAdmin, "t", {})), live);
  rig.Settle("t");
  rig->Desert(*live);
  EXPECT_TRUE(absl::IsNotFound(rig->Find(kAdmin, Right::kWatch, "t").status()));
  EXPECT_EQ(disk.faults(), 0);
}

TEST(Manager, QuotasBindMembersSeparatelyAndFreeUpAgain) {
  const std::string file = EncodeCheckpoint(Trained(10));
  const Caller ada{"ada", Role::kMember};
  const Caller bo{"bo", Role::kMember};
  FaultyFileSystem disk;
  Rig rig(disk, {.server = {.sessions = 3},
                 .member = {.sessions = 1, .disk_bytes = file.size() * 3 / 2}});
  Must(rig.Upload("one", file, bo));
  EXPECT_THAT(ErrorOf(rig.Upload("two", file, bo)), HasSubstr("--member-sessions"));
  Must(rig.Create("a", 1, true, SmallConfig(), ada));
  EXPECT_THAT(ErrorOf(rig.Create("b", 1, true, SmallConfig(), ada)),
              HasSubstr("--member-sessions"));
  EXPECT_THAT(ErrorOf(rig.Upload("two", file, ada)), HasSubstr("--member-disk"));
  EXPECT_THAT(ErrorOf(rig->SaveCheckpoint(ada, "a", "")), HasSubstr("--member-disk"));
  Must(rig.Create("b", 1, true, SmallConfig(), bo));
  Must(rig.Create("c", 1));
  EXPECT_THAT(ErrorOf(rig.Create("d", 1)), HasSubstr("--max-sessions"));
  Must(rig->Delete(ada, "a"));
  Must(rig.Upload("two", file, ada));
  Must(rig.Create("d", 1));
}

TEST(Manager, TheMemoryBudgetCoversAllSessions) {
  const size_t each = Must(Session::Create(SmallConfig()))->memory_estimate();
  FaultyFileSystem disk;
  Rig rig(disk, {.server = {.memory_bytes = each * 5 / 2}});
  Must(rig.Create("a", 1));
  Must(rig.Create("b", 1));
  EXPECT_THAT(ErrorOf(rig.Create("c", 1)), HasSubstr("--max-memory"));
  auto borrowed = Must(rig->Borrow(kAdmin, {.transit_bytes = 2 * each}));
  EXPECT_THAT(ErrorOf(rig->Borrow(kAdmin, {.transit_bytes = each})),
              HasSubstr("being read or evaluated"));
  borrowed.reset();
  Must(rig->Borrow(kAdmin, {.transit_bytes = each}));
}

v1::SessionConfig OnClientsEnvironment() {
  v1::SessionConfig config;
  *config.mutable_client_env() = ToProto(Must(Session::Create(SmallConfig()))->spec());
  config.mutable_client_env()->clear_info();
  config.mutable_learner()->set_name("q-learning");
  return config;
}

// Why the session cannot begin with so many copies, if it cannot.
std::string Grow(Rig& rig, const std::string& name, int copies) {
  using Response = absl::StatusOr<std::shared_ptr<const v1::PlayEnvironmentResponse>>;
  const auto link = Must(rig->Find(kAdmin, Right::kMember, name))->LinkEnvironment();
  v1::PlayEnvironmentRequest request;
  const auto send = [&] {
    return Must(AwaitReply<Response>([&](auto reply) { link->Send(request, reply); }));
  };
  request.mutable_join()->set_player_id("a player of sixteen letters");
  request.mutable_join()->set_replace(true);
  send();
  request.set_sequence(1);
  request.mutable_begin()->set_copies(copies);
  request.mutable_begin()->mutable_view()->mutable_observations()->assign(4 * copies, 0);
  std::string refusal = send()->refusal().message();
  link->Drop();
  return refusal;
}

TEST(Manager, AMembersQuotaBindsAGrowingSessionAfterARestartToo) {
  const Quotas quotas{.member = {.memory_bytes = kMebibyte}};
  FaultyFileSystem disk;
  {
    Rig rig(disk, quotas);
    Must(rig.Create("hers", 0, false, OnClientsEnvironment(), {"ada", Role::kMember}));
    Must(rig.Create("his", 0, false, OnClientsEnvironment(), {"bo", Role::kAdmin}));
  }
  Rig rig(disk, quotas);
  EXPECT_THAT(Grow(rig, "hers", 10'000), HasSubstr("--member-memory"));
  EXPECT_EQ(Grow(rig, "his", 10'000), "");
}

TEST(Manager, ASessionMadeOnAFullServerGrowsOnceThereIsRoom) {
  FaultyFileSystem disk;
  Rig rig(disk, {.server = {.memory_bytes = 100 * kMebibyte}});
  auto most = Must(rig->Borrow(kAdmin, {.memory_bytes = 99 * kMebibyte}));
  Must(rig.Create("a", 0, false, OnClientsEnvironment()));
  most.reset();
  EXPECT_EQ(Grow(rig, "a", 10'000), "");
}

TEST(Manager, ALessonCutByACrashGoesOnWhereItsCheckpointWasMade) {
  v1::TeachRequest lesson;
  lesson.set_request_id("once");
  const auto teacher = Must(Session::Create(SmallConfig("random")));
  while (lesson.transitions().count() < 2000) {
    Must(teacher->Step());
    AppendTransitions(*teacher, *lesson.mutable_transitions());
  }
  const auto pupil = Must(Training::Create(SmallConfig()));
  Lesson begun = Must(Lesson::Create(pupil->session(), 0, lesson.transitions()));
  while (begun.left() > 700) begun.Step();
  pupil->lessons().Note("once", 0, begun.left());
  const std::string midway = EncodeCheckpoint(Must(pupil->Save()));
  while (!begun.done()) begun.Step();

  FaultyFileSystem disk;
  for (int start = 0; start < 2; ++start) {
    Rig rig(disk);
    if (start == 0) {
      Must(rig->Create(
          kAdmin, {.name = "a", .checkpoint = Must(rig.Upload("", midway)).name, .paused = true}));
    }
    const auto live = Must(rig->Find(kAdmin, Right::kMember, "a"));
    Must(AwaitReply<absl::StatusOr<v1::TeachResponse>>(
        [&](auto reply) { live->Teach(lesson, reply); }));
    EXPECT_EQ(rig.DigestOf("sessions/a"), LearnerDigest(Must(pupil->Save()))) << start;
  }
}

TEST(Manager, ARefusedUploadKeepsNothing) {
  FaultyFileSystem disk;
  Rig rig(disk);
  const std::string file = EncodeCheckpoint(Trained(10));
  EXPECT_THAT(ErrorOf(rig.Upload("a", file.substr(0, file.size() - 1))), HasSubstr("cut short"));
  EXPECT_THAT(Must(disk.List(kRoot / kUploadsFolder)), IsEmpty());
  EXPECT_EQ(rig->TakeCensus().usage.disk_bytes, 0);
}

TEST(Manager, AWellFormedCheckpointWithInconsistentSizesIsRefused) {
  FaultyFileSystem disk;
  Rig rig(disk);
  Snapshot snapshot = Trained(10);
  snapshot.record.mutable_config()->set_copies(2);
  const std::string file = EncodeCheckpoint(snapshot);
  EXPECT_THAT(ErrorOf(rig.Upload("", file)), HasSubstr("does not fit"));
  EXPECT_THAT(Must(disk.List(kRoot / kUploadsFolder)), IsEmpty());

  // With no room to load it, it is taken, and refused when it is used.
  auto all_room = Must(rig->Borrow(kAdmin, {.transit_bytes = Quota().memory_bytes}));
  const std::string name = Must(rig.Upload("", file)).name;
  all_room.reset();
  EXPECT_THAT(ErrorOf(rig->Create(kAdmin, {.checkpoint = name})), HasSubstr("does not fit"));
  EXPECT_EQ(rig->TakeCensus().usage.sessions, 0);
}

TEST(Manager, PagesOfCheckpointsJoinUp) {
  FaultyFileSystem disk;
  Rig rig(disk);
  for (const char* name : {"a", "a-b", "a0"}) {
    Must(rig.Create(name, 1, true));
    Must(rig->SaveCheckpoint(kAdmin, name, "x"));
  }
  Must(rig.Upload("u", EncodeCheckpoint(Trained(10))));
  for (size_t size = 1; size < 9; ++size) {
    std::vector<std::string> ids;
    std::string token;
    do {
      const auto page = Must(rig->ListCheckpoints(kAdmin, "", token, size));
      for (const NamedCheckpoint& named : page.items) ids.push_back(named.file.id);
      token = page.next_token;
    } while (!token.empty());
    EXPECT_THAT(ids, ElementsAre("auto-1", "x", "auto-1", "x", "auto-1", "x", "upload"));
  }
}

TEST(WorkQueue, StalledClientsLeaveAThreadForSaving) {
  std::latch released(1);
  WorkQueue work(4);
  for (const char* client : {"a", "b", "c", "d"}) work.Post(client, [&] { released.wait(); });
  work.Post(
      "saving", [&] { released.count_down(); }, WorkQueue::For::kServer);
  work.Drain();
  EXPECT_EQ(work.Waiting("d"), 0);
}

TEST(WorkQueue, AStalledLaneLeavesThreadsForTheOthers) {
  std::latch released(1);
  WorkQueue work(4);
  for (int task = 0; task < 100; ++task) work.Post("greedy", [&] { released.wait(); });
  work.Post("other", [&] { released.count_down(); });
  work.Drain();
  EXPECT_EQ(work.Waiting("greedy"), 0);
}

}  // namespace
}  // namespace quarry
