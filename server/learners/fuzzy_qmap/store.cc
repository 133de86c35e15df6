#include "learners/fuzzy_qmap/store.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

namespace quarry::fuzzy_qmap {
namespace {

// Long enough that few returns are cut short where a stretch is deleted.
constexpr int kStretchRows = 100;
constexpr float kNewestShare = 0.2f;
constexpr float kRarityPower = 2;

}  // namespace

Store::Store(int dimensions, int mask_width, int capacity)
    : dimensions_(dimensions), mask_width_(mask_width), capacity_(capacity) {
  observations_.reserve(size_t{1} * capacity * dimensions);
  previous_.reserve(capacity);
  actions_.reserve(capacity);
  masks_.reserve(size_t{1} * capacity * mask_width);
  rewards_.reserve(capacity);
  terminals_.reserve(capacity);
}

size_t Store::BytesPerRow(int dimensions, int mask_width) {
  return sizeof(float) * (dimensions + 3) + mask_width;
}

void Store::Resize(int rows) {
  observations_.resize(size_t{1} * rows * dimensions_);
  previous_.resize(rows, kNoRow);
  actions_.resize(rows);
  masks_.resize(size_t{1} * rows * mask_width_, 1);
  rewards_.resize(rows);
  terminals_.resize(rows);
}

int Store::Append(std::span<const float> observation) {
  Resize(size() + 1);
  std::ranges::copy(observation, observations_.end() - dimensions_);
  return size() - 1;
}

void Store::Add(int copy, const Transition& transition, int action) {
  int from = std::exchange(latest_[copy], kNoRow);
  if (size() + 2 > capacity_) return;
  if (from == kNoRow || !std::ranges::equal(observation(from), transition.before.observation)) {
    from = Append(transition.before.observation);
  }
  const int row = Append(transition.after.observation);
  previous_[row] = from;
  actions_[row] = action;
  if (mask_width_ > 0) std::ranges::copy(transition.before.mask, masks_.end() - mask_width_);
  rewards_[row] = transition.reward;
  terminals_[row] = transition.terminated;
  if (!transition.ended()) latest_[copy] = row;
}

void Store::Thin(int target, std::span<const float> rarity, Random& random) {
  if (size() <= target) return;
  struct Stretch {
    int rows = 0;
    int last_row = 0;
    float rarity = 0;
    double worth = 0;
  };
  std::vector<Stretch> stretches;
  std::vector<int> stretch_of(size());
  for (int row = 0; row < size(); ++row) {
    const int from = previous_[row];
    const bool continues = from != kNoRow && stretches[stretch_of[from]].rows < kStretchRows;
    stretch_of[row] = continues ? stretch_of[from] : static_cast<int>(stretches.size());
    if (!continues) stretches.emplace_back();
    Stretch& stretch = stretches[stretch_of[row]];
    ++stretch.rows;
    stretch.last_row = row;
    if (row < rarity.size()) stretch.rarity += rarity[row];
  }
  for (Stretch& stretch : stretches) {
    stretch.worth = random.Uniform() * std::pow(stretch.rarity / stretch.rows, kRarityPower);
  }

  const auto rank = [&](int index) {
    const bool newest = stretches[index].last_row >= size() * (1 - kNewestShare);
    return std::tuple(newest, stretches[index].worth, index);
  };
  std::vector<int> order(stretches.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int a, int b) { return rank(a) < rank(b); });
  int left = size();
  for (const int index : order) {
    if (left > target) left -= std::exchange(stretches[index].rows, 0);
  }

  std::vector<uint8_t> kept(size());
  for (int row = 0; row < size(); ++row) kept[row] = stretches[stretch_of[row]].rows > 0;
  Keep(kept);
}

void Store::Keep(std::span<const uint8_t> kept) {
  std::vector<int> moved_to(size(), kNoRow);
  const auto renumbered = [&moved_to](int row) { return row == kNoRow ? kNoRow : moved_to[row]; };
  size_t to = 0;
  for (int row = 0; row < size(); ++row) {
    if (!kept[row]) continue;
    moved_to[row] = static_cast<int>(to);
    if (to < row) {
      std::ranges::copy(observation(row), observations_.begin() + to * dimensions_);
      std::ranges::copy(mask(row), masks_.begin() + to * mask_width_);
    }
    previous_[to] = renumbered(previous_[row]);
    actions_[to] = actions_[row];
    rewards_[to] = rewards_[row];
    terminals_[to] = terminals_[row];
    ++to;
  }
  for (int32_t& row : latest_) row = renumbered(row);
  Resize(static_cast<int>(to));
}

void Store::Archive(StateArchive archive, int actions) {
  archive.Growing("previous", previous_, capacity_);
  Resize(size());
  archive.Fixed("observations", observations_);
  archive.Fixed("actions", actions_);
  archive.Fixed("masks", masks_);
  archive.Fixed("rewards", rewards_);
  archive.Fixed("terminals", terminals_);
  archive.Fixed("latest", latest_);
  if (!archive.loading()) return;
  // A row leads on at most once: to a later row, or to the next step of one copy.
  std::vector<uint8_t> leads_on(size());
  const auto claim = [&leads_on](int row, int end) {
    return row == kNoRow || (row >= 0 && row < end && std::exchange(leads_on[row], 1) == 0);
  };
  bool linked = true;
  for (int row = 0; row < size(); ++row) linked = linked && claim(previous_[row], row);
  for (const int row : latest_) linked = linked && claim(row, size());
  archive.Require(linked, "previous");
  archive.Require(std::ranges::all_of(actions_, [=](int action) { return action < actions; }),
                  "actions");
}

}  // namespace quarry::fuzzy_qmap
