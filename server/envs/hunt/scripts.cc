#include "envs/hunt/scripts.h"

#include <algorithm>
#include <array>
#include <limits>

namespace quarry::hunt {
namespace {

// What a script knows, in the frame of its actions and with the prey at the origin.
struct Sighting {
  const Board& board;
  std::span<const Cell> hunters;
  std::span<const uint8_t> mask;
};

using Rule = int (*)(const Sighting&, Random&);

// The open move of least cost, with a uniform draw among equals.
template <typename Cost>
int Cheapest(const Sighting& seen, Cell self, Random& random, const Cost& cost) {
  const auto is_open = [&](int move) {
    if (!seen.mask.empty()) return seen.mask[move] != 0;
    const Cell target = seen.board.Shorten(self + kMoves[move]);
    return move == kStay || (target != Cell{} && std::ranges::count(seen.hunters, target) == 0);
  };
  std::array<int, kMoveCount> equals = {kStay};
  int count = 0;
  double least = std::numeric_limits<double>::infinity();
  for (int move = 0; move < kMoveCount; ++move) {
    if (!is_open(move)) continue;
    const double value = cost(seen.board.Shorten(self + kMoves[move]));
    count = value < least ? 0 : count;
    least = std::min(least, value);
    equals[count] = move;
    count += value == least;
  }
  return equals[count > 1 ? random.Below(count) : 0];
}

int Still(const Sighting&, Random&) { return kStay; }

int Wander(const Sighting&, Random& random) { return random.Below(kMoveCount); }

// `crowd_weight` is small enough that the summed distance only breaks ties.
int Escape(const Sighting& seen, Random& random, double rest, double crowd_weight) {
  if (random.Chance(rest)) return kStay;
  return Cheapest(seen, {}, random, [&](Cell cell) {
    int nearest = std::numeric_limits<int>::max();
    int sum = 0;
    for (const Cell hunter : seen.hunters) {
      const int distance = seen.board.Distance(cell, hunter);
      nearest = std::min(nearest, distance);
      sum += distance;
    }
    return -nearest - crowd_weight * sum;
  });
}

int Flee(const Sighting& seen, Random& random) { return Escape(seen, random, 0.2, 0); }

int FleeHard(const Sighting& seen, Random& random) { return Escape(seen, random, 0.1, 0x1p-20); }

// A hunter that has lost the prey searches at random. One that is not yet at its goal sometimes
// does too, which breaks jams.
bool Strays(Cell self, bool at_goal, Random& random) {
  return self == kUnseen || (!at_goal && random.Chance(0.02));
}

int Chase(const Sighting& seen, Random& random) {
  const Cell self = seen.hunters[0];
  if (Strays(self, self.length() == 1, random)) return Wander(seen, random);
  return Cheapest(seen, self, random, [](Cell cell) { return cell.length(); });
}

// Going round the prey takes two more steps.
int StepsToSide(const Board& board, Cell from, Cell side) {
  const bool behind = from.x * side.y == from.y * side.x && from.x * side.x + from.y * side.y < 0;
  return board.Distance(from, side) + 2 * behind;
}

// The lead's side in the assignment with the least sum of squared steps. Hunters see different
// frames and orders, so ties go by straight-line distance, on which they all agree.
Cell AssignedSide(const Sighting& seen) {
  std::array<std::array<int64_t, kSides>, kSides> costs = {};
  for (int hunter = 0; hunter < std::ssize(seen.hunters); ++hunter) {
    const Cell from = seen.hunters[hunter];
    if (from == kUnseen) continue;
    for (int side = 0; side < kSides; ++side) {
      const int64_t steps = StepsToSide(seen.board, from, kMoves[side]);
      const Cell line = seen.board.Offset(from, kMoves[side]);
      costs[hunter][side] = (steps * steps << 24) + line.x * line.x + line.y * line.y;
    }
  }
  std::array<int, kSides> sides = {0, 1, 2, 3};
  std::pair<int64_t, int> best = {std::numeric_limits<int64_t>::max(), 0};
  do {
    int64_t total = 0;
    for (int hunter = 0; hunter < kSides; ++hunter) total += costs[hunter][sides[hunter]];
    best = std::min(best, {total, sides[0]});
  } while (std::ranges::next_permutation(sides).found);
  return kMoves[best.second];
}

int Surround(const Sighting& seen, Random& random) {
  const Cell self = seen.hunters[0];
  const Cell side = AssignedSide(seen);
  if (Strays(self, self == side, random)) return Wander(seen, random);
  return Cheapest(seen, self, random, [&](Cell cell) {
    const Cell line = seen.board.Offset(cell, side);
    return StepsToSide(seen.board, cell, side) +
           0.4 * std::max(std::abs(line.x), std::abs(line.y)) + random.Uniform(0, 0.5);
  });
}

struct NamedRule {
  const char* name;
  bool plays_prey;
  Rule rule;
  const char* help;
};

constexpr NamedRule kRules[] = {
    {"chase", false, Chase, "A hunter that takes the shortest way to the prey"},
    {"surround", false, Surround, "A hunter that shares out the prey's sides with its partners"},
    {"fleeing", true, Flee, "Prey that avoids the nearest hunter, and rests one step in five"},
    {"hard", true, FleeHard, "Prey that also avoids the other hunters, and rests one step in ten"},
    {"wander", true, Wander, "Prey that takes any of the five moves, blocked or not"},
    {"still", true, Still, "Prey that never moves"},
};

class Script final : public Policy {
 public:
  Script(Rule rule, const View& view) : rule_(rule), view_(view) {}

  void Act(const Situation& situation, Random& random, std::span<float> action) const override {
    thread_local std::array<Cell, kMaxHunters> room;
    const std::span<Cell> hunters(room.data(), view_.hunters());
    view_.Read(situation.observation, hunters);
    const int move = rule_({view_.board(), hunters, situation.mask}, random);
    // A blocked move and a stay come to the same.
    action[0] = static_cast<float>(situation.mask.empty() || situation.mask[move] ? move : kStay);
  }

 private:
  Rule rule_;
  View view_;
};

}  // namespace

std::vector<ScriptDescriptor> Scripts() {
  std::vector<ScriptDescriptor> scripts;
  for (const NamedRule& named : kRules) scripts.push_back({named.name, named.help});
  return scripts;
}

absl::StatusOr<std::shared_ptr<const Policy>> MakeScript(absl::string_view name, const View& view,
                                                         bool plays_prey) {
  std::vector<std::string> names;
  for (const NamedRule& named : kRules) {
    if (named.plays_prey != plays_prey) continue;
    if (name == named.name) return std::make_shared<const Script>(named.rule, view);
    names.emplace_back(named.name);
  }
  return UnknownName(plays_prey ? "script for the prey" : "script for a hunter", name, names);
}

}  // namespace quarry::hunt
