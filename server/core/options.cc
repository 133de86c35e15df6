#include "core/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "core/names.h"

namespace quarry {
namespace {

// The shortest text that reads back as the same double.
std::string Spell(double number) {
  if (number == std::trunc(number) && std::abs(number) < 1e18) {
    return absl::StrCat(static_cast<int64_t>(number));
  }
  char text[32];
  return {text, std::to_chars(text, text + sizeof text, number, std::chars_format::general).ptr};
}

absl::StatusOr<std::string> Canonical(const OptionSpec& spec, const std::string& typed) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace(typed);
  double number = 0;
  bool flag = false;
  switch (spec.type) {
    case OptionType::kInteger:
    case OptionType::kReal:
      if (absl::SimpleAtod(trimmed, &number) && number >= spec.low && number <= spec.high &&
          (spec.type == OptionType::kReal || number == std::trunc(number))) {
        return Spell(number);
      }
      break;
    case OptionType::kFlag:
      if (absl::EqualsIgnoreCase(trimmed, "on")) return "true";
      if (absl::EqualsIgnoreCase(trimmed, "off")) return "false";
      if (absl::SimpleAtob(trimmed, &flag)) return flag ? "true" : "false";
      break;
    case OptionType::kChoice:
      for (const std::string& choice : spec.choices) {
        if (absl::EqualsIgnoreCase(choice, trimmed)) return choice;
      }
      break;
    case OptionType::kText:
    case OptionType::kFile:
      return typed;
  }
  return InvalidArgument(spec.name, " is ", Quoted(typed), "; choose ", spec.Allowed());
}

}  // namespace

std::string OptionSpec::Allowed() const {
  switch (type) {
    case OptionType::kInteger:
      return absl::StrCat("a whole number from ", Spell(low), " to ", Spell(high));
    case OptionType::kReal:
      return absl::StrCat("a number from ", Spell(low), " to ", Spell(high));
    case OptionType::kFlag:
      return "true or false";
    case OptionType::kChoice:
      return absl::StrCat("one of ", absl::StrJoin(choices, ", "));
    case OptionType::kText:
      return "text";
    case OptionType::kFile:
      break;
  }
  return "a file";
}

OptionSpec IntegerOption(std::string name, int64_t default_value, int64_t low, int64_t high,
                         std::string help) {
  OptionSpec spec = RealOption(std::move(name), default_value, low, high, std::move(help));
  spec.type = OptionType::kInteger;
  return spec;
}

OptionSpec RealOption(std::string name, double default_value, double low, double high,
                      std::string help) {
  return {std::move(name), OptionType::kReal, Spell(default_value), low, high, {}, std::move(help)};
}

OptionSpec FlagOption(std::string name, bool default_value, std::string help) {
  return {.name = std::move(name),
          .type = OptionType::kFlag,
          .default_value = default_value ? "true" : "false",
          .help = std::move(help)};
}

OptionSpec ChoiceOption(std::string name, std::vector<std::string> choices, std::string help) {
  std::string first = choices.front();
  return {.name = std::move(name),
          .type = OptionType::kChoice,
          .default_value = std::move(first),
          .choices = std::move(choices),
          .help = std::move(help)};
}

OptionSpec TextOption(std::string name, std::string default_value, std::string help) {
  return {.name = std::move(name),
          .type = OptionType::kText,
          .default_value = std::move(default_value),
          .help = std::move(help)};
}

OptionSpec FileOption(std::string name, std::string help) {
  return {.name = std::move(name), .type = OptionType::kFile, .help = std::move(help)};
}

absl::StatusOr<Options> Options::Parse(std::span<const OptionSpec> specs,
                                       const OptionValues& given) {
  Options options;
  for (const auto& [typed_name, typed_value] : given) {
    const std::string name = CanonicalName(typed_name);
    const auto spec = std::ranges::find(specs, name, &OptionSpec::name);
    if (spec == specs.end()) {
      std::vector<std::string> names;
      for (const OptionSpec& known : specs) names.push_back(known.name);
      return UnknownName("option", typed_name, names);
    }
    if (options.Has(name)) return InvalidArgument("option ", name, " is given twice");
    QUARRY_ASSIGN_OR_RETURN(options.values_[name], Canonical(*spec, typed_value));
  }
  for (const OptionSpec& spec : specs) options.values_.try_emplace(spec.name, spec.default_value);
  return options;
}

std::string Options::CanonicalName(absl::string_view typed) {
  return FoldedName(absl::StripAsciiWhitespace(typed));
}

double Options::Real(absl::string_view name) const {
  double number = 0;
  if (!absl::SimpleAtod(Text(name), &number)) std::abort();
  return number;
}

const std::string& Options::Text(absl::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) {
    std::fprintf(stderr, "option %s was never declared\n", std::string(name).c_str());
    std::abort();
  }
  return found->second;
}

}  // namespace quarry
