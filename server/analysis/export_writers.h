// What the writers of the export formats share.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/map_model.h"
#include "core/spec.h"
#include "fuzzy/rule_list.h"

namespace quarry {

// Either a model or a list is set.
struct Exportable {
  std::string name;
  // "fuzzy-qmap on CartPole-v1 after 5000 steps".
  std::string origin;
  SeatSpec seat;
  ActionMenu menu;
  std::optional<MapModel> model;
  std::shared_ptr<const fuzzy::RuleList> list;
  std::string list_text;
  // An input is unfamiliar outside these bounds, or if its squared distance from every centre of
  // the model's first layer is over `familiar_reach`.
  std::vector<float> familiar_low, familiar_high;
  std::optional<float> familiar_reach;
};

absl::StatusOr<std::string> WriteFll(const Exportable& policy);
absl::StatusOr<std::string> WriteJson(const Exportable& policy);
absl::StatusOr<std::string> WriteC(const Exportable& policy);

// The fewest digits that read back as the same float.
std::string ShortestDigits(float value);

// Users' words with only such characters as cannot end or escape a comment.
std::string CommentText(absl::string_view text);

}  // namespace quarry
