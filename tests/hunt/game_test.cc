#include <array>

#include "core/environment.h"
#include "envs/hunt/board.h"
#include "session/evaluation.h"
#include "support/status.h"

namespace quarry::hunt::game_test {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::FloatEq;
using ::testing::HasSubstr;
using ::testing::Pointwise;

enum Move : uint8_t { kEast, kWest, kNorth, kSouth };

absl::StatusOr<std::unique_ptr<Environment>> MakeHunt(const OptionValues& given) {
  const EnvironmentDescriptor& descriptor = *Must(Environments::Find("PreyHunters-v0"));
  QUARRY_ASSIGN_OR_RETURN(const Options options, Options::Parse(descriptor.options, given));
  return descriptor.create(options, 1);
}

// One copy, in which the test plays every seat. The prey's is the last.
class Game {
 public:
  explicit Game(const OptionValues& options, uint64_t seed = 1)
      : environment_(Must(MakeHunt(options))), step_(environment_->spec(), 1), random_(seed) {
    step_.live[0] = 1;
    Reset();
  }

  void Reset() { environment_->Reset(0, random_, {}, step_.after); }

  absl::Status Load(const std::vector<Cell>& cells) {
    std::vector<int32_t> positions;
    for (const Cell cell : cells) positions.insert(positions.end(), {cell.x, cell.y});
    State state;
    StateArchive::Saving(state).Fixed("positions", positions);
    const StateArchive archive = StateArchive::Loading(state);
    environment_->Archive(archive);
    return archive.status();
  }

  void Place(const std::vector<Cell>& cells) {
    Must(Load(cells));
    Play(std::vector<int>(cells.size(), kStay));
  }

  void Play(const std::vector<int>& moves) {
    for (int seat = 0; seat < seats(); ++seat) step_.seats[seat].action[0][0] = moves[seat];
    environment_->Step({0, 1}, {&random_, 1}, step_);
  }

  std::vector<Cell> cells() const {
    std::vector<Cell> cells;
    for (const Shape& shape : environment_->Draw(0).shapes) {
      cells.push_back({static_cast<int>(shape.points[0].x), static_cast<int>(shape.points[0].y)});
    }
    return cells;
  }

  int seats() const { return static_cast<int>(step_.seats.size()); }
  std::vector<float> seen(int seat) const {
    const std::span<const float> row = step_.after.seats[seat].observation[0];
    return {row.begin(), row.end()};
  }
  std::vector<int> mask(int seat) const {
    const std::span<const uint8_t> row = step_.after.seats[seat].mask[0];
    return {row.begin(), row.end()};
  }
  float reward(int seat) const { return step_.seats[seat].native_reward[0]; }
  Verdict verdict(int seat) const { return step_.seats[seat].verdict[0]; }
  bool captured() const { return step_.terminated[0] != 0; }
  const EnvironmentSpec& spec() const { return environment_->spec(); }

 private:
  std::unique_ptr<Environment> environment_;
  StepRecord step_;
  Random random_;
};

TEST(HuntRules, MovesSucceedOnlyIntoCellsThatWereEmpty) {
  Game game(OptionValues{{"view", "offsets"}});
  game.Place({{0, 0}, {1, 0}, {5, 5}, {6, 5}, {0, 9}});
  // A swap, a follower behind a leader, and a step round the edge.
  game.Play({kEast, kWest, kEast, kEast, kWest});
  EXPECT_THAT(game.cells(),
              ElementsAre(Cell{0, 0}, Cell{1, 0}, Cell{5, 5}, Cell{7, 5}, Cell{29, 9}));
}

TEST(HuntRules, TheLastSideCapturesAndPaysEveryHunter) {
  Game game(OptionValues{{"view", "offsets"}});
  game.Place({{1, 0}, {29, 0}, {0, 1}, {0, 28}, {0, 0}});
  EXPECT_FALSE(game.captured());
  game.Play({kStay, kStay, kStay, kNorth, kStay});
  EXPECT_TRUE(game.captured());
  EXPECT_FLOAT_EQ(game.reward(0), 1);
  EXPECT_FLOAT_EQ(game.reward(3), 1.3F);  // It also halved its distance.
  EXPECT_FLOAT_EQ(game.reward(4), -1);
  EXPECT_EQ(game.verdict(0), Verdict::kSuccess);
  EXPECT_EQ(game.verdict(4), Verdict::kFailure);
}

TEST(HuntRules, WallsBlockMovesAndCountAsSides) {
  Game game(
      OptionValues{{"view", "offsets"}, {"edges", "walls"}, {"hunters", "2"}, {"shaping", "0"}});
  game.Place({{1, 0}, {0, 2}, {0, 0}});
  EXPECT_THAT(game.mask(0), ElementsAre(1, 0, 1, 0, 1));
  game.Play({kSouth, kSouth, kWest});
  EXPECT_TRUE(game.captured());
  EXPECT_EQ(game.reward(1), 1);
}

TEST(HuntViews, EachSeatHasItsOwn) {
  Game game(
      OptionValues{{"seat_views", "hunter_1=folded; Hunter_2 = OFFSETS, hunter_3:absolute,"}});
  game.Place({{9, 13}, {12, 9}, {10, 25}, {28, 10}, {10, 10}});
  // (-1, 3) folds to (3, 1), and takes (2, -1), (0, 15) and (-12, 0) with it.
  EXPECT_THAT(game.seen(0), Pointwise(FloatEq(), std::array{0.9F, 0.3F, -1 / 3.5F, -2 / 3.5F,
                                                            15 / 15.5F, 0.0F, 0.0F, 12 / 12.5F}));
  EXPECT_THAT(game.seen(1), ElementsAre(2, 1, 0, -15, -12, 0, -1, -3));
  EXPECT_THAT(game.seen(2), ElementsAre(0, 15, -12, 0, -1, 3, 2, -1));
  EXPECT_THAT(game.seen(3), ElementsAre(28, 10, 10, 10, 9, 13, 12, 9, 10, 25));
  // In the folded frame the prey is always to the west.
  game.Play({kWest, kWest, kStay, kStay, kStay});
  EXPECT_EQ(game.cells()[0], (Cell{9, 12}));
  EXPECT_EQ(game.cells()[1], (Cell{11, 9}));
}

TEST(HuntViews, AHunterSeesItsThreeNearestPartners) {
  Game game(OptionValues{{"view", "offsets"}, {"hunters", "6"}});
  game.Place({{1, 4}, {15, 15}, {1, 1}, {29, 1}, {9, 9}, {2, 1}, {0, 0}});
  EXPECT_THAT(game.seen(2), ElementsAre(1, 1, -1, 1, 2, 1, 1, 4));
}

TEST(HuntViews, WhatIsOutOfSightIsNotShown) {
  Game game(OptionValues{{"view", "offsets"}, {"sight", "3"}, {"seat_views", "hunter_3=absolute"}});
  game.Place({{12, 10}, {12, 12}, {7, 10}, {20, 20}, {10, 10}});
  EXPECT_THAT(game.seen(0), ElementsAre(2, 0, 2, 2, 0, 0, 0, 0));
  EXPECT_THAT(game.seen(1), ElementsAreArray(std::vector<float>(8)));
  EXPECT_THAT(game.seen(3), ElementsAre(20, 20, -1, -1, -1, -1, -1, -1, -1, -1));
}

TEST(HuntViews, TheAidsCanBeSwitchedOff) {
  const SeatSpec aided = Game(OptionValues{}).spec().seats[0];
  EXPECT_TRUE(aided.masked);
  ASSERT_EQ(aided.groups.size(), 1);
  EXPECT_EQ(aided.groups[0].count, 3);
  const SeatSpec bare = Game(OptionValues{{"mask", "false"}, {"groups", "false"}}).spec().seats[0];
  EXPECT_FALSE(bare.masked);
  EXPECT_TRUE(bare.groups.empty());
}

TEST(HuntProperties, RandomGamesKeepTheRules) {
  Random random(3);
  for (int trial = 0; trial < 150; ++trial) {
    const Board board = {3 + random.Below(6), random.Chance(0.5)};
    const int hunters = 4 + random.Below(std::min(12, board.size * board.size - 5));
    Game game(
        OptionValues{{"size", absl::StrCat(board.size)},
                     {"hunters", absl::StrCat(hunters)},
                     {"edges", board.walls ? "walls" : "torus"},
                     {"sight", absl::StrCat(random.Below(4))},
                     {"view", std::array{"symmetric", "folded", "offsets", "absolute"}[trial % 4]}},
        trial);
    for (int step = 0; step < 30; ++step) {
      const std::vector<Cell> before = game.cells();
      std::vector<int> moves, allowed;
      for (int seat = 0; seat <= hunters; ++seat) {
        moves.push_back(random.Below(kMoveCount));
        allowed.push_back(game.mask(seat)[moves.back()]);
      }
      game.Play(moves);
      const std::vector<Cell> after = game.cells();
      int sides_held = 0;
      for (int seat = 0; seat <= hunters; ++seat) {
        ASSERT_TRUE(board.Contains(after[seat]));
        ASSERT_EQ(std::ranges::count(after, after[seat]), 1) << "two agents share a cell";
        ASSERT_LE(board.Distance(before[seat], after[seat]), allowed[seat]);
        if (after[seat] != before[seat]) {
          ASSERT_EQ(std::ranges::count(before, after[seat]), 0);
        }
        Must(CheckInside("view", game.spec().seats[seat].observation, game.seen(seat)));
        sides_held += board.Distance(after[seat], after.back()) == 1;
      }
      for (int side = 0; side < kSides && board.walls; ++side) {
        sides_held += !board.Contains(after.back() + kMoves[side]);
      }
      ASSERT_EQ(game.captured(), sides_held == kSides);
      if (game.captured()) game.Reset();
    }
  }
}

TEST(HuntProperties, NoSeatIsFavouredInAClaim) {
  constexpr int kTrials = 5000;
  Game game(OptionValues{{"view", "offsets"}});
  std::array<int, 5> wins = {};
  for (int trial = 0; trial < kTrials; ++trial) {
    // Four seats claim one cell from its four sides, and each seat in turn stands apart.
    std::vector<Cell> cells = {{4, 5}, {6, 5}, {5, 4}, {5, 6}};
    std::vector<int> moves = {kEast, kWest, kNorth, kSouth};
    cells.insert(cells.begin() + trial % 5, {20, 20});
    moves.insert(moves.begin() + trial % 5, kStay);
    Must(game.Load(cells));
    game.Play(moves);
    const std::vector<Cell> after = game.cells();
    ++wins.at(std::ranges::find(after, Cell{5, 5}) - after.begin());
  }
  // Four standard deviations.
  for (const int count : wins) EXPECT_NEAR(count, kTrials / 5.0, 110);
}

TEST(HuntProperties, NoSeatIsFavouredAtTheStart) {
  constexpr int kTrials = 4500;
  Game game(OptionValues{{"size", "3"}});
  std::array<std::array<int, 9>, 5> visits = {};
  for (int trial = 0; trial < kTrials; ++trial) {
    game.Reset();
    const std::vector<Cell> cells = game.cells();
    for (int seat = 0; seat < 5; ++seat) ++visits[seat][3 * cells[seat].y + cells[seat].x];
  }
  for (const auto& of_seat : visits) {
    for (const int count : of_seat) EXPECT_NEAR(count, kTrials / 9.0, 85);
  }
}

TEST(HuntProperties, RenumberingTheSeatsOnlyRenumbersWhatTheySee) {
  Game game(OptionValues{{"size", "6"}, {"hunters", "9"}});
  Game turned(OptionValues{{"size", "6"}, {"hunters", "9"}});
  for (int trial = 0; trial < 200; ++trial) {
    game.Reset();
    std::vector<Cell> cells = game.cells();
    std::rotate(cells.begin(), cells.begin() + 1, cells.end() - 1);
    turned.Place(cells);
    for (int seat = 0; seat < 9; ++seat) {
      ASSERT_EQ(turned.seen(seat), game.seen((seat + 1) % 9));
      ASSERT_EQ(turned.mask(seat), game.mask((seat + 1) % 9));
    }
  }
}

TEST(HuntSettings, ImpossibleOnesNameTheCause) {
  EXPECT_THAT(ErrorOf(MakeHunt({{"hunters", "3"}})), HasSubstr("it takes 4 to surround"));
  EXPECT_THAT(ErrorOf(MakeHunt({{"size", "3"}, {"hunters", "8"}})), HasSubstr("at most 7"));
  EXPECT_THAT(ErrorOf(MakeHunt({{"size", "2"}})), HasSubstr("size"));
  const auto seat_views = [](const char* text) {
    return ErrorOf(MakeHunt({{"seat_views", text}}));
  };
  EXPECT_THAT(seat_views("hunter_4=folded"), HasSubstr("unknown seat"));
  EXPECT_THAT(seat_views("prey=polar"), HasSubstr("unknown view"));
  EXPECT_THAT(seat_views("absolute"), HasSubstr("SEAT=VIEW"));
  EXPECT_THAT(seat_views("prey=folded,prey=offsets"), HasSubstr("two views"));
  EXPECT_THAT(ErrorOf(Must(MakeHunt({}))->Script("chase", 4)), HasSubstr("script for the prey"));
}

TEST(HuntSettings, ADamagedStateIsRefused) {
  Game game(OptionValues{});
  EXPECT_FALSE(game.Load({{0, 0}, {1, 0}, {2, 0}, {3, 0}, {3, 0}}).ok());
  EXPECT_FALSE(game.Load({{0, 0}, {1, 0}, {2, 0}, {3, 0}, {30, 0}}).ok());
}

v1::Score ScoreTeam(const std::string& script, const OptionValues& options, int episodes = 300) {
  v1::SessionConfig config;
  config.set_env("PreyHunters-v0");
  config.mutable_env_options()->insert(options.begin(), options.end());
  config.mutable_learner()->set_name(script);
  v1::EvaluationConfig evaluation;
  evaluation.set_episodes(episodes);
  return Must(Evaluate(*Must(Session::Create(config)), evaluation));
}

TEST(HuntScripts, SurroundCapturesInEveryViewAndChaseDoesNot) {
  for (const char* view : {"symmetric", "folded", "offsets", "absolute"}) {
    const v1::Score score = ScoreTeam("surround", {{"view", view}});
    EXPECT_GE(score.success_rate(), 0.995) << view;
    EXPECT_NEAR(score.mean_success_length(), 33, 3) << view;
  }
  EXPECT_LT(ScoreTeam("chase", {}).success_rate(), 0.08);
}

TEST(HuntScripts, EachPreyTakesItsOwnTime) {
  EXPECT_NEAR(ScoreTeam("surround", {{"prey", "still"}}).mean_success_length(), 20.7, 1.5);
  EXPECT_NEAR(ScoreTeam("surround", {{"prey", "random"}}).mean_success_length(), 22, 1.5);
  EXPECT_NEAR(ScoreTeam("surround", {{"prey", "hard"}}).mean_success_length(), 83, 12);
}

TEST(HuntScripts, SurroundCopesWithTheOtherOptions) {
  EXPECT_GE(ScoreTeam("surround", {{"edges", "walls"}, {"mask", "false"}}).success_rate(), 0.99);
  EXPECT_GE(ScoreTeam("surround", {{"size", "500"}, {"edges", "walls"}}, 10).success_rate(), 1);
  EXPECT_GE(ScoreTeam("surround", {{"hunters", "12"}}, 50).success_rate(), 0.95);
}

}  // namespace
}  // namespace quarry::hunt::game_test
