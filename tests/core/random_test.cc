#include "core/random.h"

#include <gtest/gtest.h>

namespace quarry {
namespace {

TEST(Random, DrawsWhatNumPyDraws) {
  EXPECT_EQ(Random(0).Next(), 0xa30febcfd9c2825f);
  EXPECT_EQ(Random(uint64_t{1} << 32).Next(), 0xe3c5ebe285ac1625);
  Random random(42);
  EXPECT_EQ(random.Uniform(), 0.7739560485559633);
  EXPECT_EQ(random.Uniform(), 0.4388784397520523);
}

TEST(Random, StreamsDifferBySeedPurposeAndIndex) {
  const Random stream = Random::Stream(1, "a", 0);
  EXPECT_EQ(stream, Random::Stream(1, "a", 0));
  for (const Random& other : {Random(1), Random::Stream(2, "a", 0), Random::Stream(1, "b", 0),
                              Random::Stream(1, "a", 1)}) {
    EXPECT_NE(stream, other);
  }
}

TEST(Random, NormalHasUnitVariance) {
  Random random(7);
  double sum = 0;
  double squares = 0;
  constexpr int kDraws = 40000;
  for (int i = 0; i < kDraws; ++i) {
    const double draw = random.Normal();
    sum += draw;
    squares += draw * draw;
  }
  EXPECT_NEAR(sum / kDraws, 0, 0.02);
  EXPECT_NEAR(squares / kDraws, 1, 0.03);
}

}  // namespace
}  // namespace quarry
