// The folder that a run or a study leaves its files in.
#pragma once

#include <filesystem>
#include <string>

#include "core/status.h"

namespace quarry::cli {

inline constexpr char kCheckpointFile[] = "checkpoint.quarry";
inline constexpr char kBestCheckpointFile[] = "best.quarry";
inline constexpr char kConfigFile[] = "config.yaml";
inline constexpr char kCurveFile[] = "curve.csv";
// A private server's data, which is left behind only if the command is killed.
inline constexpr char kServerFolder[] = "server";

// Makes a folder that no other run has: `out` itself if it is new or empty, else the first free
// name of NAME, NAME-2, ... inside it. With no `out`, that is inside "runs". The claim is
// an empty `first_file`.
absl::StatusOr<std::filesystem::path> ClaimRunFolder(const std::filesystem::path& out,
                                                     absl::string_view name,
                                                     const char* first_file = kConfigFile);

// Takes back a claim on a folder in which nothing has been saved.
void ReleaseRunFolder(const std::filesystem::path& folder);

// Whole or not at all.
absl::Status SaveFile(const std::filesystem::path& path, absl::string_view bytes);
// The same, but refuses to replace a file.
absl::Status SaveNewFile(const std::filesystem::path& path, absl::string_view bytes);

// A run's final checkpoint or, if it was killed, the last that its private server saved.
absl::StatusOr<std::filesystem::path> FindRunCheckpoint(const std::filesystem::path& folder);

}  // namespace quarry::cli
