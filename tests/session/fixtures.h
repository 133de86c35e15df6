// A game and a learner that exist only to prove the session's contracts.
#pragma once

#include <google/protobuf/text_format.h>

#include <cstring>
#include <string>
#include <vector>

#include "session/packed.h"
#include "session/training.h"
#include "support/status.h"

namespace quarry {

// "Relay-v0": the seats "left" and "right" each add 0, 1 or 2 to a shared total, and are paid what
// they add. A seat may not repeat its last move. Chance adds 1 now and then. The total 9 ends the
// episode as a success; the step limit is 6. Each seat sees the total and its own last move.
//
// "witness": plays at random, and folds all that it is told into its state, so that two sessions
// have the same digest only if their learners were told the same.
inline constexpr char kRelayWitnesses[] = R"(env: "Relay-v0" learner { name: "witness" } seed: 7 )";

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message))
    throw std::runtime_error(text);
  return message;
}

inline std::unique_ptr<Training> Train(const std::string& config, const std::string& target = "") {
  std::unique_ptr<Training> training = Must(Training::Create(Parse<v1::SessionConfig>(config)));
  Must(training->SetTarget(Parse<v1::Target>(target)));
  return training;
}

inline std::string Floats(const std::vector<float>& values) {
  return std::string(AsBytes(std::span(values)));
}

template <typename T>
std::vector<T> Unpack(const std::string& packed) {
  std::vector<T> values(packed.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), packed.data(), packed.size());
  return values;
}

}  // namespace quarry
