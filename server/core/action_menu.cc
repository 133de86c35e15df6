#include "core/action_menu.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"

namespace quarry {

OptionSpec ActionMenu::LevelsOption() {
  return IntegerOption("action_levels", 3, 2, 64,
                       "Evenly spaced values to choose among in each continuous action dimension");
}

absl::StatusOr<ActionMenu> ActionMenu::Create(const Space& space, int levels) {
  ActionMenu menu;
  menu.space_ = space;
  for (const Dimension& dimension : space) {
    if (!dimension.bounded()) {
      return InvalidArgument("action ", Quoted(dimension.name),
                             " is unbounded; a learner needs finite bounds to choose within");
    }
    const double range = double{dimension.high} - dimension.low;
    const int64_t count = range == 0 ? 1 : dimension.whole ? dimension.count() : levels;
    if (menu.size_ * count > kMaxSize) {
      return InvalidArgument("the action space makes more than ", kMaxSize,
                             " choices; use fewer dimensions or a lower action_levels");
    }
    menu.size_ *= static_cast<int>(count);
    menu.axes_.push_back({static_cast<int>(count), dimension.low,
                          range == 0 ? 0 : static_cast<float>((count - 1) / range)});
  }
  menu.actions_.resize(menu.size_ * space.size());
  for (int index = 0; index < menu.size_; ++index) {
    int rest = index;
    for (size_t i = space.size(); i-- > 0;) {
      const int count = menu.axes_[i].count;
      const double value = std::lerp(double{space[i].low}, double{space[i].high},
                                     (rest % count) / std::max(1.0, count - 1.0));
      menu.actions_[index * space.size() + i] = space[i].whole ? std::round(value) : value;
      rest /= count;
    }
  }
  return menu;
}

int ActionMenu::Nearest(std::span<const float> action) const {
  int index = 0;
  for (size_t i = 0; i < axes_.size(); ++i) {
    const Axis& axis = axes_[i];
    const float position = (action[i] - axis.low) * axis.entries_per_unit + 0.5f;
    index = index * axis.count +
            static_cast<int>(std::min(axis.count - 1.0f, std::max(0.0f, position)));
  }
  return index;
}

std::string ActionMenu::Label(int index) const {
  std::vector<std::string> parts;
  for (size_t i = 0; i < space_.size(); ++i) {
    const std::string value = space_[i].Format((*this)[index][i]);
    const bool speaks_for_itself = space_.size() == 1 && !space_[i].labels.empty();
    parts.push_back(speaks_for_itself ? value : absl::StrCat(space_[i].name, " ", value));
  }
  return absl::StrJoin(parts, ", ");
}

}  // namespace quarry
