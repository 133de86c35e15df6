#pragma once

#include <vector>

#include "quarry/v1/study.pb.h"
#include "session/blueprint.h"

namespace quarry {

// A study with its sweeps worked out, and every arm known to be valid.
class StudyPlan {
 public:
  static constexpr int kMaxArms = 200;
  static constexpr int kMaxRuns = 5000;
  static constexpr int kMaxStages = 64;

  struct Arm {
    // With a label, and the study's config merged in.
    v1::Arm given;
    EnvironmentSpec spec;
  };

  static absl::StatusOr<StudyPlan> Create(const v1::Study& study, const SizeLimits& limits = {});

  const v1::Study& study() const { return study_; }
  const std::vector<Arm>& arms() const { return arms_; }
  const SizeLimits& limits() const { return limits_; }
  // The most bytes that one run may hold.
  size_t run_memory() const { return run_memory_; }

  int run_count() const { return study_.seeds() * static_cast<int>(arms_.size()); }
  int ArmOf(int run) const { return run % static_cast<int>(arms_.size()); }
  v1::SessionConfig ConfigOf(int run) const;

 private:
  absl::Status AddArm(v1::Arm arm);

  v1::Study study_;
  SizeLimits limits_;
  std::vector<Arm> arms_;
  size_t run_memory_ = 0;
};

}  // namespace quarry
