// Each kernel against plain arithmetic, on every instruction set that this CPU has.
#include "learners/fuzzy_qmap/kernels.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/random.h"
#include "learners/fuzzy_qmap/layer.h"

namespace quarry::fuzzy_qmap {
namespace {

class KernelTest : public testing::TestWithParam<int64_t> {
 protected:
  KernelTest() { hwy::SetSupportedTargetsForTest(GetParam()); }
  ~KernelTest() override { hwy::SetSupportedTargetsForTest(0); }

  Floats Draw(int count) {
    Floats values(count);
    for (float& value : values) value = random_.Normal();
    return values;
  }

  Random random_{7};
};

INSTANTIATE_TEST_SUITE_P(Targets, KernelTest,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

TEST_P(KernelTest, MembershipsFollowTheirFormulaAndIgnorePadding) {
  for (const int dimensions : {1, 3, 8, 16}) {
    for (const int count : {1, 5, 16, 37}) {
      const Floats rows = Draw(count * dimensions), z = Draw(dimensions);
      const Layer layer(rows, dimensions, 1.3f);
      std::vector<double> distances(count), u(count), weights(count);
      for (int i = 0; i < count; ++i) {
        for (int k = 0; k < dimensions; ++k) {
          distances[i] += std::pow(z[k] - rows[i * dimensions + k], 2);
        }
        u[i] = distances[i] * layer.sharpness[i];
      }
      for (int i = 0; i < count; ++i) {
        weights[i] = std::pow(std::max(0.0, 1 - (u[i] - std::ranges::min(u)) / 16), 16);
      }
      const double total = std::accumulate(weights.begin(), weights.end(), 0.0);

      Floats out(layer.width());
      layer.Memberships(z, out.data());
      for (int i = 0; i < layer.width(); ++i) {
        EXPECT_NEAR(out[i], i < count ? weights[i] / total : 0, 1e-4);
      }
      layer.centres.Distances(z, out.data());
      EXPECT_EQ(layer.centres.Nearest(out.data()),
                std::ranges::min_element(distances) - distances.begin());
    }
  }
}

TEST_P(KernelTest, DotsCoverEveryPairOfRows) {
  constexpr int kWidth = 48;
  for (const int a_rows : {1, 4, 7}) {
    for (const int b_rows : {1, 2, 5}) {
      const Floats a = Draw(a_rows * kWidth), b = Draw(b_rows * kWidth);
      std::vector<float> out(a_rows * b_rows);
      Dots(a.data(), a_rows, b.data(), b_rows, kWidth, out.data());
      for (int i = 0; i < out.size(); ++i) {
        const float* row = a.data() + i / b_rows * kWidth;
        EXPECT_NEAR(out[i], std::inner_product(row, row + kWidth, &b[i % b_rows * kWidth], 0.0),
                    1e-4);
      }
    }
  }
}

TEST_P(KernelTest, RidgeRegressionRecoversTheWeightsBehindItsTargets) {
  constexpr int kWidth = 48, kRows = 203;
  const Floats rows = Draw(kRows * kWidth), weights = Draw(kWidth);
  std::vector<WeightedRow> targets;
  for (int i = 0; i < kRows; ++i) {
    const float target = std::inner_product(weights.begin(), weights.end(), &rows[i * kWidth], 0.f);
    targets.push_back({&rows[i * kWidth], target, -2 * target});
  }
  Floats matrix((kWidth + 1) * kWidth), first(kWidth), second(kWidth);
  AddOuterProducts(rows.data(), 100, kWidth, matrix.data());
  AddOuterProducts(&rows[100 * kWidth], kRows - 100, kWidth, matrix.data());
  AddWeightedRows(targets, kWidth, first.data(), second.data());
  Factor(matrix.data(), kWidth, 1e-3f);
  Solve(matrix.data(), kWidth, first.data());
  Solve(matrix.data(), kWidth, second.data());
  for (int i = 0; i < kWidth; ++i) {
    EXPECT_NEAR(first[i], weights[i], 1e-3);
    EXPECT_NEAR(second[i], -2 * weights[i], 2e-3);
  }
}

TEST_P(KernelTest, TheRidgeAloneDecidesWhereThereAreNoData) {
  Floats matrix(17 * 16), x(16, 3);
  Factor(matrix.data(), 16, 2);
  Solve(matrix.data(), 16, x.data());
  for (const float value : x) EXPECT_FLOAT_EQ(value, 1.5f);
}

}  // namespace
}  // namespace quarry::fuzzy_qmap
