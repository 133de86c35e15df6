#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/random.h"
#include "core/state.h"
#include "core/transition.h"

namespace quarry::fuzzy_qmap {

inline constexpr int kNoRow = -1;

// A bounded record of experience. A row is an observation and the step that led to it, which names
// the earlier row that it came from, so copies may interleave freely. Adding never changes a row:
// a refit can read the first rows while more arrive.
class Store {
 public:
  Store(int dimensions, int mask_width, int capacity);

  static size_t BytesPerRow(int dimensions, int mask_width);

  void SetCopies(int copies) { latest_.assign(copies, kNoRow); }
  void Abandon(int copy) { latest_[copy] = kNoRow; }

  // `action` is the transition's place in the menu. A full store drops the transition.
  void Add(int copy, const Transition& transition, int action);

  // Deletes stretches of consecutive steps until at most `target` rows are left, and renumbers the
  // rest. The newest rows go last, and before them those of high `rarity`, which has an entry for
  // each of the first rows.
  void Thin(int target, std::span<const float> rarity, Random& random);

  int size() const { return static_cast<int>(previous_.size()); }
  int capacity() const { return capacity_; }
  int dimensions() const { return dimensions_; }

  std::span<const float> observation(int row) const {
    return {observations_.data() + size_t{1} * row * dimensions_, size_t{1} * dimensions_};
  }
  // kNoRow where a run of steps begins. Such a row has only its observation.
  int previous(int row) const { return previous_[row]; }
  int action(int row) const { return actions_[row]; }
  // The mask under which that action was chosen.
  std::span<const uint8_t> mask(int row) const {
    return {masks_.data() + size_t{1} * row * mask_width_, size_t{1} * mask_width_};
  }
  float reward(int row) const { return rewards_[row]; }
  bool terminal(int row) const { return terminals_[row] != 0; }

  void Archive(StateArchive archive, int actions);

 private:
  void Resize(int rows);
  int Append(std::span<const float> observation);
  void Keep(std::span<const uint8_t> kept);

  int dimensions_;
  int mask_width_;
  int capacity_;
  std::vector<float> observations_;
  std::vector<int32_t> previous_;
  std::vector<uint16_t> actions_;
  std::vector<uint8_t> masks_;
  std::vector<float> rewards_;
  std::vector<uint8_t> terminals_;
  // The row that each copy's episode has reached.
  std::vector<int32_t> latest_;
};

}  // namespace quarry::fuzzy_qmap
