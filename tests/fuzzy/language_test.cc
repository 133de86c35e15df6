#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/random.h"
#include "fuzzy/batch_goal.h"
#include "fuzzy/goal.h"
#include "fuzzy/label_overlap.h"
#include "fuzzy/plant.h"
#include "support/status.h"

namespace quarry::fuzzy {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

absl::StatusOr<Goal> Compile(absl::string_view text) { return Goal::Compile(text, PlantSpec(), 0); }

// At price 25, x 1, speed 3, gear "slow drive" and fuel cost 2.
double DegreeOf(absl::string_view text) {
  return Must(Compile(text)).Degree(std::vector<float>{25, 1, 3, 1}, std::vector<float>{2});
}

std::string Repeated(const std::string& text, int times) {
  return absl::StrJoin(std::vector<std::string>(times, text), "");
}

TEST(GoalLanguage, GivesDegreesWorkedOutByHand) {
  const std::pair<const char*, double> cases[] = {
      {"price is low", 0.75},
      {"price is small", 0.75},
      {"price is large", 0.25},
      {"price is average", 0.5},
      {"price is very low", 0.5625},
      {"price is somewhat high", 0.5},
      {"price is extremely high", 0.125},
      {"price is extremely low", 0.875},
      {"price is not very low", 0.4375},
      {"price is very not low", 0.0625},
      {"x is near zero", std::exp(-0.5)},
      {"speed is near -1 within 2", std::exp(-2)},
      {"gear is slow_drive", 1},
      {"gear is park", 0},
      {"`fuel cost` is low", 0.8},
      {"price is low and price is medium", 0.5},
      {"price is low or price is high and gear is park", 0.75},
      {"(price is low or price is high) and gear is park", 0},
      {"not (price is low and price is medium)", 0.5},
      {"price is low and price is high with 0.4", 0.6},
      {"price is low with 0.4 or price is high", 0.4},
      {"price is high with 0.4", 0.6},
      {"(price is high with 0.4) or gear is park", 0.6},
      {"var v = obs[2] in 0..2; v is high", 1},
      {"var c = info.fuel_cost in 0 .. 4; c is low", 0.5},
      {"var price = obs.price partition 5; price is low", 1},
      {"var price = obs.price partition cheap 20, fair 40, dear 90; price is fair", 0.25},
      {"term price.low = trapezoid(0, 10, 20, 40); price is low", 0.75},
      {"term price.edge = triangle(25, 25, 30); price is edge", 1},
      {"\ufeffPRICE Is\u00a0LOW # a remark\r\nAND x is near \u22121e0 within 2.", std::exp(-0.5)},
  };
  for (const auto& [text, degree] : cases) EXPECT_NEAR(DegreeOf(text), degree, 1e-12) << text;
}

TEST(GoalLanguage, PrefersTheUsersTermsThenTheEnvironments) {
  EnvironmentSpec spec = PlantSpec();
  spec.goal_declarations = "term price.low = ramp(50, 0); var other = obs.of_another_seat;";
  const auto degree = [&](absl::string_view text) {
    return Must(Goal::Compile(text, spec, 0)).Degree(std::vector<float>{25, 0, 0, 0}, {});
  };
  EXPECT_EQ(degree("price is low"), 0.5);
  EXPECT_EQ(degree("price is high"), 0.25);
  EXPECT_EQ(degree("term price.low = ramp(30, 25); price is low"), 1);
}

TEST(GoalLanguage, ErrorsGivePlaceAndRemedy) {
  const std::array<const char*, 3> cases[] = {
      {"prise is low", "line 1, column 1", "unknown variable \"prise\"; did you mean \"price\"?"},
      {"x is low and\n  price is cheap", "line 2, column 12", "available: low, medium, high"},
      {"price is hihg", "line 1, column 10", "did you mean \"high\"?"},
      {"x is zero", "line 1, column 6", "did you mean \"near zero\"?"},
      {"x is 1", "line 1, column 6", "did you mean \"near 1\"?"},
      {"x is naer 1", "line 1, column 6", "did you mean \"near\"?"},
      {"x is vrey low", "line 1, column 6", "did you mean \"very\"?"},
      {"x is very", "line 1, column 10", "expected a term after \"very\""},
      {"x iz low", "line 1, column 3", "did you mean \"is\"?"},
      {"x = low", "line 1, column 3", "did you mean \"is\"?"},
      {"x < 1", "line 1, column 3", "compare with words"},
      {"x is low adn price is low", "line 1, column 10", "did you mean \"and\"?"},
      {"x is low && price is low", "line 1, column 10", "did you mean \"and\"?"},
      {"x is near 0,5", "line 1, column 12", "write decimals with a point"},
      {"fuel cost is low", "line 1, column 6", "`fuel cost`"},
      {"(x is low", "line 1, column 10", "close the bracket at line 1, column 1"},
      {"not x is low", "line 1, column 5", "x is not low"},
      {"speed is low", "line 1, column 1", "var speed = obs.speed in LOW .. HIGH;"},
      {"speed is near 1", "line 1, column 1", "near 1 within WIDTH"},
      {"x is low with 2", "line 1, column 15", "weight 2 is outside 0..1"},
      {"x is near 1 within 0", "line 1, column 20", "above 0"},
      {"x is near 1e99", "line 1, column 11", "out of range"},
      {"term x.t = triangle(3,2,5); x is t", "line 1, column 12", "a <= b <= c"},
      {"term prize.t = ramp(0, 1); x is low", "line 1, column 6", "did you mean \"price\"?"},
      {"var \u00e9 = obs.sped; x is low", "line 1, column 13", "did you mean \"speed\"?"},
      {"var v = obs[4]; v is low", "line 1, column 13", "4 dimensions"},
      {"var v = obs.x in 2..1; v is low", "line 1, column 18", "lower one first"},
      {"`x is low", "line 1, column 1", "never closed"},
      {"", "line 1, column 1", "expected a goal"},
  };
  for (const auto& [text, place, remedy] : cases) {
    EXPECT_THAT(ErrorOf(Compile(text)), StartsWith(absl::StrCat(place, ": "))) << text;
    EXPECT_THAT(ErrorOf(Compile(text)), HasSubstr(remedy)) << text;
  }
}

TEST(GoalLanguage, RefusesANameInBothObservationAndInfo) {
  EnvironmentSpec spec = PlantSpec();
  spec.info.push_back({.name = "x", .low = 0, .high = 1});
  EXPECT_THAT(ErrorOf(Goal::Compile("x is low", spec, 0)), HasSubstr("var x = obs.x;"));
  EXPECT_EQ(ErrorOf(Goal::Compile("var x = obs.x; x is low", spec, 0)), "");
}

TEST(GoalLanguage, HoldsToItsLimits) {
  const auto nested = [](int n) { return Repeated("(", n) + "x is low" + Repeated(")", n); };
  const auto clauses = [](int n) { return Repeated("x is low or ", n - 1) + "x is low"; };
  EXPECT_EQ(ErrorOf(Compile(nested(kMaxNesting))), "");
  EXPECT_THAT(ErrorOf(Compile(nested(8000))), HasSubstr("more than 32 deep"));
  EXPECT_EQ(ErrorOf(Compile(clauses(kMaxClauses))), "");
  EXPECT_THAT(ErrorOf(Compile(clauses(kMaxClauses + 1))), HasSubstr("at most 256 clauses"));
  EXPECT_THAT(ErrorOf(Compile("x is " + Repeated("not ", 9) + "low")), HasSubstr("8 hedges"));
  EXPECT_THAT(ErrorOf(Compile(Repeated("(", 1 << 20))), HasSubstr("the limit is 16384"));
}

TEST(LabelOverlap, MatchesFiveTrianglesAgainstASquare) {
  const LabelOverlap overlap(
      Must(Compile("var p = obs.price partition a 0, b 25, c 50, d 75, e 100; p is very high")));
  const std::pair<float, double> cases[] = {{0, 0.056},  {12.5, 0.056}, {13, 0.202},
                                            {50, 0.417}, {80, 0.686},   {100, 1}};
  for (const auto& [price, height] : cases) {
    EXPECT_NEAR(overlap.Degree(std::vector<float>{price, 0, 0, 0}, {}), height, 5e-4) << price;
  }
}

// --- Properties, over seeded random goals ---

std::string OneOf(Random& random, const std::vector<std::string>& choices) {
  return choices[random.Below(std::ssize(choices))];
}

std::string RandomExpression(Random& random, int depth) {
  std::string text;
  do {
    if (!text.empty()) text += OneOf(random, {" and ", " or "});
    if (depth > 0 && random.Chance(0.3)) {
      text += OneOf(random, {"(", "not ("}) + RandomExpression(random, depth - 1) + ")";
    } else {
      const std::string variable = OneOf(random, {"price", "x", "v", "fuel_cost"});
      text += variable + " is ";
      // A root is taken first or not at all: near 0 it would magnify float32's rounding.
      for (int i = random.Below(4); i > 0; --i)
        text += OneOf(random, {"very ", "extremely ", "not "});
      text += OneOf(random, {"", "", "somewhat "});
      text += variable == "x" ? OneOf(random, {"step", "flat", "low", "near 1"})
                              : OneOf(random, {"low", "medium", "high", "near 2 within 1.5"});
    }
    if (random.Chance(0.3)) absl::StrAppend(&text, " with ", random.Below(9) / 8.0);
  } while (random.Chance(0.55));
  return text;
}

constexpr char kDeclarations[] =
    "var v = obs.speed in -3 .. 5 partition 7; term x.step = triangle(0, 0, 2); "
    "term x.flat = trapezoid(-3, -1, 1, 1);";

TEST(GoalProperties, BatchesPrintingAndNegationAgreeWithSingleDegrees) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const std::string text = RandomExpression(random, 3);
    SCOPED_TRACE(text);
    const Goal goal = Must(Compile(kDeclarations + text));
    const Goal reread = Must(Compile(kDeclarations + absl::AsciiStrToUpper(goal.Words())));
    const Goal negated = Must(Compile(absl::StrCat(kDeclarations, "not (", text, ")")));
    const int copies = 1 + random.Below(round % 30 == 0 ? 700 : 20);
    Table<float> observation(copies, 4);
    Table<float> info(copies, 1);
    for (float& value : observation.all()) value = (random.Below(81) - 40) / 8.0f;
    for (float& value : info.all()) value = random.Uniform(-2, 12);
    Column<float> degrees(copies);
    ASSERT_TRUE(BatchGoal(goal).Evaluate(observation, info, degrees));
    for (int copy = 0; copy < copies; ++copy) {
      const double degree = goal.Degree(observation[copy], info[copy]);
      ASSERT_TRUE(degree >= 0 && degree <= 1);
      ASSERT_NEAR(degrees[copy], degree, 2e-5);
      ASSERT_EQ(reread.Degree(observation[copy], info[copy]), degree);
      ASSERT_EQ(negated.Degree(observation[copy], info[copy]), 1 - degree);
    }
  }
}

TEST(GoalProperties, DamagedTextCompilesOrIsRefusedWithAPlace) {
  Random random(2);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = kDeclarations + RandomExpression(random, 2);
    for (int edits = 1 + random.Below(3); edits > 0; --edits) {
      const std::string scrap = OneOf(random, {"", "(", ")", "`", ".", "..", "-", ";", "\n", "1e9",
                                               " is ", "#", std::string(1, '\0'), "\u2212"});
      text.replace(random.Below(std::ssize(text)), random.Below(6), scrap);
    }
    const absl::StatusOr<Goal> goal = Compile(text);
    if (goal.ok()) continue;
    ++refused;
    ASSERT_THAT(ErrorOf(goal), ContainsRegex("^line [0-9]+, column [0-9]+: ")) << text;
  }
  EXPECT_GT(refused, 2500);
}

}  // namespace
}  // namespace quarry::fuzzy
