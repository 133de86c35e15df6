// Short controllers in words, fitted to a learned policy and scored beside it.
#pragma once

#include <memory>
#include <string>

#include "analysis/trained_seat.h"
#include "fuzzy/rule_list.h"
#include "quarry/v1/rules.pb.h"

namespace quarry {

inline constexpr int kDefaultWordRules = 12;
inline constexpr int kMostWordRules = 64;

// The text of a list of at most `max_rules` rules; 0 for the default. The same checkpoint gives
// the same list, and no episode used in fitting is one that an evaluation plays by default.
absl::StatusOr<std::string> DistilRules(const TrainedSeat& seat, int max_rules);

absl::StatusOr<std::shared_ptr<const fuzzy::RuleList>> CompileRules(const TrainedSeat& seat,
                                                                    absl::string_view text);

absl::StatusOr<v1::WordRules> EvaluateRules(const TrainedSeat& seat, const std::string& text,
                                            const v1::EvaluationConfig& config = {});

// The list's packed actions for a client's packed observations and masks.
absl::StatusOr<std::string> ApplyRules(const EnvironmentSpec& spec, int action_levels,
                                       absl::string_view text, absl::string_view observations,
                                       absl::string_view masks);

}  // namespace quarry
