#pragma once

#include <optional>
#include <span>
#include <vector>

#include "learners/fuzzy_qmap/basis.h"
#include "learners/fuzzy_qmap/job.h"
#include "learners/fuzzy_qmap/store.h"

namespace quarry::fuzzy_qmap {

// Ridge regression from the store's rows, on one basis: over all steps, and over those of each
// action. It holds what does not depend on the targets, and grows with the store, so that a refit
// which keeps the basis pays only for the new rows. All of it follows from the store, the basis and
// the calls made, so none of it is saved.
class Regression {
 public:
  Regression(const Store& store, int actions) : store_(store), grams_(actions), factors_(actions) {}

  static size_t MostBytes(int rows, int actions, int width, int code_width);

  // Forgets every row. No basis will have a code wider than `most_code_width`.
  void Reset(const Basis& basis, int most_code_width);
  // Takes in the store's rows up to `end`.
  Job Extend(int end);
  // Readies the two Solve methods.
  Job Factor(float ridge, float action_ridge);

  const Basis& basis() const { return *basis_; }
  int rows() const { return static_cast<int>(next_.size()); }
  // The row that a step from this one led to, or kNoRow.
  int next(int row) const { return next_[row]; }
  std::span<const float> novelty() const { return novelty_; }
  void Features(int row, float* features) const {
    basis_->Expand(&codes_[size_t{1} * row * basis_->code_width()], features);
  }

  // Replace the sum of features times targets with the weights that fit those targets.
  void Solve(float* sums) const { fuzzy_qmap::Solve(factor_.data(), basis_->width(), sums); }
  void Solve(int action, float* sums) const {
    fuzzy_qmap::Solve(factors_[action].data(), basis_->width(), sums);
  }

 private:
  const Store& store_;
  std::optional<Basis> basis_;
  Floats codes_;
  std::vector<int> next_;
  std::vector<float> novelty_;
  // By action.
  std::vector<Floats> grams_;
  std::vector<Floats> factors_;
  Floats factor_;
};

}  // namespace quarry::fuzzy_qmap
