// The parts of the benchmark. Each prints one table.
#pragma once

#include <string>

#include "trial.h"

namespace quarry::bench {

inline constexpr char kLearner[] = "fuzzy-qmap";

// Greedy and training scores of a group of tasks, or of the one task with that name.
void ScoreGroup(const Plan& plan, const std::string& group);
// First and sustained solves, beside cmac.
void RaceCmac(const Plan& plan);
// The noisy, delayed rig, before and after its gain doubles.
void ChangeRig(const Plan& plan);
// CartPole, told in words where to stand.
void HoldSetPoints(const Plan& plan);
// What copies, masks and teaching do to learning.
void TryAids(const Plan& plan);
// Processor time and memory.
void MeasureCost(const Plan& plan);

}  // namespace quarry::bench
