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
        action[i] = Range(dimension).Draw(random);
      }
    }
  }

  void ActInBatch(CopyRange copies, const Column<uint8_t>& live, const SeatFrame& seen,
                  std::span<Random> random, Table<float>& actions) const override {
    if (seen.mask.width() > 0) return Policy::ActInBatch(copies, live, seen, random, actions);
    for (size_t i = actions_.size(); i-- > 0;) {
      const Range range(actions_[i]);
      for (int copy = copies.begin; copy < copies.end; ++copy) {
        if (live[copy]) actions[copy][i] = range.Draw(random[copy]);
      }
    }
  }

 private:
  struct Range {
    explicit Range(const Dimension& dimension)
        : low(dimension.low),
          high(dimension.high),
          count(dimension.whole ? dimension.count() : 0) {}

    float Draw(Random& random) const {
      return count > 0 ? low + random.Below(count) : random.Uniform(low, high);
    }

    float low;
    float high;
    // 0 for real numbers.
    int64_t count;
  };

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
