// How several commands show the same things.
#pragma once

#include <string>

#include "cli/frame/json.h"
#include "quarry/v1/session.pb.h"
#include "text/layout.h"

namespace quarry::cli {

// "running", "paused", ...
std::string StateWord(const v1::Progress& progress);
// The environment's name, or words for the client's own.
std::string EnvName(const v1::SessionConfig& config);
// Lines under labels: the seats, the first one's spaces, the info, and what counts as solved.
std::vector<std::pair<std::string, std::vector<std::string>>> DescribeEnvironment(
    const v1::EnvironmentSpec& spec);

// "mean return -104.2, mean length 104.2, success 100% over 100 episodes", and what else is set.
std::string FormatScore(const v1::Score& score);
// "20,000 in 153 episodes and 0.4 s".
std::string FormatWork(const v1::Progress& progress);
// "return -143.1  greedy -108", for a progress bar: the latest training episodes and check.
std::string FormatReturns(const v1::Progress& progress);

// Label and value rows for what a session is and how far it has come.
TextTable DescribeSession(const v1::SessionConfig& config, const v1::Progress& progress);

// The session's name and its progress side by side, with its config and spaces below them.
Json SessionJson(const v1::Session& session);
std::string SessionText(const v1::Session& session);

// The learning curve, one row for each point.
std::string CurveCsv(const google::protobuf::RepeatedPtrField<v1::CurvePoint>& curve);

}  // namespace quarry::cli
