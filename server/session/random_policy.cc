#include "session/random_policy.h"

#include "learners/choice.h"

namespace quarry {
namespace {

class RandomPolicy final : public Policy {
 public:
  explicit RandomPolicy(Space actions) : actions_(std::move(actions)) {}

  void Act(const Situation& situation, Random& random, std::span<float> action) const override {
    const bool masked = !situation.mask.empty();
    int64_t point = masked ? RandomAction(situation.mask.size(), situation.mask, random) : 0;
    for (size_t i = action.size(); i-- > 0;) {
      const Dimension& dimension = actions_[i];
      if (masked) {
        action[i] = dimension.low + point % dimension.count();
        point /= dimension.count();
      } else {
        action[i] = dimension.whole ? dimension.low + random.Below(dimension.count())
                                    : random.Uniform(dimension.low, dimension.high);
      }
    }
  }

 private:
  Space actions_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Policy>> MakeRandomPolicy(const Space& actions) {
  for (const Dimension& dimension : actions) {
    if (!dimension.bounded()) {
      return InvalidArgument("action ", Quoted(dimension.name),
                             " is unbounded; random play needs finite bounds");
    }
  }
  return std::make_shared<RandomPolicy>(actions);
}

}  // namespace quarry
