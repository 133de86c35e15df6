// libFuzzer's entry point. Any text must be refused, or compile to a goal whose degrees are sound.
#include <cstdlib>

#include "fuzzy/batch_goal.h"
#include "fuzzy/label_overlap.h"
#include "fuzzy/plant.h"
#include "fuzzy/rule_list.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace quarry;
  static const EnvironmentSpec spec = PlantSpec();
  static const ActionMenu menu = *ActionMenu::Create(spec.seats[0].action, 2);
  const absl::string_view text(reinterpret_cast<const char*>(bytes), size);
  Table<float> observation(3, 4);
  Table<float> info(3, 1);
  std::ranges::fill(observation[1], 1);
  std::ranges::fill(observation[2], -3e38F);
  const auto require_degree = [](double degree) {
    if (!(degree >= 0 && degree <= 1)) std::abort();
  };

  if (const auto list = fuzzy::RuleList::Compile(text, spec, 0, menu); list.ok()) {
    if ((*list)->Choose({observation[1]}) >= menu.size()) std::abort();
  }
  const absl::StatusOr<fuzzy::Goal> goal = fuzzy::Goal::Compile(text, spec, 0);
  if (!goal.ok()) return 0;
  Column<float> degrees(3);
  fuzzy::BatchGoal(*goal).Evaluate(observation, info, degrees);
  const fuzzy::LabelOverlap overlap(*goal);
  for (int copy = 0; copy < 3; ++copy) {
    require_degree(degrees[copy]);
    require_degree(goal->Degree(observation[copy], info[copy]));
    require_degree(overlap.Degree(observation[copy], info[copy]));
  }
  return 0;
}
