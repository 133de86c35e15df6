#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/state.h"

namespace quarry {

// Eligibility traces over a shared array of weights: a short list for each copy, oldest first.
// A trace includes the step size, so a weight changes by error * trace. One update is:
//
//   old = traces.Sweep(copy, active, error, step_size, weights);
//   for each active weight i: traces.Renew(copy, active[i], a function of old[i], error, weights);
class Traces {
 public:
  // `decay` is gamma * lambda, and `max_active` the most weights that one step uses.
  Traces(double decay, int max_active);

  static size_t BytesPerCopy(double decay, size_t max_active);
  static constexpr size_t kBytesPerWeight = sizeof(uint16_t);

  void SetCopies(int copies) { lists_.assign(copies, {}); }
  bool used() const { return decay_ > 0; }
  bool empty(int copy) const { return lists_[copy].empty(); }
  void Clear(int copy) { lists_[copy].clear(); }

  // Decays the traces and credits `error` to all but the `active` weights. Takes those off the
  // list, and returns their decayed traces. Drops traces that are tiny beside `step_size`.
  std::span<const float> Sweep(int copy, std::span<const int32_t> active, float error,
                               float step_size, std::span<float> weights);

  // Gives an active weight its new trace, and credits `error` to it.
  void Renew(int copy, int32_t weight, float trace, float error, std::span<float> weights) {
    weights[weight] += error * trace;
    if (used()) lists_[copy].push_back({weight, trace});
  }

  void Archive(StateArchive archive, size_t weight_count);

 private:
  struct Entry {
    int32_t weight;
    float trace;
  };

  float decay_;
  size_t capacity_;
  std::vector<std::vector<Entry>> lists_;
  // During a sweep: for each weight, 0 or 1 + its place among the active ones.
  std::vector<uint16_t> places_;
  // By place. The first is never read.
  std::vector<float> taken_;
};

}  // namespace quarry
