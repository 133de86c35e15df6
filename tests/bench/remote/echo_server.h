// The floor under a remote step: a gRPC server that does nothing but answer.
#pragma once

#include <string>

namespace quarry::bench {

// Metadata: how large each answer is to be, and whether the first message is answered without end.
inline constexpr char kAnswerBytesKey[] = "answer-bytes";
inline constexpr char kEndlessKey[] = "endless";

// Answers every message of any call with a PlaySeatResponse, until stdin closes.
void ServeEcho(const std::string& address);

}  // namespace quarry::bench
