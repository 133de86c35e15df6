#pragma once

#include <string>
#include <vector>

#include "cli/frame/arguments.h"

namespace quarry::cli {

inline constexpr size_t kLargestConfig = 1'000'000;

// Gives each value of a YAML mapping to the argument with that key, as if it had been typed: a list
// item by item, and a mapping as KEY=VALUE, or OUTER.KEY=VALUE if it is nested. Keys may be in any
// letter case, and one with no value is left out. Errors name the line.
absl::Status ReadConfig(absl::string_view bytes, const Arguments& keys);
absl::Status ReadConfigFile(const std::string& path, const Arguments& keys);

// Writes what ReadConfig reads.
class ConfigWriter {
 public:
  // `path` is a key, and the keys of any mappings within it. Those that share a mapping must be
  // added in a row.
  void Add(const std::vector<std::string>& path, const std::string& value);
  const std::string& text() const { return text_; }

 private:
  std::vector<std::string> last_path_;
  std::string text_;
};

}  // namespace quarry::cli
