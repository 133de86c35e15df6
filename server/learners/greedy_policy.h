#pragma once

#include <array>
#include <utility>

#include "core/policy.h"
#include "learners/choice.h"

namespace quarry {

// Takes the allowed action that Values scores highest, and the first of equals.
class GreedyPolicy : public Policy {
 public:
  explicit GreedyPolicy(ActionMenu menu) : menu_(std::move(menu)) {}

  void Act(const Situation& situation, Random& random, std::span<float> action) const override {
    std::array<float, ActionMenu::kMaxSize> room;
    const std::span<float> values(room.data(), menu_.size());
    Values(situation.observation, values);
    menu_.Write(BestAction(values, situation.mask), action);
  }

  const ActionMenu* menu() const final { return &menu_; }

 private:
  ActionMenu menu_;
};

}  // namespace quarry
