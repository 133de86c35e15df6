#include "learners/traces.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace quarry {
namespace {

constexpr float kNegligibleTrace = 1e-3F;
constexpr double kLongestTrace = 1000;

// The most steps whose traces are kept.
size_t TraceSteps(double decay) {
  if (decay >= 1) return kLongestTrace;
  return 2 + static_cast<size_t>(
                 std::min(kLongestTrace - 2, std::log(kNegligibleTrace) / std::log(decay)));
}

}  // namespace

Traces::Traces(double decay, int max_active)
    : decay_(static_cast<float>(decay)),
      capacity_(TraceSteps(decay) * max_active),
      taken_(max_active + 1) {}

size_t Traces::BytesPerCopy(double decay, size_t max_active) {
  return sizeof(std::vector<Entry>) + 2 * TraceSteps(decay) * max_active * sizeof(Entry);
}

std::span<const float> Traces::Sweep(int copy, std::span<const int32_t> active, float error,
                                     float step_size, std::span<float> weights) {
  const std::span<float> taken = std::span(taken_).subspan(1, active.size());
  if (!used()) return taken;
  std::ranges::fill(taken, 0);
  if (places_.size() < weights.size()) places_.resize(weights.size());
  for (uint16_t place = 0; const int32_t weight : active) places_[weight] = ++place;

  std::vector<Entry>& list = lists_[copy];
  const float decay = decay_, least = kNegligibleTrace * step_size;
  const float credits[] = {0, error};
  const uint16_t* places = places_.data();
  float* by_place = taken_.data();
  Entry* kept = list.data();
  // Free of branches, since which entries stay follows no pattern.
  for (Entry entry : list) {
    entry.trace *= decay;
    const uint16_t place = places[entry.weight];
    by_place[place] = entry.trace;
    weights[entry.weight] += credits[place == 0] * entry.trace;
    *kept = entry;
    kept += (place == 0) & (std::abs(entry.trace) > least);
  }
  list.resize(kept - list.data());
  if (const size_t room = capacity_ - active.size(); list.size() > room) {
    list.erase(list.begin(), list.end() - static_cast<ptrdiff_t>(room));
  }

  for (const int32_t weight : active) places_[weight] = 0;
  return taken;
}

void Traces::Archive(StateArchive archive, size_t weight_count) {
  std::vector<uint32_t> lengths, weights;
  std::vector<float> traces;
  for (const std::vector<Entry>& list : lists_) {
    lengths.push_back(list.size());
    for (const Entry& entry : list) {
      weights.push_back(entry.weight);
      traces.push_back(entry.trace);
    }
  }
  archive.Fixed("lengths", lengths);
  archive.Growing("weights", weights, lists_.size() * capacity_);
  traces.resize(weights.size());
  archive.Fixed("traces", traces);
  if (!archive.loading()) return;

  archive.Require(std::accumulate(lengths.begin(), lengths.end(), size_t{0}) == weights.size(),
                  "lengths");
  const auto exists = [weight_count](uint32_t weight) { return weight < weight_count; };
  if (!archive.Require(std::ranges::all_of(weights, exists), "weights")) return;
  for (size_t copy = 0, at = 0; copy < lists_.size(); ++copy) {
    lists_[copy].resize(lengths[copy]);
    for (Entry& entry : lists_[copy]) {
      entry = {static_cast<int32_t>(weights[at]), traces[at]};
      ++at;
    }
  }
}

}  // namespace quarry
