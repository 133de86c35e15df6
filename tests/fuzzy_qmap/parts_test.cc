#include <algorithm>
#include <cmath>
#include <numeric>

#include "learners/fuzzy_qmap/clusters.h"
#include "learners/fuzzy_qmap/idling.h"
#include "learners/fuzzy_qmap/metric.h"
#include "learners/fuzzy_qmap/plateau.h"
#include "learners/fuzzy_qmap/store.h"
#include "support/status.h"

namespace quarry::fuzzy_qmap {
namespace {

using Vector = std::vector<float>;

void AddStep(Store& store, int copy, const Vector& from, const Vector& to, bool ends = false) {
  store.Add(copy, {.before = {from}, .reward = to[0], .after = {to}, .terminated = ends}, 0);
}

Store StoreOf(const std::vector<Vector>& path) {
  Store store(path[0].size(), 0, path.size() + 2);
  store.SetCopies(1);
  for (size_t i = 1; i < path.size(); ++i) AddStep(store, 0, path[i - 1], path[i]);
  return store;
}

Metric MetricOf(const std::vector<Vector>& path, const ValueFunction& value = {}) {
  const Store store = StoreOf(path);
  std::vector<int> sample(store.size());
  std::iota(sample.begin(), sample.end(), 0);
  return Metric(store.dimensions()).Refitted(store, store.size(), sample, value);
}

float Distance(const Metric& metric, const Vector& a, const Vector& b) {
  const Vector za = ProjectAll(metric, a), zb = ProjectAll(metric, b);
  float sum = 0;
  for (size_t i = 0; i < za.size(); ++i) sum += std::pow(za[i] - zb[i], 2);
  return std::sqrt(sum);
}

std::vector<Vector> Cloud(int count) {
  Random random(3);
  std::vector<Vector> points(count, Vector(2));
  for (Vector& point : points) point[0] = random.Normal(), point[1] = random.Normal();
  return points;
}

TEST(Store, LinksTheStepsOfInterleavedCopies) {
  Store store(1, 0, 100);
  store.SetCopies(2);
  AddStep(store, 0, {0}, {1});
  AddStep(store, 1, {10}, {11});
  AddStep(store, 0, {1}, {2});
  AddStep(store, 1, {11}, {12});
  ASSERT_EQ(store.size(), 6);
  EXPECT_EQ(store.observation(store.previous(4))[0], 1);
  EXPECT_EQ(store.observation(store.previous(5))[0], 11);
}

TEST(Store, StartsANewRunAfterAnEndingAnAbandonmentOrAJump) {
  Store store(1, 0, 100);
  store.SetCopies(1);
  AddStep(store, 0, {0}, {1}, true);
  AddStep(store, 0, {1}, {2});
  store.Abandon(0);
  AddStep(store, 0, {2}, {3});
  AddStep(store, 0, {7}, {8});
  ASSERT_EQ(store.size(), 8);
  for (int row = 0; row < 8; ++row) EXPECT_EQ(store.previous(row), row % 2 ? row - 1 : kNoRow);
}

TEST(Store, NeverOutgrowsItsCapacity) {
  Store store(1, 0, 10);
  store.SetCopies(1);
  for (float x = 0; x < 50; ++x) AddStep(store, 0, {x}, {x + 1});
  EXPECT_THAT(store.size(), testing::AnyOf(9, 10));
}

TEST(Store, ThinningKeepsRealStepsTheNewestAndTheRarest) {
  constexpr int kCopies = 3, kSteps = 2000;
  Store store(1, 0, 10'000);
  store.SetCopies(kCopies);
  for (int step = 0; step < kSteps; ++step) {
    for (int copy = 0; copy < kCopies; ++copy) {
      const float x = 10'000 * copy + step;
      AddStep(store, copy, {x}, {x + 1});
    }
  }
  Vector rarity(store.size(), 0.01f);
  std::fill_n(rarity.begin(), 300, 1);
  Random random(1);
  store.Thin(3000, rarity, random);

  EXPECT_THAT(store.size(), testing::AllOf(testing::Le(3000), testing::Gt(2900)));
  int rare = 0, newest = 0;
  for (int row = 0; row < store.size(); ++row) {
    const float x = store.observation(row)[0];
    rare += std::fmod(x, 10'000) < 100;
    newest += std::fmod(x, 10'000) > kSteps - 300;
    if (store.previous(row) == kNoRow) continue;
    EXPECT_EQ(store.observation(store.previous(row))[0], x - 1);
    EXPECT_EQ(store.reward(row), x);
  }
  EXPECT_EQ(rare, 300);
  EXPECT_EQ(newest, 900);
  const int size = store.size();
  AddStep(store, 0, {kSteps}, {kSteps + 1});
  EXPECT_EQ(store.size(), size + 1) << "the episode in progress goes on";
}

TEST(Metric, IsTheSameInAnyUnits) {
  const auto convert = [](const Vector& x) { return Vector{1e-4f * x[0], 300 + 50 * x[1]}; };
  const std::vector<Vector> cloud = Cloud(500);
  std::vector<Vector> converted(cloud.size());
  std::ranges::transform(cloud, converted.begin(), convert);
  EXPECT_NEAR(Distance(MetricOf(cloud), {0, 1}, {1, -1}),
              Distance(MetricOf(converted), convert({0, 1}), convert({1, -1})), 1e-3);
}

TEST(Metric, IsHardlyMovedByWildReadings) {
  std::vector<Vector> cloud = Cloud(1000);
  const float clean = Distance(MetricOf(cloud), {0, 0}, {1, 0});
  cloud[0][0] = cloud[400][0] = 1e30f;
  cloud[700][0] = -1e6;
  EXPECT_NEAR(Distance(MetricOf(cloud), {0, 0}, {1, 0}), clean, 0.03);
}

TEST(Metric, IgnoresAConstantInputButNotARarePulse) {
  std::vector<Vector> cloud = Cloud(300);
  for (Vector& point : cloud) point[1] = 273.15f;
  EXPECT_EQ(Distance(MetricOf(cloud), {0, 273.15f}, {0, 1e9}), 0);
  cloud[100][1] = 274.15f;
  EXPECT_GT(Distance(MetricOf(cloud), {0, 273.15f}, {0, 274.15f}), 1);
}

TEST(Metric, ShrinksAnInputThatTheValueIgnores) {
  const Metric metric = MetricOf(Cloud(500), [](std::span<const float> x) { return x[0] * x[0]; });
  EXPECT_GT(Distance(metric, {0, 0}, {1, 0}), 4 * Distance(metric, {0, 0}, {0, 1}));
}

TEST(Plateau, IsTiltedTowardsTheBestStepOnceTheLearnerIsLost) {
  Store store(1, 0, 1000);
  store.SetCopies(1);
  std::vector<Vector> path;
  for (float x = 0; x < 600; ++x) {
    const Vector from{x}, to{x + 1};
    store.Add(0, {.before = {from}, .reward = x == 10 ? 0.0f : -1.0f, .after = {to}}, 0);
    path.push_back(from);
  }
  const Metric metric = MetricOf(path);
  EXPECT_THAT(PlateauTilt(store, 400, metric), testing::IsEmpty());
  const Vector tilt = PlateauTilt(store, 600, metric);
  ASSERT_EQ(tilt.size(), 600);
  EXPECT_EQ(tilt[11], 0);
  EXPECT_LT(tilt[1], 0);
  EXPECT_LT(tilt[500], tilt[100]);
}

TEST(Idling, IsBestUntilSomethingBeatsItOrItFails) {
  const auto cost_after = [](int action, float reward, bool ends) {
    Store store(1, 0, 100);
    store.SetCopies(1);
    const Vector x{0};
    store.Add(0, {.before = {x}, .reward = -1, .after = {x}}, 0);
    store.Add(0, {.before = {x}, .reward = -3, .after = {x}}, 1);
    store.Add(0, {.before = {x}, .reward = reward, .after = {x}, .terminated = ends}, action);
    return CostOfEffort(store, store.size(), 2, 0.9f);
  };
  EXPECT_EQ(cost_after(0, -1, false), 2);
  EXPECT_EQ(cost_after(1, -5, false), 4);
  EXPECT_EQ(cost_after(1, -20, true), 2) << "an ending worse than idling for ever";
  EXPECT_EQ(cost_after(1, -5, true), 0) << "a better one";
  EXPECT_EQ(cost_after(1, 0, false), 0) << "a better step";
  EXPECT_EQ(cost_after(0, -2, false), 0) << "idling depends on the state";
  EXPECT_EQ(cost_after(0, -20, true), 0) << "idling is not safe";
}

TEST(Clusters, GiveEachOfAFewStatesItsOwnAndNoMore) {
  std::vector<Vector> path;
  Vector sample;
  for (int i = 0; i < 400; ++i) {
    sample.push_back(std::min(i / 50, 4));
    path.push_back({sample.back()});
  }
  Random random(1);
  const Clusters clusters = Recluster({}, sample, MetricOf(path), 20, random);
  EXPECT_THAT(clusters.centres, testing::UnorderedElementsAre(0, 1, 2, 3, 4));
  for (int i = 0; i < clusters.shares.size(); ++i) {
    EXPECT_NEAR(clusters.shares[i], clusters.centres[i] == 4 ? 0.5 : 0.125, 1e-5);
  }
}

TEST(Clusters, AreNovelWhereVisitsWereFew) {
  const Vector novelty = Novelty(Points(Vector{0, 10}, 1), Vector{0.99f, 0.01f}, 300);
  EXPECT_NEAR(novelty[0], 1 / std::sqrt(298), 1e-5);
  EXPECT_NEAR(novelty[1], 0.5, 1e-5);
}

}  // namespace
}  // namespace quarry::fuzzy_qmap
