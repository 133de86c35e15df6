// What a command takes on its command line. main.cc hands these to the parser.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/status.h"

namespace quarry::cli {

using Seconds = std::chrono::duration<double>;

// Whole numbers are never negative, and may be typed as 20000, 20_000, 20,000 or 2e4. Durations
// have a unit, as in 100ms. Errors start with the value: `"x" is not ...`.
absl::Status ParseValue(const std::string& text, std::string& value);
absl::Status ParseValue(const std::string& text, bool& value);
absl::Status ParseValue(const std::string& text, int& value);
absl::Status ParseValue(const std::string& text, int64_t& value);
absl::Status ParseValue(const std::string& text, uint64_t& value);
absl::Status ParseValue(const std::string& text, double& value);
absl::Status ParseValue(const std::string& text, Seconds& value);

template <typename T>
absl::Status ParseValue(const std::string& text, std::optional<T>& value) {
  return ParseValue(text, value.emplace());
}

template <typename T>
absl::Status ParseValue(const std::string& text, std::vector<T>& values) {
  return ParseValue(text, values.emplace_back());
}

struct Argument {
  enum class Kind : uint8_t { kFlag, kOnce, kRepeated };

  Argument& Required() {
    required = true;
    return *this;
  }

  Argument& Key(std::string in_config) {
    key = std::move(in_config);
    return *this;
  }

  std::string name;
  std::string value_name;
  std::string help;
  Kind kind = Kind::kOnce;
  bool required = false;
  // Its name in a config file: "until_solved" for --until-solved, unless changed.
  std::string key;
  std::function<absl::Status(const std::string&)> take;
  // What the command line had for it.
  std::vector<std::string> typed;
};

class Arguments {
 public:
  // `usage` is "--steps N" for an option, "--detach" for a flag, or "SESSION" for a positional
  // argument. A vector takes it any number of times. What is not given keeps its value.
  template <typename T>
  Argument& Add(absl::string_view usage, T& value, std::string help) {
    Argument& argument = Declare(usage, std::move(help));
    if constexpr (std::is_same_v<T, bool>) argument.kind = Argument::Kind::kFlag;
    if constexpr (requires { value.emplace_back(); }) argument.kind = Argument::Kind::kRepeated;
    argument.take = [&value](const std::string& text) { return ParseValue(text, value); };
    return argument;
  }

  std::deque<Argument>& all() { return all_; }
  const std::deque<Argument>& all() const { return all_; }

  // Takes what `other`, which may have more arguments, had on the command line.
  absl::Status TakeTyped(const Arguments& other) const;

 private:
  Argument& Declare(absl::string_view usage, std::string help);

  std::deque<Argument> all_;
};

}  // namespace quarry::cli
