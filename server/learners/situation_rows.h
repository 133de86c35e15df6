#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/spec.h"
#include "core/state.h"
#include "core/transition.h"

namespace quarry {

// Copies of one seat's situations, row after row.
class SituationRows {
 public:
  explicit SituationRows(const SeatSpec& seat, size_t rows = 0)
      : width_(seat.observation.size()), mask_width_(seat.mask_width()) {
    Resize(rows);
  }

  static size_t BytesPerRow(const SeatSpec& seat) {
    return sizeof(float) * seat.observation.size() + seat.mask_width();
  }

  int size() const { return static_cast<int>(observations_.size() / width_); }
  // Both are valid until the size changes.
  Situation operator[](size_t row) const {
    return {observations().subspan(row * width_, width_),
            std::span(masks_).subspan(row * mask_width_, mask_width_)};
  }
  std::span<const float> observations() const { return observations_; }

  // An empty mask allows every action.
  void Put(size_t row, const Situation& situation) {
    std::ranges::copy(situation.observation, observations_.data() + row * width_);
    uint8_t* mask = masks_.data() + row * mask_width_;
    if (situation.mask.empty()) std::fill_n(mask, mask_width_, 1);
    std::ranges::copy(situation.mask, mask);
  }

  void Add(const Situation& situation) {
    const size_t row = size();
    Resize(row + 1);
    Put(row, situation);
  }

  void Resize(size_t rows) {
    observations_.resize(rows * width_);
    masks_.resize(rows * mask_width_);
  }

  // Loads only as many rows as it has.
  void Archive(StateArchive& archive) {
    archive.Fixed("observations", observations_);
    archive.Fixed("masks", masks_);
  }

 private:
  size_t width_;
  size_t mask_width_;
  std::vector<float> observations_;
  std::vector<uint8_t> masks_;
};

}  // namespace quarry
