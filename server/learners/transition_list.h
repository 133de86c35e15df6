#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "learners/situation_rows.h"

namespace quarry {

// Copies of transitions, in the order in which they were added.
class TransitionList {
 public:
  explicit TransitionList(const SeatSpec& seat);

  static size_t BytesPerTransition(const SeatSpec& seat);

  int size() const { return static_cast<int>(rewards_.size()); }
  // Valid until the log changes.
  Transition operator[](int index) const;
  // The observation before and the observation after each transition, row after row.
  std::span<const float> observations() const { return situations_.observations(); }

  void Add(const Transition& transition);
  // Adds every transition of a log for the same seat.
  void Append(const TransitionList& other);
  void Clear();

  void Archive(StateArchive archive, size_t max_size);

 private:
  // Two rows for each transition: before and after.
  SituationRows situations_;
  size_t action_width_;
  std::vector<float> actions_, rewards_;
  std::vector<uint8_t> flags_;
};

}  // namespace quarry
