// Checkpoints that earlier builds wrote must still open. Never replace a fixture: if a change to a
// learner's state fails this test, the learner must go on reading the old state too.
#include <cstdlib>

#include "absl/strings/match.h"
#include "manager/rig.h"

namespace quarry {
namespace {

const Path kFixtures = QUARRY_FIXTURES;
constexpr int64_t kFixtureSteps = 150;

// On the first of these that the learner takes.
Snapshot MakeFixture(const std::string& learner) {
  v1::SessionConfig config = SmallConfig(learner);
  for (const char* env : {"MountainCar-v0", "GoalGrid-v0", "PreyHunters-v0"}) {
    config.set_env(env);
    if (Session::Create(config).ok()) break;
  }
  return Trained(kFixtureSteps, config);
}

TEST(Fixtures, EveryLearnerHasOne) {
  for (const std::string& learner : Learners::Names()) {
    const Path path = kFixtures / (learner + ".quarry");
    if (absl::StartsWith(learner, "test-") || exists(path)) continue;
    ASSERT_TRUE(std::getenv("QUARRY_WRITE_FIXTURES"))
        << "set QUARRY_WRITE_FIXTURES to write " << path;
    Must(EnsureFolder(LocalFileSystem(), kFixtures));
    Must(WriteCheckpoint(path, MakeFixture(learner)));
  }
}

TEST(Fixtures, EachOpensWithItsValuesAndTrainsOn) {
  for (const FolderEntry& entry : Must(LocalFileSystem().List(kFixtures))) {
    SCOPED_TRACE(entry.name);
    const Snapshot stored = Must(ReadCheckpoint(kFixtures / entry.name));
    const auto training = Must(Training::Restore(stored));
    const State reloaded = Must(training->Save()).state;
    for (const auto& [path, array] : stored.state) {
      EXPECT_TRUE(reloaded.contains(path) && reloaded.at(path) == array) << path;
    }
    Must(training->SetTarget(Steps(2 * kFixtureSteps)));
    Must(training->Run());
    EXPECT_NE(LearnerDigest(Must(training->Save())), LearnerDigest(stored));
  }
}

}  // namespace
}  // namespace quarry
