#include "envs/table_task.h"

#include <algorithm>

namespace quarry {
namespace {

// One draw, even when there is one outcome.
const TableOutcome& Sample(const std::vector<TableOutcome>& outcomes, Random& random) {
  const double draw = random.Uniform();
  double sum = 0;
  for (const TableOutcome& outcome : outcomes) {
    sum += outcome.probability;
    if (sum > draw) return outcome;
  }
  return outcomes.front();
}

class TableTask final : public Environment {
 public:
  TableTask(EnvironmentSpec described, TableRules rules, int copies)
      : Environment(std::move(described)),
        rules_(std::move(rules)),
        state_count_(static_cast<int>(CountPoints(spec().seats[0].observation))),
        actions_(static_cast<int>(CountPoints(spec().seats[0].action))),
        masks_(state_count_, spec().seats[0].mask_width()),
        states_(copies) {
    for (int state = 0; state < state_count_; ++state) {
      const auto leaves = [state](const TableOutcome& outcome) { return outcome.state != state; };
      for (int action = 0; action < actions_; ++action) {
        outcomes_.push_back(rules_.outcomes(state, action));
        if (masks_.width() > 0)
          masks_[state][action] = std::ranges::any_of(outcomes_.back(), leaves);
      }
    }
  }

  void Reset(int copy, Random& random, const StartOptions& options, Frame& frame) override {
    Enter(copy, Sample(rules_.starts, random).state, 1, frame);
  }

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    SeatStep& seat = step.seats[0];
    for (int copy = copies.begin; copy < copies.end; ++copy) {
      if (step.live[copy] == 0) continue;
      const auto action = static_cast<int>(seat.action[copy][0]);
      const TableOutcome& outcome =
          Sample(outcomes_[states_[copy] * actions_ + action], random[copy]);
      Enter(copy, outcome.state, outcome.probability, step.after);
      seat.native_reward[copy] = outcome.reward;
      seat.verdict[copy] = outcome.verdict;
      step.terminated[copy] = outcome.verdict != Verdict::kUnknown;
    }
  }

  bool Place(int copy, std::span<const float> observation, Frame& frame) override {
    Enter(copy, PointIndex(spec().seats[0].observation, observation), 1, frame);
    return true;
  }

  Scene Draw(int copy) const override { return rules_.draw(states_[copy]); }

  void Archive(StateArchive archive) override {
    archive.Fixed("states", states_);
    const auto exists = [this](int32_t state) { return state >= 0 && state < state_count_; };
    archive.Require(std::ranges::all_of(states_, exists), "states");
  }

 private:
  void Enter(int copy, int state, double probability, Frame& frame) {
    states_[copy] = state;
    frame.seats[0].observation[copy][0] = static_cast<float>(state);
    std::ranges::copy(masks_[state], frame.seats[0].mask[copy].begin());
    frame.info[copy][0] = static_cast<float>(probability);
  }

  TableRules rules_;
  int state_count_;
  int actions_;
  // By state, then action.
  std::vector<std::vector<TableOutcome>> outcomes_;
  Table<uint8_t> masks_;
  std::vector<int32_t> states_;
};

}  // namespace

std::unique_ptr<Environment> MakeTableTask(EnvironmentSpec spec, TableRules rules, int copies) {
  spec.info = {{.name = "prob", .low = 0, .high = 1}};
  return std::make_unique<TableTask>(std::move(spec), std::move(rules), copies);
}

size_t EstimateTableTask(const Options& options, int copies) {
  constexpr size_t kLargestTable = 256 << 10;
  return kLargestTable + copies * sizeof(int32_t);
}

int CellBoard::After(int cell, Move move) const {
  return std::clamp(cell / columns + move.down, 0, rows - 1) * columns +
         std::clamp(cell % columns + move.right, 0, columns - 1);
}

Scene CellBoard::Backdrop() const { return {.high = drawing::At(columns, rows), .cells = true}; }

Point CellBoard::Centre(int cell) const {
  const int row = cell / columns;
  return drawing::At(cell % columns + 0.5, rows - row - 0.5);
}

Shape CellBoard::Tile(int cell, const drawing::Look& look) const {
  const auto [x, y] = Centre(cell);
  return drawing::Box({x - 0.48F, y - 0.48F}, {x + 0.48F, y + 0.48F}, look);
}

std::vector<TableOutcome> Slipping(int direction, double success_rate,
                                   const std::function<TableOutcome(int direction)>& move) {
  std::vector<TableOutcome> outcomes;
  for (const int turn : {3, 0, 1}) {
    outcomes.push_back(move((direction + turn) % 4));
    outcomes.back().probability = turn == 0 ? success_rate : (1 - success_rate) / 2;
  }
  return outcomes;
}

}  // namespace quarry
