// A study's folder holds the study, each run as it ends, and at last the report.
#pragma once

#include <filesystem>

#include "analysis/studies/study_results.h"
#include "cli/frame/context.h"

namespace quarry::cli {

inline constexpr char kStudyFile[] = "study.json";

absl::StatusOr<v1::Study> ReadStudy(const std::filesystem::path& folder);
// Whether the folder's runs are runs of this study, which may have more seeds.
bool HoldsStudy(const std::filesystem::path& folder, const v1::Study& study);

// What the folder has so far.
absl::StatusOr<StudyResults> ReadResults(const std::filesystem::path& folder);

// Has a server make the runs that the folder lacks, and writes the report. An interrupt gives
// CANCELLED, and keeps the runs that had ended.
absl::StatusOr<StudyResults> CompleteStudy(Context& context, StudyPlan plan,
                                           const std::filesystem::path& folder);

}  // namespace quarry::cli
