// The columns of recorded transitions, in CSV and in JSON Lines alike.
#pragma once

namespace quarry::recording {

inline constexpr char kStep[] = "step";
inline constexpr char kCopy[] = "copy";
inline constexpr char kSeat[] = "seat";
inline constexpr char kReward[] = "reward";
inline constexpr char kNativeReward[] = "native_reward";
inline constexpr char kTerminated[] = "terminated";
inline constexpr char kTruncated[] = "truncated";
inline constexpr char kSubstituted[] = "substituted";
inline constexpr char kVerdict[] = "verdict";

// Each of these is followed by a dimension's name, or by an action's number for a mask.
inline constexpr char kObservation[] = "obs_";
inline constexpr char kAction[] = "action_";
inline constexpr char kNextObservation[] = "next_obs_";
inline constexpr char kMask[] = "mask_";
inline constexpr char kNextMask[] = "next_mask_";
inline constexpr char kInfo[] = "info_";

// By the verdict's number.
inline constexpr const char* kVerdictWords[] = {"", "success", "failure"};

}  // namespace quarry::recording
