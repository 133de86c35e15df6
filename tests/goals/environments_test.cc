#include <array>
#include <functional>
#include <map>
#include <numeric>

#include "envs/catalog/catalog.h"
#include "envs/catalog/row_set.h"
#include "goals/trial.h"
#include "session/packed.h"

namespace quarry::trial {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatEq;
using ::testing::FloatNear;
using ::testing::HasSubstr;

absl::StatusOr<std::unique_ptr<Session>> Open(Recipe recipe, const std::string& catalog = "") {
  recipe.learner = kRemotePlayer;
  v1::SessionConfig config = recipe.Config(0);
  config.set_restart(v1::RESTART_MANUAL);
  if (!catalog.empty()) (*config.mutable_env_files())["catalog"] = catalog;
  return Session::Create(config);
}

absl::Status StartAt(Session& session, int x, int y) {
  v1::Reset reset;
  (*reset.mutable_options())["x"] = x;
  (*reset.mutable_options())["y"] = y;
  return session.Reset(reset);
}

Transition Take(Session& session, float action) {
  Must(session.SubmitActions(0, AsBytes(std::span(&action, 1))));
  Must(session.Step());
  return session.record().At(0, 0);
}

std::vector<float> Seen(const Session& session) {
  const auto observation = session.frame().seats[0].observation[0];
  return {observation.begin(), observation.end()};
}

enum Move : uint8_t { kUp, kRight, kDown, kLeft };

TEST(Grid, FollowsItsMap) {
  const auto session = Must(Open({.env = "GoalGrid-v0",
                                  .env_options = {{"map", "\ufeff. . .\r\n. # g\r\n\r\nS . T\r\n"}},
                                  .goal_options = {{"mode", "native"}}}));
  EXPECT_THAT(Seen(*session), ElementsAre(2, 1));
  Take(*session, kLeft);
  Take(*session, kRight);
  EXPECT_FALSE(Take(*session, kUp).ended());
  EXPECT_THAT(Seen(*session), ElementsAre(1, 1));
  const Transition fall = Take(*session, kRight);
  EXPECT_TRUE(fall.terminated);
  EXPECT_EQ(fall.reward, -1);
}

TEST(Grid, NamesWhatIsWrongWithAMap) {
  const std::pair<std::string, const char*> cases[] = {{"..G/..", "row 2 has 2 cells"},
                                                       {"..x/..G", "cell 3 of row 1"},
                                                       {"...", "no goal"},
                                                       {"S#G", "no goal can be reached"},
                                                       {"G", "no free cell"},
                                                       {std::string(65, '.') + "G", "at most 64"}};
  for (const auto& [map, cause] : cases) {
    EXPECT_THAT(ErrorOf(Open({"GoalGrid-v0", {{"map", map}}})), HasSubstr(cause)) << map;
  }
}

TEST(Grid, SensesBenefitAndCost) {
  const auto session = Must(Open({"TrapGrid-v0"}));
  Must(StartAt(*session, 4, 3));
  EXPECT_THAT(Seen(*session),
              ElementsAre(FloatEq(2.0 / 7), FloatNear(1 - std::sqrt(32.0) / 7, 1e-6)));
  EXPECT_THAT(ErrorOf(StartAt(*session, 0, 7)), HasSubstr("free cell"));
}

// The share of starts from which the policy that is optimal for a reward reaches the goal by a
// shortest route, by value iteration on the true cells.
double ShareOfStartsFinished(const std::string& env, const OptionValues& goal_options) {
  constexpr double kGamma = 0.99;
  struct Step {
    int next = 0;
    double reward = 0;
    Verdict verdict = Verdict::kUnknown;
  };
  const auto session = Must(Open({.env = env, .goal_options = goal_options}));
  std::map<int, std::array<Step, 4>> steps;
  for (int cell = 0; cell < 64; ++cell) {
    for (int move = 0; move < 4 && StartAt(*session, cell % 8, cell / 8).ok(); ++move) {
      const Transition made = Take(*session, move);
      const auto place = session->record().after.info[0];
      steps[cell][move] = {static_cast<int>(place[0] + 8 * place[1]), made.reward, made.verdict};
    }
  }
  std::array<double, 64> values{};
  const auto worth = [&](const Step& step) { return step.reward + kGamma * values[step.next]; };
  for (int sweep = 0; sweep < 1000; ++sweep) {
    for (const auto& [cell, moves] : steps)
      values[cell] = worth(std::ranges::max(moves, {}, worth));
  }
  double finished = 0;
  for (const auto& [start, moves] : steps) {
    Step step{start};
    for (int left = 14 - start % 8 - start / 8; left > 0 && step.verdict == Verdict::kUnknown;
         --left) {
      step = std::ranges::max(steps[step.next], {}, worth);
    }
    finished += step.verdict == Verdict::kSuccess;
  }
  return finished / steps.size();
}

TEST(Grid, ThePapersRewardCanBeFarmedAndHoldCannot) {
  for (const char* env : {"GoalGrid-v0", "TrapGrid-v0"}) {
    EXPECT_EQ(ShareOfStartsFinished(env, {{"mode", "paper"}, {"exponent", "1"}}), 0) << env;
    EXPECT_EQ(ShareOfStartsFinished(env, {}), 1) << env;
  }
}

constexpr char kShop[] = "name,Price (EUR),cost\na,10,5\nb,20,6\nc,,7\nd,30,8\ne,40,9\nf,50,9\n";
enum Query : uint8_t { kLowerPrice, kHigherPrice, kAnother = 4, kClear, kAccept };

TEST(CatalogSearch, FiltersUntilTheCheapestIsLeft) {
  const auto session = Must(Open({"CatalogSearch-v0"}, kShop));
  const Space& observation = session->spec().seats[0].observation;
  EXPECT_THAT(Names(observation),
              ElementsAre("price", "cost", "matches", "queries", "search_cost", "stage"));
  EXPECT_EQ(observation[0].unit, "EUR");
  EXPECT_THAT(session->spec().goal_declarations, HasSubstr("5 rows; 1 more were dropped"));
  while (Seen(*session)[0] != 50) Must(session->Reset({}));
  for (int query = 0; query < 5; ++query) EXPECT_EQ(Take(*session, kLowerPrice).reward, 0);
  const float matches = Seen(*session)[2];
  EXPECT_LT(matches, 5);
  // Nothing is cheaper, so the query is wasted.
  Take(*session, kLowerPrice);
  EXPECT_THAT(Seen(*session), ElementsAre(10, 5, matches, 6, 6, 1));
  const Transition accepted = Take(*session, kAccept);
  EXPECT_TRUE(accepted.terminated);
  EXPECT_EQ(accepted.reward, 1);
  EXPECT_EQ(session->record().after.info[0][0], 1);
}

TEST(CatalogSearch, TheLastQueryForcesAcceptance) {
  const auto session = Must(Open({"CatalogSearch-v0", {{"queries", "3"}}}, kShop));
  EXPECT_FALSE(Take(*session, kHigherPrice).terminated);
  EXPECT_FALSE(Take(*session, kClear).terminated);
  const Transition last = Take(*session, kAnother);
  EXPECT_TRUE(last.terminated);
  EXPECT_EQ(last.after.observation[2], 5);
  EXPECT_FLOAT_EQ(last.after.observation[4], 2.1);
}

TEST(CatalogSearch, NamesWhatIsWrongWithACatalogue) {
  const Recipe plain{"CatalogSearch-v0"};
  EXPECT_THAT(ErrorOf(Open(plain, "a,b\nx,y\n")), HasSubstr("no column holds numbers"));
  EXPECT_THAT(ErrorOf(Open(plain, "a,b\n1,2\n1,2\n")), HasSubstr("nothing to choose"));
  EXPECT_THAT(ErrorOf(Open({.env = plain.env, .goal = "b is low"}, "a,b\n1,2\n3,2\n")),
              HasSubstr("\"b\" has no spread"));
  EXPECT_THAT(ErrorOf(Open({plain.env, {{"columns", "cots"}}}, kShop)),
              HasSubstr("unknown column"));
  EXPECT_EQ(
      Must(Open({plain.env, {{"columns", "COST"}}}, kShop))->spec().seats[0].observation[1].high,
      6);
}

TEST(Catalog, AFileInUseIsReadOnce) {
  const auto first = Must(catalog::Catalog::Shared("a,b\n1,2\n3,4\n", ""));
  EXPECT_EQ(Must(catalog::Catalog::Shared("a,b\n1,2\n3,4\n", "")), first);
  EXPECT_EQ(Must(catalog::Catalog::Shared("a,b\n1,2\n3,4\n", "b"))->columns.size(), 1);
  EXPECT_EQ(Must(catalog::Catalog::Shared("a,b\n1,2\n3,5\n", ""))->values[1][1], 5);
}

TEST(RowSet, AgreesWithAPlainSet) {
  Random random(4);
  for (int round = 0; round < 100; ++round) {
    const int rows = 1 + random.Below(260);
    std::vector<uint64_t> words(catalog::RowSet::WordsFor(rows));
    catalog::RowSet set(words);
    set.Fill(rows);
    std::vector<int> plain(rows);
    std::iota(plain.begin(), plain.end(), 0);
    for (int filter = 0; filter < 4; ++filter) {
      const auto passes = [least = random.Below(rows), step = 1 + random.Below(3)](int row) {
        return row >= least && row % step == 0;
      };
      const bool any = std::ranges::any_of(plain, passes);
      ASSERT_EQ(set.Narrow(passes), any);
      if (any) std::erase_if(plain, std::not_fn(passes));
      ASSERT_EQ(set.Count(), plain.size());
      for (int rank = 0; rank < std::ssize(plain); ++rank) ASSERT_EQ(set.Member(rank), plain[rank]);
    }
  }
}

}  // namespace
}  // namespace quarry::trial
