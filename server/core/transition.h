// One step of a session: as batched buffers, and as the single transition that a learner sees.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/batch.h"
#include "core/spec.h"

namespace quarry {

// What one seat of one copy acts on. An empty mask allows every action.
struct Situation {
  std::span<const float> observation;
  std::span<const uint8_t> mask;
};

struct Transition {
  Situation before;
  // The action really applied. When `substituted`, it is not the one that the player chose.
  std::span<const float> action;
  bool substituted = false;
  // After the goal, if there is one.
  float reward = 0;
  // The episode's last situation if it ended here, never the next episode's first.
  Situation after;
  // Bootstrap from `after` exactly when this is false.
  bool terminated = false;
  bool truncated = false;
  Verdict verdict = Verdict::kUnknown;

  bool ended() const { return terminated || truncated; }
};

// What one seat sees in every copy.
struct SeatFrame {
  Table<float> observation;
  Table<uint8_t> mask;

  Situation operator[](int copy) const { return {observation[copy], mask[copy]}; }
};

// Every copy at one instant.
struct Frame {
  Frame() = default;
  Frame(const EnvironmentSpec& spec, int copies);

  // Takes `count` copies of `source`, starting at `from`, as its own from `to` on.
  void CopyRows(const Frame& source, int from, int to, int count = 1);

  std::vector<SeatFrame> seats;
  Table<float> info;
};

// What one seat did and got in every copy.
struct SeatStep {
  Table<float> action;
  Column<uint8_t> substituted;
  Column<float> native_reward;
  Column<float> reward;
  // How far the goal is met after the step, from 0 to 1. Zero without a goal.
  Column<float> degree;
  // Meaningful where the episode ended.
  Column<Verdict> verdict;
};

// One step of every copy. An episode ends for all of a copy's seats at once.
struct StepRecord {
  StepRecord() = default;
  StepRecord(const EnvironmentSpec& spec, int copies);

  int copies() const { return live.copies(); }

  Transition At(int seat, int copy) const {
    const SeatStep& step = seats[seat];
    return {before.seats[seat][copy], step.action[copy],       step.substituted[copy] != 0,
            step.reward[copy],        after.seats[seat][copy], terminated[copy] != 0,
            truncated[copy] != 0,     step.verdict[copy]};
  }

  Frame before;
  Frame after;
  std::vector<SeatStep> seats;
  // 0 for a copy that sits this step out because it is between episodes. It made no transition.
  Column<uint8_t> live;
  Column<uint8_t> terminated;
  Column<uint8_t> truncated;
};

}  // namespace quarry
