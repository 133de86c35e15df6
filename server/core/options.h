// An environment, learner or goal declares its options once. Validation, listings, error messages
// and the reference pages all come from that.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/status.h"

namespace quarry {

enum class OptionType : uint8_t { kInteger, kReal, kFlag, kChoice, kText, kFile };

struct OptionSpec {
  std::string name;
  OptionType type;
  std::string default_value;
  // Inclusive, for numbers.
  double low = 0;
  double high = 0;
  std::vector<std::string> choices;
  std::string help;

  // What is allowed, in words: "a number from 0 to 1".
  std::string Allowed() const;
};

OptionSpec IntegerOption(std::string name, int64_t default_value, int64_t low, int64_t high,
                         std::string help);
OptionSpec RealOption(std::string name, double default_value, double low, double high,
                      std::string help);
OptionSpec FlagOption(std::string name, bool default_value, std::string help);
// The first choice is the default.
OptionSpec ChoiceOption(std::string name, std::vector<std::string> choices, std::string help);
OptionSpec TextOption(std::string name, std::string default_value, std::string help);
// The user names a file and the client sends its bytes, which are the value. Empty by default.
OptionSpec FileOption(std::string name, std::string help);

// Options as a user typed them.
using OptionValues = std::map<std::string, std::string, std::less<>>;

// A checked value for every declared option. Asking for an undeclared one is a bug, and aborts.
class Options {
 public:
  // Names, flags and choices may be in any letter case, and names may have "-" for "_".
  static absl::StatusOr<Options> Parse(std::span<const OptionSpec> specs,
                                       const OptionValues& given);

  static std::string CanonicalName(absl::string_view typed);

  int64_t Integer(absl::string_view name) const { return static_cast<int64_t>(Real(name)); }
  double Real(absl::string_view name) const;
  bool Flag(absl::string_view name) const { return Text(name) == "true"; }
  // For a choice, text or file.
  const std::string& Text(absl::string_view name) const;
  bool Has(absl::string_view name) const { return values_.contains(name); }

  // Defaults included, in a spelling that parses back to the same values.
  const OptionValues& values() const { return values_; }

 private:
  OptionValues values_;
};

}  // namespace quarry
