#pragma once

#include <cstdint>
#include <vector>

#include "learners/situation_rows.h"

namespace quarry {

// The latest transitions of all copies, each linked to its copy's one before. They are
// numbered from 0 in the order in which they came.
class RecentSteps {
 public:
  static constexpr int64_t kNone = -1;

  struct Step {
    Situation before;
    int action;
    float reward;
    Situation after;
    bool terminated;
    bool ended;
    // kNone if the copy was abandoned in between, or that step is no longer kept.
    int64_t previous;
  };

  RecentSteps(const SeatSpec& seat, int capacity);

  static size_t BytesPerStep(const SeatSpec& seat);

  // How many were ever added, and how many of them are kept.
  int64_t added() const { return added_; }
  int size() const { return static_cast<int>(std::min<int64_t>(added_, capacity_)); }
  Step operator[](int64_t number) const;

  void SetCopies(int copies) { latest_.assign(copies, kNone); }
  void Abandon(int copy) { latest_[copy] = kNone; }
  void Add(int copy, const Transition& transition, int action);

  void Archive(StateArchive archive, int actions);

 private:
  int capacity_;
  int64_t added_ = 0;
  // By slot: the situation before, then the one after.
  SituationRows situations_;
  std::vector<int32_t> actions_;
  std::vector<float> rewards_;
  std::vector<uint8_t> terminated_, ended_;
  std::vector<int64_t> previous_;
  // By copy.
  std::vector<int64_t> latest_;
};

}  // namespace quarry
