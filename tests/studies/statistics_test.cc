#include "analysis/studies/statistics.h"

#include <algorithm>

#include "core/random.h"
#include "gtest/gtest.h"

namespace quarry {
namespace {

TEST(InterquartileMean, MatchesValuesWorkedOutByHand) {
  EXPECT_DOUBLE_EQ(InterquartileMean({7}), 7);
  EXPECT_DOUBLE_EQ(InterquartileMean({1000, 3, -50, 5}), 4);
  // Of five, the middle half is all of the third and three quarters of each neighbour.
  EXPECT_DOUBLE_EQ(InterquartileMean({0, 2, 4, 10, 99}), (0.75 * 2 + 4 + 0.75 * 10) / 2.5);
}

TEST(EstimateFrom, EqualValuesHaveNoWidth) {
  const v1::Estimate estimate = EstimateFrom(std::vector(7, 0.1));
  EXPECT_EQ(estimate.low(), 0.1);
  EXPECT_EQ(estimate.high(), 0.1);
}

TEST(EstimateFrom, IgnoresOrderAndCoversTheTruthAsOftenAsItSays) {
  constexpr int kTrials = 300;
  Random random(1);
  int covered = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<double> values(20);
    std::ranges::generate(values, [&] { return random.Normal(); });
    const v1::Estimate estimate = EstimateFrom(values, 400);
    std::ranges::reverse(values);
    ASSERT_EQ(EstimateFrom(values, 400).SerializeAsString(), estimate.SerializeAsString());
    ASSERT_LE(estimate.least(), estimate.low());
    ASSERT_LE(estimate.high(), estimate.most());
    covered += estimate.low() <= 0 && 0 <= estimate.high();
  }
  EXPECT_NEAR(1.0 * covered / kTrials, 0.95, 0.04);
}

}  // namespace
}  // namespace quarry
