#include <cmath>

#include "core/action_menu.h"
#include "core/options.h"
#include "core/state.h"
#include "support/status.h"

namespace quarry {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::vector<OptionSpec> kSpecs{
    RealOption("gamma", 0.99, 0, 1, ""), IntegerOption("map_size", 5, 1, 100000, ""),
    FlagOption("mask", true, ""), ChoiceOption("edges", {"torus", "walls"}, "")};

TEST(Options, AreReadAsPeopleTypeThem) {
  const Options options =
      Must(Options::Parse(kSpecs, {{"Map-Size", " 1e3 "}, {"mask", "Off"}, {"EDGES", "Walls"}}));
  EXPECT_EQ(options.values(),
            (OptionValues{
                {"gamma", "0.99"}, {"map_size", "1000"}, {"mask", "false"}, {"edges", "walls"}}));
}

TEST(Options, MistakesNameTheValueAndWhatIsAllowed) {
  const auto error = [](const OptionValues& given) {
    return ErrorOf(Options::Parse(kSpecs, given));
  };
  EXPECT_EQ(error({{"gamma", "1.5"}}), "gamma is \"1.5\"; choose a number from 0 to 1");
  EXPECT_THAT(error({{"gamma", "nan"}}), HasSubstr("from 0 to 1"));
  EXPECT_THAT(error({{"map_size", "2.5"}}), HasSubstr("a whole number"));
  EXPECT_THAT(error({{"edges", "round"}}), HasSubstr("one of torus, walls"));
  EXPECT_THAT(error({{"gama", "1"}}), HasSubstr("did you mean \"gamma\""));
  EXPECT_THAT(error({{"gamma", "1"}, {"Gamma", "0"}}), HasSubstr("twice"));
}

TEST(Options, AnyNumberSurvivesBeingStored) {
  Random random(3);
  for (int trial = 0; trial < 500; ++trial) {
    const double number = std::pow(random.Uniform(), 20);
    const std::vector specs{RealOption("x", number, 0, 1, "")};
    ASSERT_EQ(Must(Options::Parse(specs, Must(Options::Parse(specs, {})).values())).Real("x"),
              number);
  }
}

TEST(ActionMenu, NumbersItsEntriesAsMasksDo) {
  Random random(5);
  for (int trial = 0; trial < 100; ++trial) {
    Space space;
    for (int i = random.Below(3); i >= 0; --i) {
      const float low = random.Below(9) - 4;
      space.push_back({.low = low, .high = low + random.Below(6), .whole = true});
    }
    const ActionMenu menu = Must(ActionMenu::Create(space, 3));
    ASSERT_EQ(menu.size(), CountPoints(space));
    for (int index = 0; index < menu.size(); ++index) {
      ASSERT_EQ(PointIndex(space, menu[index]), index);
      ASSERT_EQ(menu.Nearest(menu[index]), index);
    }
  }
}

TEST(ActionMenu, SpacesARealDimensionEvenly) {
  const ActionMenu menu = Must(ActionMenu::Create({{.name = "torque", .low = -2, .high = 2}}, 5));
  EXPECT_THAT(menu[1], ElementsAre(-1));
  EXPECT_EQ(menu.Nearest(std::array{0.6f}), 3);
  EXPECT_EQ(menu.Nearest(std::array{-9.0f}), 0);
  EXPECT_EQ(menu.Label(4), "torque 2");
  EXPECT_THAT(ErrorOf(ActionMenu::Create({{.name = "force"}}, 3)),
              HasSubstr("\"force\" is unbounded"));
  EXPECT_THAT(ErrorOf(ActionMenu::Create(Space(7, {.low = 0, .high = 1}), 3)), HasSubstr("1024"));
}

TEST(StateArchive, RefusesWhatDoesNotFit) {
  State state;
  std::vector<float> values{1, 2, 3};
  StateArchive::Saving(state).Part("map").Growing("values", values, 3);
  const auto load = [&state](auto into, size_t max_size) {
    StateArchive archive = StateArchive::Loading(state);
    archive.Part("map").Growing("values", into, max_size);
    return archive.ok() ? absl::StrCat(into.size(), " values") : ErrorOf(archive.status());
  };
  EXPECT_EQ(load(std::vector<float>(), 3), "3 values");
  EXPECT_THAT(load(std::vector<float>(), 2), HasSubstr("map/values does not fit"));
  EXPECT_THAT(load(std::vector<int32_t>(), 3), HasSubstr("map/values does not fit"));
  state["map/values"].bytes.replace(0, 4, 4, '\xff');
  EXPECT_THAT(load(std::vector<float>(), 3), HasSubstr("not finite"));
}

TEST(Digest, CoversOnePartWhateverItIsCalled) {
  State state{
      {"a/x", {"u1", "12"}}, {"a/y", {"u1", "3"}}, {"b/x", {"u1", "12"}}, {"b/y", {"u1", "3"}}};
  EXPECT_EQ(Digest(state, "a/"), Digest(state, "b/"));
  state["b/x"].bytes = "1";
  state["b/y"].bytes = "23";
  EXPECT_NE(Digest(state, "a/"), Digest(state, "b/"));
}

}  // namespace
}  // namespace quarry
