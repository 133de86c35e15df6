#include <hwy/targets.h>

#include <cmath>
#include <set>

#include "learners/exploration.h"
#include "learners/membership.h"
#include "learners/ranges.h"
#include "learners/tilings.h"
#include "learners/traces.h"
#include "support/status.h"

namespace quarry {
namespace {

using testing::DoubleNear;

Exploration ExplorationWith(const OptionValues& given) {
  return Exploration(Must(Options::Parse(Exploration::Declare(), given)));
}

// Of actions worth 0, 1, 9 and 1, where the third is masked.
std::vector<double> SharesChosen(const OptionValues& given) {
  constexpr int kDraws = 20'000;
  const Exploration exploration = ExplorationWith(given);
  const float values[] = {0, 1, 9, 1};
  const uint8_t mask[] = {1, 1, 0, 1};
  Random random(1);
  std::vector<double> shares(4);
  for (int draw = 0; draw < kDraws; ++draw)
    shares[exploration.Choose(values, mask, random)] += 1.0 / kDraws;
  return shares;
}

TEST(Exploration, ChoosesAllowedActionsInTheRightShares) {
  const auto shares = [](double worse, double best) {
    return testing::ElementsAre(DoubleNear(worse, 0.012), DoubleNear(best, 0.012), 0,
                                DoubleNear(best, 0.012));
  };
  const double odds = std::exp(1 / 2.0);
  EXPECT_THAT(SharesChosen({{"epsilon", "0.3"}}), shares(0.1, 0.45));
  EXPECT_THAT(SharesChosen({{"exploration", "boltzmann"}, {"temperature", "2"}}),
              shares(1 / (1 + 2 * odds), odds / (1 + 2 * odds)));
  EXPECT_THAT(SharesChosen({{"exploration", "boltzmann"}, {"temperature", "0"}}), shares(0, 0.5));
}

TEST(Exploration, FollowsItsSchedule) {
  for (const auto& [decay, left] : std::map<std::string, double>{
           {"none", 1}, {"linear", 0.5}, {"exponential", std::exp(-0.5)}, {"harmonic", 1 / 1.5}}) {
    Exploration exploration = ExplorationWith({{"epsilon", "0.8"},
                                               {"exploration_decay", decay},
                                               {"exploration_steps", "100"},
                                               {"exploration_floor", "0.25"}});
    for (int step = 0; step < 50; ++step) exploration.CountStep();
    EXPECT_NEAR(exploration.strength(), 0.2 + 0.6 * left, 1e-12) << decay;
  }
}

absl::StatusOr<Space> CartWithRanges(const std::string& text) {
  return WithGivenRanges({{"position", "m", -5, 5}, {"velocity"}},
                         Must(Options::Parse(std::vector{RangesOption()}, {{"ranges", text}})));
}

TEST(Ranges, AreReadAsPeopleTypeThem) {
  const Space wanted = {{"position", "m", -5, 5}, {"velocity", "", -3, 0.5}};
  for (const char* text : {"velocity=-3..0.5", " Velocity = -3 .. 5e-1 ;", "1=-3..+0.5,"}) {
    EXPECT_EQ(Must(CartWithRanges(text)), wanted) << text;
  }
  for (const char* text : {"velocity", "velocity=3", "velocity=3..1", "velocity=-inf..1", "2=0..1",
                           "velocity=0..nan", "velocity=0,5..1,5", "0=0..1, position=0..2"}) {
    EXPECT_THAT(ErrorOf(CartWithRanges(text)), testing::StartsWith("ranges: ")) << text;
  }
}

TEST(Ranges, AreMeasuredOnlyWhereABoundIsMissing) {
  const Space space = {
      {"known", "", -1, 1}, {"half", "", 0}, {"huge", "", -3.4e38F, 3.4e38F}, {"still"}};
  const Space wanted = {
      {"known", "", -1, 1}, {"half", "", 0, 7}, {"huge", "", -6, 6}, {"still", "", -1, 1}};
  EXPECT_EQ(WithMeasuredRanges(space, std::vector<float>{9, 2, -4, 0, 9, 6, 4, 0}), wanted);
}

TEST(Tilings, ShareFewerTilesTheFurtherApartTwoPointsAre) {
  const Tilings tilings({{"x", "", 0, 1}, {"y", "", 0, 1}}, 8, 4);
  const auto cells_at = [&](float x, float y) {
    std::vector<uint64_t> cells(8);
    tilings.Locate(std::vector{x, y}, cells);
    return std::set(cells.begin(), cells.end());
  };
  for (int parts = 0; parts <= 8; ++parts) {
    const float far = 0.3F + static_cast<float>(parts) / 32;
    for (std::set<uint64_t> both : {cells_at(far, 0.3F), cells_at(0.3F, far)}) {
      both.merge(cells_at(0.3F, 0.3F));
      EXPECT_EQ(both.size(), 8 + parts);
    }
  }
}

TEST(Traces, KeepTheLatestThousandStepsWhenTheyNeverDecay) {
  Traces traces(1, 1);
  traces.SetCopies(1);
  std::vector<float> weights(1500);
  for (int32_t weight = 0; weight < 1500; ++weight) {
    const float error = weight == 1499 ? 1 : 0;
    traces.Sweep(0, {&weight, 1}, error, 1, weights);
    traces.Renew(0, weight, 1, error, weights);
  }
  EXPECT_EQ(weights[498], 0);
  EXPECT_EQ(weights[499], 1);
}

std::vector<float> RandomRow(int width, Random& random) {
  std::vector<float> row(width);
  for (float& value : row) value = static_cast<float>(random.Uniform());
  return row;
}

void ExpectKernelsMatchPlainLoops(int units, int dimensions, double fuzziness, Random& random) {
  constexpr int kColumns = 8;
  const std::vector<float> point = RandomRow(dimensions, random);
  Centres centres(dimensions);
  UnitTable values(kColumns);
  std::vector<double> squares(units), blended(kColumns);
  double total = 0;
  for (int unit = 0; unit < units; ++unit) {
    centres.Add(RandomRow(dimensions, random));
    values.Add(RandomRow(kColumns, random));
    for (int i = 0; i < dimensions; ++i)
      squares[unit] += std::pow(point[i] - centres.at(unit, i), 2);
    const double weight = std::pow(squares[unit], -1 / (fuzziness - 1));
    total += weight;
    for (int column = 0; column < kColumns; ++column)
      blended[column] += weight * values.at(unit, column);
  }
  const int nearest = static_cast<int>(std::ranges::min_element(squares) - squares.begin());
  EXPECT_EQ(centres.Nearest(point).unit, nearest);

  std::vector<Neighbour> found;
  centres.Within(point, 0.4F, found);
  EXPECT_EQ(found.size(), std::ranges::count_if(squares, [](double each) { return each < 0.4; }));
  for (const auto& [unit, square] : found) EXPECT_NEAR(square, squares[unit], 1e-6);

  const Membership membership(fuzziness);
  std::vector<float> sums(kColumns);
  const Membership::Totals totals = membership.Blend(centres, values, point, sums);
  EXPECT_EQ(totals.nearest.unit, nearest);
  EXPECT_NEAR(membership.Weight(totals.nearest.squared_distance) / totals.weight,
              std::pow(squares[nearest], -1 / (fuzziness - 1)) / total, 1e-4);
  for (int column = 0; column < kColumns; ++column) {
    EXPECT_NEAR(sums[column] / totals.weight, blended[column] / total, 1e-4);
  }
}

TEST(MapKernels, MatchPlainLoopsWithEveryInstructionSet) {
  Random random(3);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(hwy::TargetName(target));
    for (int trial = 0; trial < 90; ++trial) {
      const double fuzziness[] = {Membership::kLeastFuzziness, 2, Membership::kMostFuzziness};
      ExpectKernelsMatchPlainLoops(1 + random.Below(70), 1 + random.Below(9), fuzziness[trial % 3],
                                   random);
    }
    Centres twins(1);
    for (int unit = 0; unit < 40; ++unit) twins.Add(std::vector<float>{unit < 7 ? 1.0F : 0.0F});
    EXPECT_EQ(twins.Nearest(std::vector<float>{0}).unit, 7);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace quarry
