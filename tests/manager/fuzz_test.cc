// The short, seeded run of the fuzzing. tests/soak has the long one, which coverage guides.
#include "manager/fuzz_cases.h"

namespace quarry::fuzz {
namespace {

// Some inputs must get past validation, and some must not.
template <typename Cases>
void Fuzz(Cases cases) {
  constexpr int kCases = 400;
  const std::vector<std::string> words = KnownWords();
  int accepted = 0;
  for (int seed = 0; seed < kCases; ++seed) {
    Mutator mutator(words, {}, seed);
    accepted += cases.Run(mutator);
  }
  EXPECT_GT(accepted, kCases / 20);
  EXPECT_LT(accepted, kCases);
}

TEST(Fuzz, Checkpoints) { Fuzz(CheckpointCases()); }

TEST(Fuzz, Requests) { Fuzz(SessionCases()); }

}  // namespace
}  // namespace quarry::fuzz
