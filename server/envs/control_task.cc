#include "envs/control_task.h"

#include <algorithm>

namespace quarry {

StartInterval StartInterval::With(const StartOptions& options) const {
  if (options.values.empty()) return *this;
  return {options.Get("low", low), options.Get("high", high)};
}

absl::Status StartInterval::CheckWithin(StartInterval allowed) const {
  if (allowed.low <= low && low <= high && high <= allowed.high) return absl::OkStatus();
  return InvalidArgument("the reset options give low ", low, " and high ", high,
                         "; choose numbers from ", allowed.low, " to ", allowed.high,
                         ", with low at most high");
}

size_t ControlTask::EstimateMemory(const Options& options, int copies) {
  return PaddedCopies(copies) * sizeof(Variables);
}

ControlTask::ControlTask(EnvironmentSpec spec, int copies, int variables)
    : Environment(std::move(spec)),
      variables_(variables),
      stride_(static_cast<ptrdiff_t>(PaddedCopies(copies))),
      state_(variables * stride_) {}

void ControlTask::Reset(int copy, Random& random, const StartOptions& options, Frame& frame) {
  Put(copy, Start(copy, random, options), frame);
}

bool ControlTask::Place(int copy, std::span<const float> observation, Frame& frame) {
  Put(copy, Infer(observation), frame);
  return true;
}

void ControlTask::Archive(StateArchive archive) { archive.Fixed("state", state_); }

void ControlTask::Observe(const Variables& state, std::span<float> observation) const {
  for (int i = 0; i < variables_; ++i) observation[i] = static_cast<float>(state[i]);
}

ControlTask::Variables ControlTask::Infer(std::span<const float> observation) const {
  Variables state{};
  std::ranges::copy(observation, state.begin());
  return state;
}

ControlTask::Variables ControlTask::StateOf(int copy) const {
  Variables state{};
  for (int i = 0; i < variables_; ++i) state[i] = state_[i * stride_ + copy];
  return state;
}

ControlBuffers ControlTask::Buffers(StepRecord& step) {
  SeatStep& seat = step.seats[0];
  return {.state = state_.data(),
          .stride = stride_,
          .action = seat.action.data(),
          .live = step.live.data(),
          .observation = step.after.seats[0].observation.data(),
          .info = step.after.info.data(),
          .reward = seat.native_reward.data(),
          .terminated = step.terminated.data(),
          .verdict = reinterpret_cast<uint8_t*>(seat.verdict.data())};
}

void ControlTask::Put(int copy, const Variables& state, Frame& frame) {
  for (int i = 0; i < variables_; ++i) state_[i * stride_ + copy] = state[i];
  Observe(state, frame.seats[0].observation[copy]);
  for (float& info : frame.info[copy]) info = static_cast<float>(Info(state));
}

Dimension Symmetric(std::string name, std::string unit, double limit) {
  const auto high = static_cast<float>(limit);
  return {.name = std::move(name), .unit = std::move(unit), .low = -high, .high = high};
}

}  // namespace quarry
