// What the suites over every environment and every learner have in common.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "session/session.h"
#include "support/status.h"

namespace quarry {

inline std::string NameForTest(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

inline std::string Spelled(const OptionValues& values) {
  return absl::StrJoin(values, " ", absl::PairFormatter("="));
}

inline v1::SessionConfig ConfigFor(const std::string& env, const std::string& player, int copies,
                                   uint64_t seed, const OptionValues& env_options = {},
                                   const OptionValues& player_options = {}) {
  v1::SessionConfig config;
  config.set_env(env);
  config.set_copies(copies);
  config.set_seed(seed);
  config.mutable_env_options()->insert(env_options.begin(), env_options.end());
  config.mutable_learner()->set_name(player);
  config.mutable_learner()->mutable_options()->insert(player_options.begin(), player_options.end());
  return config;
}

inline absl::string_view Packed(std::span<const float> numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()};
}

inline void Advance(Session& session, int steps) {
  for (int step = 0; step < steps; ++step) Must(session.Step());
}

inline State StateOf(Session& session) {
  State state;
  const StateArchive archive = StateArchive::Saving(state);
  session.Archive(archive);
  Must(archive.status());
  return state;
}

inline absl::StatusOr<std::unique_ptr<Session>> Loaded(const v1::SessionConfig& config,
                                                       const State& state) {
  QUARRY_ASSIGN_OR_RETURN(auto session, Session::Create(config));
  const StateArchive archive = StateArchive::Loading(state);
  session->Archive(archive);
  QUARRY_RETURN_IF_ERROR(archive.status());
  return session;
}

// Everything that one copy's last step showed, for every seat.
inline std::vector<float> LastStep(const Session& session, int copy) {
  const StepRecord& record = session.record();
  std::vector<float> all(record.after.info[copy].begin(), record.after.info[copy].end());
  for (int seat = 0; seat < session.seat_count(); ++seat) {
    const Transition step = record.At(seat, copy);
    for (const auto part : {step.before.observation, step.action, step.after.observation}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    all.insert(all.end(), step.after.mask.begin(), step.after.mask.end());
    all.insert(all.end(), {step.reward, static_cast<float>(step.terminated),
                           static_cast<float>(step.truncated), static_cast<float>(step.verdict)});
  }
  return all;
}

inline std::vector<float> Trajectory(Session& session, int steps) {
  std::vector<float> all;
  for (int step = 0; step < steps; ++step) {
    Must(session.Step());
    for (int copy = 0; copy < session.copies(); ++copy) {
      const std::vector<float> last = LastStep(session, copy);
      all.insert(all.end(), last.begin(), last.end());
    }
  }
  return all;
}

// The defaults; then one option at a time at each other choice, at its least, and if it is not a
// count, at its most.
inline std::vector<OptionValues> OptionVariants(const std::vector<OptionSpec>& options) {
  std::vector<OptionValues> variants(1);
  for (const OptionSpec& option : options) {
    std::vector<std::string> values = option.choices;
    if (option.type == OptionType::kFlag) values = {"true", "false"};
    if (option.type == OptionType::kInteger) values = {absl::StrCat(option.low)};
    if (option.type == OptionType::kReal) {
      values = {absl::StrCat(option.low), absl::StrCat(option.high)};
    }
    for (const std::string& value : values) {
      if (value != option.default_value) variants.push_back({{option.name, value}});
    }
  }
  return variants;
}

// Each holds one option, which an error must name.
inline std::vector<OptionValues> BadOptions(const std::vector<OptionSpec>& options) {
  std::vector<OptionValues> bad = {{{"no_such_option", "1"}}};
  for (const OptionSpec& option : options) {
    if (option.type == OptionType::kText || option.type == OptionType::kFile) continue;
    for (const std::string& value : {std::string("nan"), absl::StrCat(2 * option.high + 2),
                                     absl::StrCat(-2 * std::abs(option.low) - 2)}) {
      bad.push_back({{option.name, value}});
    }
  }
  return bad;
}

// Damages each array under `prefix` in turn. One that is missing or cut short must be refused.
// Other damage may pass for a state, and must then be safe to run.
inline void ExpectDamageIsContained(Session& session, absl::string_view prefix) {
  const State sound = StateOf(session);
  int arrays = 0;
  for (const auto& [path, array] : sound) {
    if (!absl::StartsWith(path, prefix)) continue;
    ++arrays;
    SCOPED_TRACE(path);
    const auto load_with = [&, &path = path](std::string bytes) {
      State state = sound;
      state[path].bytes = std::move(bytes);
      return Loaded(session.config(), state);
    };
    State without = sound;
    without.erase(path);
    EXPECT_FALSE(Loaded(session.config(), without).ok());
    if (array.bytes.empty()) continue;

    const size_t size = array.bytes.size(), element = array.type[1] - '0';
    EXPECT_FALSE(load_with(array.bytes.substr(element)).ok()) << "one value short";
    for (const char fill : {'\x00', '\x7e', '\xfe'}) {
      const auto loaded = load_with(std::string(size, fill));
      for (int step = 0; step < 3 && loaded.ok() && (*loaded)->Step().ok(); ++step) {
        (*loaded)->environment()->Draw(0);
      }
    }
  }
  EXPECT_GT(arrays, 0);
}

}  // namespace quarry
