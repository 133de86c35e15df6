// Quarry in the form that RLtools takes: a library in one program, with no server and no files.
// usage: peers_bench TASK SEED

#include "absl/strings/numbers.h"
#include "session/training.h"

int main(int count, char** arguments) {
  uint64_t seed = 0;
  if (count != 3 || !absl::SimpleAtoi(arguments[2], &seed)) return 2;
  quarry::v1::SessionConfig config;
  config.set_env(arguments[1]);
  config.set_seed(seed);
  config.mutable_learner()->set_name("fuzzy-qmap");
  quarry::v1::Target target;
  target.set_solved(true);
  const auto training = quarry::Training::Create(config);
  return training.ok() && (*training)->SetTarget(target).ok() && (*training)->Run().ok() ? 0 : 1;
}
