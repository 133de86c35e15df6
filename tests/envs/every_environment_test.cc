// What every registered environment must do.
#include <hwy/targets.h>

#include <cmath>

#include "envs/registry_checks.h"

namespace quarry {
namespace {

using testing::HasSubstr;

class EveryEnvironment : public testing::TestWithParam<std::string> {
 protected:
  static const EnvironmentDescriptor& descriptor() { return *Must(Environments::Find(GetParam())); }

  // With short episodes, so that a few steps cover endings and restarts.
  static v1::SessionConfig Config(int copies, uint64_t seed, const std::string& player = "random") {
    return ConfigFor(GetParam(), player, copies, seed, {{"max_episode_steps", "40"}});
  }

  static std::unique_ptr<Session> Start(int copies, uint64_t seed) {
    return Must(Session::Create(Config(copies, seed)));
  }
};

void ExpectInsideSpaces(const EnvironmentSpec& spec, const Frame& frame) {
  Must(CheckInside("info", spec.info, frame.info.all()));
  for (int seat = 0; seat < std::ssize(spec.seats); ++seat) {
    const SeatFrame& seen = frame.seats[seat];
    Must(CheckInside("observation", spec.seats[seat].observation, seen.observation.all()));
    for (int copy = 0; spec.seats[seat].masked && copy < seen.mask.copies(); ++copy) {
      ASSERT_EQ(std::ranges::max(seen.mask[copy]), 1);
    }
  }
}

void ExpectDrawable(const Scene& scene) {
  ASSERT_LT(scene.low.x, scene.high.x);
  ASSERT_LT(scene.low.y, scene.high.y);
  ASSERT_FALSE(scene.shapes.empty());
  for (const Shape& shape : scene.shapes) {
    ASSERT_FALSE(shape.points.empty());
    for (const Point& point : shape.points) ASSERT_TRUE(std::isfinite(point.x + point.y));
  }
}

TEST_P(EveryEnvironment, DescribesItself) {
  EXPECT_FALSE(descriptor().help.empty());
  for (const OptionSpec& option : descriptor().options) {
    EXPECT_FALSE(option.help.empty()) << option.name;
    Must(Options::Parse(descriptor().options, {{option.name, option.default_value}}));
  }
  const auto session = Start(1, 0);
  EXPECT_EQ(session->spec().step_limit, 40);
  Must(CheckSpace(session->spec().info));
  for (const SeatSpec& seat : session->spec().seats) {
    Must(CheckSpace(seat.observation));
    Must(CheckSpace(seat.action));
    Must(CheckInside("default action", seat.action, seat.default_action));
  }
}

TEST_P(EveryEnvironment, KeepsToItsSpacesUnderEveryOption) {
  for (const OptionValues& options : OptionVariants(descriptor().options)) {
    SCOPED_TRACE(Spelled(options));
    const auto created = Session::Create(ConfigFor(GetParam(), "random", 3, 1, options));
    if (!created.ok() && !options.empty() && absl::IsInvalidArgument(created.status())) continue;
    Must(created.status());
    Session& session = **created;
    for (int step = 0; step < (options.empty() ? 600 : 60); ++step) {
      ExpectInsideSpaces(session.spec(), session.frame());
      Must(session.Step());
      ExpectInsideSpaces(session.spec(), session.record().after);
      for (int copy = 0; copy < 3; ++copy) {
        const Transition last = session.record().At(0, copy);
        ASSERT_TRUE(std::isfinite(last.reward));
        ASSERT_TRUE(!last.terminated || last.verdict != Verdict::kUnknown);
      }
    }
    ExpectDrawable(session.environment()->Draw(2));
  }
}

TEST_P(EveryEnvironment, DependsOnItsSeedAlone) {
  const std::vector<float> first = Trajectory(*Start(2, 7), 100);
  EXPECT_TRUE(first == Trajectory(*Start(2, 7), 100));
  EXPECT_FALSE(first == Trajectory(*Start(2, 70), 100));
}

TEST_P(EveryEnvironment, StepsAlikeWithEveryInstructionSet) {
  const std::vector<float> usual = Trajectory(*Start(19, 7), 60);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_TRUE(usual == Trajectory(*Start(19, 7), 60)) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_P(EveryEnvironment, StepsACopyAlikeInAnyBatch) {
  constexpr int kCopies = 37, kSeed = 100;
  const RangeRunner backwards = [](int copies, const std::function<void(CopyRange)>& work) {
    for (int begin = (copies - 1) / kCopyPadding * kCopyPadding; begin >= 0;
         begin -= kCopyPadding) {
      work({begin, std::min(copies, begin + kCopyPadding)});
    }
  };
  for (const int copy : {0, 17, kCopies - 1}) {
    const auto batch = Start(kCopies, kSeed);
    v1::SessionConfig config = Config(1, kSeed + copy);
    for (const SeatSpec& seat : batch->spec().seats) {
      (*config.mutable_seats())[seat.name].set_name(kRemotePlayer);
    }
    const auto alone = Must(Session::Create(config));
    for (int step = 0; step < 90; ++step) {
      Must(batch->Step(backwards));
      for (int seat = 0; seat < batch->seat_count(); ++seat) {
        const std::span<const float> action = batch->record().At(seat, copy).action;
        Must(alone->SubmitActions(seat, Packed(action)));
      }
      Must(alone->Step());
      ASSERT_EQ(LastStep(*batch, copy), LastStep(*alone, 0))
          << "copy " << copy << ", step " << step;
    }
  }
}

TEST_P(EveryEnvironment, DrawsNothingForACopyThatSitsOut) {
  const auto environment =
      Must(descriptor().create(Must(Options::Parse(descriptor().options, {})), 2));
  StepRecord step(environment->spec(), 2);
  std::vector<Random> random{Random(1), Random(2)};
  for (const int copy : {0, 1}) environment->Reset(copy, random[copy], {}, step.before);
  const Random untouched = random[0];
  step.live[1] = 1;
  environment->Step({0, 2}, random, step);
  EXPECT_EQ(random[0], untouched);
}

TEST_P(EveryEnvironment, ShowsTheObservationThatItWasPlacedAt) {
  const auto source = Start(1, 3), placed = Start(1, 4);
  Advance(*source, 5);
  const std::span<const float> wanted = source->frame().seats[0].observation[0];
  if (!placed->Place(0, wanted)) GTEST_SKIP() << "observations do not determine the state";
  EXPECT_THAT(
      placed->frame().seats[0].observation[0],
      testing::Pointwise(testing::FloatNear(1e-6F), std::vector(wanted.begin(), wanted.end())));
}

TEST_P(EveryEnvironment, GoesOnExactlyFromAStateSavedAtAnyStep) {
  const auto session = Start(3, 5);
  for (const int gap : {0, 1, 9, 17}) {
    Advance(*session, gap);
    const auto loaded = Must(Loaded(session->config(), StateOf(*session)));
    ASSERT_TRUE(Trajectory(*loaded, 50) == Trajectory(*session, 50));
    ASSERT_EQ(Digest(StateOf(*loaded)), Digest(StateOf(*session)));
  }
}

TEST_P(EveryEnvironment, ContainsDamageToItsState) {
  const auto session = Start(3, 5);
  Advance(*session, 7);
  ExpectDamageIsContained(*session, "environment/");
}

TEST_P(EveryEnvironment, RefusesBadOptionsByName) {
  for (const OptionValues& options : BadOptions(descriptor().options)) {
    EXPECT_THAT(ErrorOf(Session::Create(ConfigFor(GetParam(), "random", 1, 0, options))),
                HasSubstr(options.begin()->first))
        << Spelled(options);
  }
}

INSTANTIATE_TEST_SUITE_P(, EveryEnvironment, testing::ValuesIn(Environments::Names()), NameForTest);

}  // namespace
}  // namespace quarry
