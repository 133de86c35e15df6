#include "fuzzy/rule_list.h"
#include "core/names.h"

namespace quarry::fuzzy {

absl::StatusOr<std::shared_ptr<const RuleList>> RuleList::Compile(absl::string_view text,
                                                                  const EnvironmentSpec& spec,
                                                                  int seat,
                                                                  const ActionMenu& menu) {
  QUARRY_ASSIGN_OR_RETURN(const RuleListSyntax syntax, ParseRuleList(text));
  QUARRY_ASSIGN_OR_RETURN(const Vocabulary vocabulary,
                          Vocabulary::Create(spec.seats[seat].observation, {},
                                             spec.goal_declarations, syntax.declarations));
  std::vector<std::string> labels;
  labels.reserve(menu.size());
  for (int action = 0; action < menu.size(); ++action) labels.push_back(menu.Label(action));
  std::vector<Rule> rules;
  for (const auto& [condition, action] : syntax.rules) {
    QUARRY_ASSIGN_OR_RETURN(Goal goal, Goal::Compile(condition, vocabulary));
    auto label = std::ranges::find(labels, action.text);
    if (label == labels.end())
      label = std::ranges::find(labels, FoldedName(action.text), FoldedName);
    if (label == labels.end()) {
      return ErrorAt(action.at, UnknownName("action", action.text, labels).message());
    }
    rules.push_back({std::move(goal), static_cast<int>(label - labels.begin())});
  }
  return std::make_shared<RuleList>(std::move(rules), menu);
}

std::string RuleList::Words(const Rule& rule) const {
  return absl::StrCat("if ", rule.condition.Words(), " then ", Spelling(menu_.Label(rule.action)));
}

int RuleList::Choose(const Situation& situation) const {
  const std::span<const uint8_t> mask = situation.mask;
  int action = -1;
  double strongest = -1;
  for (const Rule& rule : rules_) {
    if (!mask.empty() && !mask[rule.action]) continue;
    const double strength = rule.condition.Degree(situation.observation, {});
    if (strength <= strongest) continue;
    strongest = strength;
    action = rule.action;
  }
  if (action >= 0) return action;
  const auto allowed = std::ranges::find_if(mask, [](uint8_t allows) { return allows != 0; });
  return allowed == mask.end() ? 0 : static_cast<int>(allowed - mask.begin());
}

}  // namespace quarry::fuzzy
