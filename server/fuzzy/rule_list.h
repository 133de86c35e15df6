// A controller in words, which is run exactly as it reads.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/policy.h"
#include "fuzzy/goal.h"

namespace quarry::fuzzy {

// The rule whose condition holds most strongly decides, and the first of equals. Rules for actions
// that the mask forbids are passed over; if that leaves none, the first allowed action is taken.
class RuleList final : public Policy {
 public:
  struct Rule {
    Goal condition;
    // Into the menu.
    int action = 0;
  };

  // Conditions may use the observation, and what the environment declares about it.
  static absl::StatusOr<std::shared_ptr<const RuleList>> Compile(absl::string_view text,
                                                                 const EnvironmentSpec& spec,
                                                                 int seat, const ActionMenu& menu);

  RuleList(std::vector<Rule> rules, ActionMenu menu)
      : rules_(std::move(rules)), menu_(std::move(menu)) {}

  const std::vector<Rule>& rules() const { return rules_; }
  // "if velocity is low then left".
  std::string Words(const Rule& rule) const;

  // An entry of the menu.
  int Choose(const Situation& situation) const;

  void Act(const Situation& situation, Random&, std::span<float> action) const override {
    menu_.Write(Choose(situation), action);
  }

 private:
  std::vector<Rule> rules_;
  ActionMenu menu_;
};

}  // namespace quarry::fuzzy
