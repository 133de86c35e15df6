// The halves of the server's benchmark that need no server.
//
//   server_bench loop ENV LEARNER STEPS   prints the steps a second of the bare loop
//   server_bench files FOLDER             compares checkpoints with plain files of the same size
#include <cstdlib>
#include <iostream>

#include "bench/paired.h"
#include "session/session.h"
#include "session/stored/checkpoint_file.h"
#include "store/atomic_file.h"

namespace quarry {
namespace {

double Once(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
  return 1;
}

void TimeLoop(const std::string& env, const std::string& learner, int64_t steps) {
  v1::SessionConfig config;
  config.set_env(env);
  config.mutable_learner()->set_name(learner);
  const std::unique_ptr<Session> session = Session::Create(config).value();
  const auto run = [&] {
    while (session->steps() < steps) Once(session->Step());
    return steps;
  };
  std::cout << bench::Rate(run, 0) << "\n";
}

void CompareFiles(const Path& folder, size_t size, const std::string& label) {
  constexpr int kArrays = 10;
  FileSystem& files = LocalFileSystem();
  Snapshot snapshot;
  (*snapshot.record.mutable_config()->mutable_seats())["agent"];
  for (int array = 0; array < kArrays; ++array) {
    snapshot.state[absl::StrCat(LearnerPath("agent"), array)] = {"u1",
                                                                 std::string(size / kArrays, 'x')};
  }
  const std::string bytes = EncodeCheckpoint(snapshot);
  const Path path = folder / "file";
  const auto rate = [](auto work) {
    return [work] { return bench::Rate([&] { return Once(work()); }); };
  };
  bench::Compare("Saving " + label + " against writing and syncing the same bytes",
                 rate([&] { return WriteCheckpoint(path, snapshot); }),
                 rate([&] { return WriteAtomically(files, path, bytes); }), 0.5, 5);
  bench::Compare("Loading " + label + " against reading the same bytes",
                 rate([&] { return ReadCheckpoint(path).status(); }),
                 rate([&] { return ReadFile(files, path).status(); }), 0, 5);
  bench::Compare("Loading " + label + " against writing and syncing the same bytes",
                 rate([&] { return ReadCheckpoint(path).status(); }),
                 rate([&] { return WriteAtomically(files, path, bytes); }), 0.5, 5);
}

}  // namespace
}  // namespace quarry

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "loop") {
    quarry::TimeLoop(words.at(1), words.at(2), std::stoll(words.at(3)));
    return EXIT_SUCCESS;
  }
  quarry::CompareFiles(words.at(1), 1000, "1 kB");
  quarry::CompareFiles(words.at(1), 2'000'000, "2 MB");
  quarry::CompareFiles(words.at(1), 20'000'000, "20 MB");
  quarry::CompareFiles(words.at(1), 200'000'000, "200 MB");
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return EXIT_FAILURE;
}
