// KEY=VALUE arguments.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/options.h"
#include "google/protobuf/map.h"

namespace quarry::cli {

using StringMap = google::protobuf::Map<std::string, std::string>;

struct Setting {
  std::string key;
  std::string value;
  // What a relative path in the value starts from.
  std::filesystem::path folder;
};
using Settings = std::vector<Setting>;

// Lets Arguments::Add take a Settings.
absl::Status ParseValue(const std::string& text, Setting& setting);

// Has paths in these settings start from where the config file is.
inline void StartFrom(const std::filesystem::path& config_file, Settings& settings) {
  for (Setting& setting : settings) setting.folder = config_file.parent_path();
}

// Whether any learner has an option of this name.
bool IsLearnerOption(const std::string& key);

// In all of these, a later setting replaces an earlier one, and the server checks the values.
void SetOptions(const Settings& settings, StringMap& options);
void SetLearnerOptions(const std::string& learner, const Settings& settings, StringMap& options);
// An option that names a file is read here, and goes in `files`.
absl::Status SetEnvOptions(const std::string& env, const Settings& settings, StringMap& options,
                           StringMap& files);

// "gamma=0.99 lambda=0.9", in order of key.
std::string FormatOptions(const StringMap& options);

// A file that the user named. It may be a pipe, such as /dev/stdin.
absl::StatusOr<std::string> ReadUserFile(const std::filesystem::path& path, size_t most_bytes);

}  // namespace quarry::cli
