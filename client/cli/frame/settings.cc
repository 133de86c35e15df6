#include "cli/frame/settings.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/frame/arguments.h"
#include "core/environment.h"
#include "core/learner.h"
#include "text/layout.h"
#include "text/number.h"

namespace quarry::cli {
namespace {

constexpr size_t kLargestOptionFile = 64'000'000;

// Null if this program does not know the option; the server then says what it allows.
template <typename Kind>
const OptionSpec* FindOption(const std::string& owner, const std::string& key) {
  const auto descriptor = Kind::Find(owner);
  if (!descriptor.ok()) return nullptr;
  const auto found = std::ranges::find((*descriptor)->options, key, &OptionSpec::name);
  return found == (*descriptor)->options.end() ? nullptr : &*found;
}

// Takes grouped digits in a whole number, and a decimal comma where it cannot mark thousands.
std::string PlainValue(const OptionSpec* spec, const std::string& typed) {
  if (spec == nullptr) return typed;
  if (int64_t whole = 0; spec->type == OptionType::kInteger && ParseValue(typed, whole).ok()) {
    return absl::StrCat(whole);
  }
  const auto [point, comma, unit] = ReadNumber(typed);
  const bool decimal_comma = spec->type == OptionType::kReal && comma && !point && unit.empty();
  return decimal_comma ? absl::StrReplaceAll(typed, {{",", "."}}) : typed;
}

}  // namespace

absl::Status ParseValue(const std::string& text, Setting& setting) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    return InvalidArgument(Quoted(text), " is not of the form KEY=VALUE");
  }
  setting = {text.substr(0, equals), text.substr(equals + 1)};
  return absl::OkStatus();
}

bool IsLearnerOption(const std::string& key) {
  return std::ranges::any_of(Learners::Names(), [&](const std::string& learner) {
    return FindOption<Learners>(learner, key) != nullptr;
  });
}

void SetOptions(const Settings& settings, StringMap& options) {
  for (const Setting& setting : settings)
    options[Options::CanonicalName(setting.key)] = setting.value;
}

void SetLearnerOptions(const std::string& learner, const Settings& settings, StringMap& options) {
  for (const Setting& setting : settings) {
    const std::string key = Options::CanonicalName(setting.key);
    options[key] = PlainValue(FindOption<Learners>(learner, key), setting.value);
  }
}

absl::Status SetEnvOptions(const std::string& env, const Settings& settings, StringMap& options,
                           StringMap& files) {
  for (const Setting& setting : settings) {
    const std::string key = Options::CanonicalName(setting.key);
    const OptionSpec* spec = FindOption<Environments>(env, key);
    if (spec == nullptr || spec->type != OptionType::kFile) {
      options[key] = PlainValue(spec, setting.value);
      continue;
    }
    const std::filesystem::path path = setting.folder / setting.value;
    QUARRY_ASSIGN_OR_RETURN(files[key], ReadUserFile(path, kLargestOptionFile));
    // To the server, an empty file is no file.
    if (files[key].empty()) return InvalidArgument(path.string(), " is empty");
  }
  return absl::OkStatus();
}

std::string FormatOptions(const StringMap& options) {
  return absl::StrJoin(std::map<std::string, std::string>(options.begin(), options.end()), " ",
                       absl::PairFormatter("="));
}

absl::StatusOr<std::string> ReadUserFile(const std::filesystem::path& path, size_t most_bytes) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  std::string bytes;
  char chunk[1 << 16];
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    bytes.append(chunk, std::fread(chunk, 1, sizeof chunk, file.get()));
    if (bytes.size() > most_bytes) {
      return InvalidArgument(path.string(), " is larger than the limit of ",
                             FormatBytes(most_bytes));
    }
  }
  if (file && !std::ferror(file.get())) return bytes;
  return InvalidArgument("cannot read ", path.string(), ": ", std::strerror(errno));
}

}  // namespace quarry::cli
