// Options that mean the same in every learner that has them.
#pragma once

#include <initializer_list>
#include <vector>

#include "core/options.h"

namespace quarry {

inline OptionSpec GammaOption(double default_value) {
  return RealOption("gamma", default_value, 0, 1, "The discount for each step");
}

inline OptionSpec LambdaOption(double default_value) {
  return RealOption("lambda", default_value, 0, 1,
                    "How far back each error is credited; 0 for one step only");
}

inline double TraceDecay(const Options& options) {
  return options.Real("gamma") * options.Real("lambda");
}

inline OptionSpec AlphaOption(double default_value) {
  return RealOption("alpha", default_value, 0, 1,
                    "The learning rate: the share of an error that one update removes");
}

inline OptionSpec InitialValueOption() {
  return RealOption("initial_value", 0, -1e9, 1e9,
                    "The value of an action not yet tried; a high one makes the learner try it");
}

inline std::vector<OptionSpec> JoinOptions(std::initializer_list<std::vector<OptionSpec>> lists) {
  std::vector<OptionSpec> all;
  for (const std::vector<OptionSpec>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace quarry
