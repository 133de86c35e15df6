#include "analysis/map_rules.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "learners/choice.h"
#include "session/describe.h"

namespace quarry {
namespace {

std::string PointInWords(const Space& space, std::span<const float> centre) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < space.size(); ++i) {
    const bool exact = space[i].whole && centre[i] == std::round(centre[i]);
    parts.push_back(
        absl::StrCat(space[i].name, " is ",
                     exact ? space[i].Format(centre[i]) : absl::StrFormat("about %.4g", centre[i]),
                     space[i].unit.empty() ? "" : " ", space[i].unit));
  }
  return absl::StrJoin(parts, " and ");
}

void DescribeChoice(TrainedSeat& seat, const Unit& unit, v1::MapRule& rule) {
  const std::vector<uint8_t> mask = seat.MaskAt(unit.centre);
  const std::vector<float> action = seat.Action({unit.centre, mask});
  const ActionMenu& menu = seat.menu();
  const int choice = menu.Nearest(action);
  rule.mutable_action()->Add(action.begin(), action.end());
  // Some learners blend the entries of their menu.
  const bool listed = std::ranges::equal(action, menu[choice]);
  rule.set_action_label(listed ? menu.Label(choice) : PointInWords(menu.space(), action));
  if (!seat.has_values()) return;
  std::vector<float> values(menu.size());
  seat.policy().Values(unit.centre, values);
  rule.set_value(values[choice]);
  for (int other = 0; other < menu.size(); ++other) {
    const double lead = values[choice] - values[other];
    if (other == choice || !Allows(mask, other)) continue;
    if (!rule.has_margin() || lead < rule.margin()) rule.set_margin(lead);
  }
}

}  // namespace

absl::StatusOr<v1::MapRules> ListMapRules(TrainedSeat& seat, int most) {
  if (most < 0) return InvalidArgument("max_rules is ", most, "; choose 1 or more, or 0 for all");
  std::vector<Unit> units = seat.policy().Units();
  if (units.empty()) {
    return FailedPrecondition("this ", seat.learner(), " has no map to list: it is not one, or ",
                              "has not learned yet. Rules in words (--words) fit any learner");
  }
  std::ranges::stable_sort(units, std::greater(), &Unit::usage);
  double usage = 0;
  for (const Unit& unit : units) usage += unit.usage;

  v1::MapRules rules;
  rules.set_seat(seat.spec().name);
  rules.set_learner(seat.learner());
  *rules.mutable_observation() = ToProto(seat.session().spec()).seats(seat.index()).observation();
  rules.set_total(static_cast<int>(units.size()));
  if (most > 0 && most < rules.total()) units.resize(most);
  for (const Unit& unit : units) {
    v1::MapRule& rule = *rules.add_rules();
    rule.set_share(usage > 0 ? unit.usage / usage : 0);
    rule.mutable_centre()->Add(unit.centre.begin(), unit.centre.end());
    rule.set_words(unit.words);
    rule.set_condition(PointInWords(seat.spec().observation, unit.centre));
    DescribeChoice(seat, unit, rule);
  }
  return rules;
}

}  // namespace quarry
