// The pursuit game of Lim and Kim, "SOM-Based Generalization for Multiagent Reinforcement
// Learning". There is no grid in memory, so a step costs the same on a board of any size.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/environment.h"
#include "envs/drawing.h"
#include "envs/hunt/scripts.h"
#include "envs/hunt/settings.h"

namespace quarry::hunt {
namespace {

constexpr unsigned kEverySide = (1U << kSides) - 1;

struct Agent {
  Cell position;

  // The rest follows from everyone's positions: see Survey.
  // A bit for each move that leads into an agent or a wall.
  unsigned blocked = 0;
  // A hunter's offset from the prey. The prey has that of its nearest hunter.
  Cell lead;
  // The frame of its observation and its actions.
  Fold frame;

  // While moves are settled: where it is going, and how many have claimed that cell so far.
  Cell target;
  int claims = 0;
  int distance_before = 0;
};

class PreyHunters final : public Environment {
 public:
  PreyHunters(Settings settings, int copies)
      : Environment(settings.Describe()),
        settings_(std::move(settings)),
        board_(settings_.board),
        hunters_(settings_.hunters),
        agents_(copies, hunters_ + 1),
        potential_(2 * board_.size) {
    for (int distance = 1; distance < std::ssize(potential_); ++distance) {
      potential_[distance] = settings_.shaping * static_cast<float>(-std::log2(distance));
    }
    for (int copy = 0; copy < copies; ++copy) {
      for (int seat = 0; seat <= hunters_; ++seat) {
        agents_[copy][seat].position = {seat % board_.size, seat / board_.size};
      }
      Survey(agents_[copy]);
    }
  }

  void Reset(int copy, Random& random, const StartOptions&, Frame& frame) override {
    const std::span<Agent> agents = agents_[copy];
    do {
      for (int seat = 0; seat <= hunters_; ++seat) {
        do {
          agents[seat].position = {random.Below(board_.size), random.Below(board_.size)};
        } while (SharesCell(agents, seat));
      }
      Survey(agents);
    } while (Captured(agents));
    Show(copy, frame);
  }

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    for (int copy = copies.begin; copy < copies.end; ++copy) {
      if (!step.live[copy]) continue;
      Move(copy, step, random[copy]);
      Survey(agents_[copy]);
      Show(copy, step.after);
      Reward(copy, step);
    }
  }

  Scene Draw(int copy) const override {
    const auto size = static_cast<float>(board_.size);
    Scene scene = {.high = {size, size}, .cells = true};
    for (int seat = 0; seat <= hunters_; ++seat) {
      const auto [x, y] = agents_[copy][seat].position;
      const bool is_prey = seat == hunters_;
      const char glyph = is_prey ? '@' : seat < 10 ? static_cast<char>('0' + seat) : 'H';
      scene.shapes.push_back(drawing::Disc(
          drawing::At(x + 0.5, y + 0.5), 0.45F,
          {settings_.SeatName(seat), is_prey ? drawing::kRed : drawing::kBlue, glyph}));
    }
    return scene;
  }

  void Archive(StateArchive archive) override {
    std::vector<int32_t> positions;
    for (const Agent& agent : agents_.all()) {
      positions.insert(positions.end(), {agent.position.x, agent.position.y});
    }
    archive.Fixed("positions", positions);
    if (!archive.loading()) return;
    const int32_t* next = positions.data();
    for (int copy = 0; copy < agents_.copies(); ++copy) {
      const std::span<Agent> agents = agents_[copy];
      for (int seat = 0; seat <= hunters_; ++seat, next += 2) {
        agents[seat].position = {next[0], next[1]};
        const bool possible = board_.Contains(agents[seat].position) && !SharesCell(agents, seat);
        if (!archive.Require(possible, "positions")) return;
      }
      Survey(agents);
    }
  }

  absl::StatusOr<std::shared_ptr<const Policy>> Script(absl::string_view name,
                                                       int seat) const override {
    return MakeScript(name, settings_.views[seat], seat == hunters_);
  }

 private:
  // With an earlier seat.
  static bool SharesCell(std::span<const Agent> agents, int seat) {
    return std::ranges::count(agents.first(seat), agents[seat].position, &Agent::position) > 0;
  }

  static bool Captured(std::span<const Agent> agents) {
    return agents.back().blocked == kEverySide;
  }

  // A move succeeds only into a cell that was empty, and a uniform draw settles rival claims.
  void Move(int copy, const StepRecord& step, Random& random) {
    const std::span<Agent> agents = agents_[copy];
    for (int seat = 0; seat <= hunters_; ++seat) {
      Agent& agent = agents[seat];
      const int move = agent.frame.Unfold(static_cast<int>(step.seats[seat].action[copy][0]));
      agent.target = board_.Wrap(agent.position + kMoves[agent.blocked >> move & 1 ? kStay : move]);
      agent.claims = 1;
      agent.distance_before = agent.lead.length();
      for (Agent& rival : agents.first(seat)) {
        if (rival.target != agent.target) continue;
        agent.claims = ++rival.claims;
        Agent& loser = random.Below(agent.claims) == 0 ? rival : agent;
        loser.target = loser.position;
        break;
      }
    }
    for (Agent& agent : agents) agent.position = agent.target;
  }

  void Survey(std::span<Agent> agents) const {
    Agent& prey = agents.back();
    for (int seat = 0; seat <= hunters_; ++seat) {
      Agent& agent = agents[seat];
      agent.blocked = 0;
      for (int side = 0; board_.walls && side < kSides; ++side) {
        agent.blocked |= unsigned{!board_.Contains(agent.position + kMoves[side])} << side;
      }
      for (Agent& other : agents.first(seat)) {
        const Cell offset = board_.Offset(agent.position, other.position);
        const unsigned adjacent = offset.length() == 1;
        agent.blocked |= adjacent << MoveAlong(offset);
        other.blocked |= adjacent << (MoveAlong(offset) ^ 1);
      }
      if (seat < hunters_) {
        agent.lead = board_.Offset(prey.position, agent.position);
        agent.frame = settings_.views[seat].FrameOf(SeesPrey(agent) ? agent.lead : kUnseen);
      }
    }
    prey.lead = agents[NearestHunter(agents)].lead;
    prey.frame = settings_.views.back().FrameOf(prey.lead);
  }

  bool SeesPrey(const Agent& hunter) const { return hunter.lead.length() <= settings_.sight; }

  int NearestHunter(std::span<const Agent> agents) const {
    int least = agents[0].lead.length() * kMaxHunters;
    for (int seat = 1; seat < hunters_; ++seat) {
      least = std::min(least, agents[seat].lead.length() * kMaxHunters + seat);
    }
    return least % kMaxHunters;
  }

  int SeatAfter(int seat, int places) const {
    return seat + places - (seat + places >= hunters_ ? hunters_ : 0);
  }

  // How many seats after this one its nearest partners sit, in order. Counting round from the seat
  // itself breaks ties without favouring any.
  std::array<int, kMaxPartners> PartnerPlaces(std::span<const Agent> agents, int seat) const {
    if (hunters_ <= 1 + kMaxPartners) return {1, 2, 3};
    std::array<int, kMaxPartners> nearest;
    nearest.fill(std::numeric_limits<int>::max());
    for (int places = 1; places < hunters_; ++places) {
      const Cell partner = agents[SeatAfter(seat, places)].position;
      int key = board_.Distance(agents[seat].position, partner) * kMaxHunters + places;
      for (int& kept : nearest) key = std::max(std::exchange(kept, std::min(kept, key)), key);
    }
    for (int& key : nearest) key %= kMaxHunters;
    std::ranges::sort(nearest);
    return nearest;
  }

  void ShowHunter(std::span<const Agent> agents, int seat, std::span<float> observation) const {
    const Agent& hunter = agents[seat];
    const View& view = settings_.views[seat];
    std::array<Cell, 1 + kMaxPartners> offsets;
    offsets.fill(kUnseen);
    if (!SeesPrey(hunter)) return view.Write(hunter.position, offsets, observation);
    offsets[0] = hunter.lead;
    const std::array<int, kMaxPartners> places = PartnerPlaces(agents, seat);
    const bool sees_all = settings_.sight >= 2 * board_.reach();
    for (int i = 1; i < view.hunters(); ++i) {
      const Agent& partner = agents[SeatAfter(seat, places[i - 1])];
      if (sees_all || board_.Distance(hunter.position, partner.position) <= settings_.sight) {
        offsets[i] = partner.lead;
      }
    }
    view.Write(agents.back().position, offsets, observation);
  }

  void ShowPrey(std::span<const Agent> agents, std::span<float> observation) const {
    thread_local std::array<Cell, kMaxHunters> offsets;
    const int nearest = NearestHunter(agents);
    for (int i = 0; i < hunters_; ++i) offsets[i] = agents[SeatAfter(nearest, i)].lead;
    settings_.views.back().Write(agents.back().position, offsets, observation);
  }

  void Show(int copy, Frame& frame) const {
    const std::span<const Agent> agents = agents_[copy];
    for (int seat = 0; seat < hunters_; ++seat) {
      ShowHunter(agents, seat, frame.seats[seat].observation[copy]);
    }
    ShowPrey(agents, frame.seats.back().observation[copy]);
    for (int seat = 0; seat <= hunters_; ++seat) {
      const Agent agent = agents[seat];
      const std::span<uint8_t> mask = frame.seats[seat].mask[copy];
      for (int move = 0; move < std::ssize(mask); ++move) {
        mask[move] = ~agent.blocked >> agent.frame.Unfold(move) & 1;
      }
    }
    frame.info[copy][0] = Captured(agents);
    frame.info[copy][1] = static_cast<float>(std::popcount(~agents.back().blocked & kEverySide));
  }

  // The prey loses what its nearest hunter would gain.
  void Reward(int copy, StepRecord& step) const {
    const std::span<const Agent> agents = agents_[copy];
    const bool captured = Captured(agents);
    step.terminated[copy] = captured;
    for (int seat = 0; seat <= hunters_; ++seat) {
      const Agent& agent = agents[seat];
      const bool hunts = seat < hunters_;
      const float gain = static_cast<float>(captured) +
                         (potential_[agent.lead.length()] - potential_[agent.distance_before]);
      step.seats[seat].native_reward[copy] = hunts ? gain : 0 - gain;
      if (captured) step.seats[seat].verdict[copy] = hunts ? Verdict::kSuccess : Verdict::kFailure;
    }
  }

  const Settings settings_;
  const Board board_;
  const int hunters_;
  Table<Agent> agents_;
  // By distance to the prey. The shaped reward is its undiscounted change.
  std::vector<float> potential_;
};

const bool kRegistered = Environments::Add({
    .name = "PreyHunters-v0",
    .help = "Hunters that cannot talk must surround a fleeing prey on a grid",
    .options = Settings::Declare(),
    .scripts = Scripts(),
    .estimate_memory =
        [](const Options& options, int copies) {
          return PaddedCopies(copies) * (options.Integer("hunters") + 1) * sizeof(Agent) +
                 2 * options.Integer("size") * sizeof(float);
        },
    .create = [](const Options& options,
                 int copies) -> absl::StatusOr<std::unique_ptr<Environment>> {
      QUARRY_ASSIGN_OR_RETURN(Settings settings, Settings::From(options));
      return std::make_unique<PreyHunters>(std::move(settings), copies);
    },
});

}  // namespace
}  // namespace quarry::hunt
