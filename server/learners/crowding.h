#pragma once

#include <cstdint>
#include <vector>

namespace quarry {

// Copies that move in step repeat one update many times over, and traces or interpolation then
// diverge. So within one step of the batch, the k-th update in a cell counts for 1 / k^2, and all
// together for less than two. Between steps there is nothing to save.
class Crowding {
 public:
  void SetCopies(int copies) {
    EndStep();
    possible_ = copies > 1;
  }

  // Counts an update in the cell that has this row. Returns the share of the step size to use.
  float Share(int32_t row) {
    if (!possible_) return 1;
    if (row >= std::ssize(counts_)) counts_.resize(row + 1);
    if (counts_[row]++ == 0) rows_.push_back(row);
    const auto count = static_cast<float>(counts_[row]);
    return 1 / (count * count);
  }

  void EndStep() {
    for (const int32_t row : rows_) counts_[row] = 0;
    rows_.clear();
  }

 private:
  bool possible_ = false;
  std::vector<int32_t> counts_;
  // Those with a count.
  std::vector<int32_t> rows_;
};

}  // namespace quarry
