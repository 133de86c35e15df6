#include "learners/fuzzy_qmap/regression.h"

#include <algorithm>

namespace quarry::fuzzy_qmap {
namespace {

// This many rows of features stay in the second-level cache.
constexpr int kPanelSize = 64;

}  // namespace

size_t Regression::MostBytes(int rows, int actions, int width, int code_width) {
  return sizeof(float) * (size_t{1} * rows * (code_width + 3) +
                          (size_t{2} * actions + 1) * width * (width + 1) + kPanelSize * width);
}

void Regression::Reset(const Basis& basis, int most_code_width) {
  basis_ = basis;
  codes_.clear();
  codes_.reserve(size_t{1} * store_.capacity() * most_code_width);
  next_.clear();
  novelty_.clear();
  for (Floats& gram : grams_) gram.clear();
}

Job Regression::Extend(int end) {
  const int begin = rows();
  const int width = basis_->width();
  const int code_width = basis_->code_width();
  std::vector<std::vector<int>> departures(grams_.size());
  for (int row = begin; row < end; ++row) {
    codes_.resize(codes_.size() + code_width);
    float* code = &codes_[codes_.size() - code_width];
    basis_->Encode(store_.observation(row), code);
    novelty_.push_back(basis_->NoveltyOf(code));
    next_.push_back(kNoRow);
    if (const int from = store_.previous(row); from != kNoRow) {
      next_[from] = row;
      departures[store_.action(row)].push_back(from);
    }
    if (row % kPanelSize == 0) co_yield kPanelSize* code_width * (2 * basis_->dimensions() + 40);
  }

  Floats panel(kPanelSize * width);
  for (size_t action = 0; action < grams_.size(); ++action) {
    grams_[action].resize(width * width);
    for (size_t first = 0; first < departures[action].size(); first += kPanelSize) {
      const int count = std::min<int>(kPanelSize, departures[action].size() - first);
      for (int i = 0; i < count; ++i) Features(departures[action][first + i], &panel[i * width]);
      AddOuterProducts(panel.data(), count, width, grams_[action].data());
      co_yield (count + 2 * kBlock) * width* width / 2;
    }
  }
}

Job Regression::Factor(float ridge, float action_ridge) {
  const int width = basis_->width();
  const int64_t cost = int64_t{width} * width * (width / 4 + 100);
  factor_.assign((width + 1) * width, 0);
  for (size_t action = 0; action < grams_.size(); ++action) {
    const Floats& gram = grams_[action];
    for (size_t i = 0; i < gram.size(); ++i) factor_[i] += gram[i];
    factors_[action].resize(factor_.size());
    std::copy(gram.begin(), gram.end(), factors_[action].begin());
    fuzzy_qmap::Factor(factors_[action].data(), width, action_ridge);
    co_yield cost;
  }
  fuzzy_qmap::Factor(factor_.data(), width, ridge);
  co_yield cost;
}

}  // namespace quarry::fuzzy_qmap
