// The rules of single tasks. tests/e2e/test_gymnasium_agreement.py runs Gymnasium itself.
#include <cmath>

#include "envs/registry_checks.h"

namespace quarry {
namespace {

using testing::ElementsAre;
using testing::FloatEq;
using testing::HasSubstr;
using testing::Pointwise;

// One copy, played from here.
class Driven {
 public:
  explicit Driven(const std::string& env, const OptionValues& options = {})
      : session_(Must(Session::Create(ConfigFor(env, kRemotePlayer, 1, 42, options)))) {}

  Session& session() { return *session_; }

  std::vector<float> Seen() const {
    const std::span<const float> seen = session_->frame().seats[0].observation[0];
    return {seen.begin(), seen.end()};
  }

  Transition Play(float action, int times = 1) {
    for (int step = 0; step < times; ++step) {
      Must(session_->SubmitActions(0, Packed({&action, 1})));
      Must(session_->Step());
    }
    return session_->record().At(0, 0);
  }

  Transition PlayFrom(const std::vector<float>& observation, float action) {
    EXPECT_TRUE(session_->Place(0, observation));
    return Play(action);
  }

  absl::Status Reset(const std::map<std::string, double>& options) {
    v1::Reset request;
    request.mutable_options()->insert(options.begin(), options.end());
    return session_->Reset(request);
  }

 private:
  std::unique_ptr<Session> session_;
};

TEST(Tasks, MatchGymnasiumAfterFiveStepsFromSeed42) {
  struct Case {
    std::string env;
    float action, reward;
    std::vector<double> observation;
  };
  const double a1 = -0.16968067411013663, a2 = 0.5600342210067724, swing = 2.2906459070626206;
  for (const Case& known : std::vector<Case>{
           {"MountainCar-v0", 2, -1, {-0.43905245959786465, 0.0020270297527443847}},
           {"MountainCarContinuous-v0", 0.5, -0.025F, {-0.4427390992641449, 0.0008131631766445935}},
           {"CartPole-v1",
            1,
            1,
            {0.06571044968130586, 0.9676500834828051, -0.018556213499924694, -1.4029962974482042}},
           {"Acrobot-v1",
            2,
            -1,
            {cos(a1), sin(a1), cos(a2), sin(a2), -0.149709677084685, 0.34244814309893007}},
           {"Pendulum-v1", 0.5, -5.360648F, {cos(swing), sin(swing), 3.8009555300030193}}}) {
    Driven task(known.env);
    EXPECT_FLOAT_EQ(task.Play(known.action, 5).reward, known.reward) << known.env;
    EXPECT_EQ(task.Seen(), std::vector<float>(known.observation.begin(), known.observation.end()));
  }
}

TEST(Tasks, JudgeEachKindOfEnding) {
  const OptionValues one_step = {{"max_episode_steps", "1"}};
  EXPECT_EQ(Driven("CartPole-v1").PlayFrom({2.39F, 1, 0, 0}, 1).verdict, Verdict::kFailure);
  EXPECT_EQ(Driven("CartPole-v1", one_step).Play(1).verdict, Verdict::kSuccess);
  EXPECT_EQ(Driven("MountainCar-v0").PlayFrom({0.49F, 0.05F}, 1).verdict, Verdict::kSuccess);
  EXPECT_EQ(Driven("MountainCar-v0", one_step).Play(1).verdict, Verdict::kFailure);
  EXPECT_EQ(Driven("Acrobot-v1").PlayFrom({-1, 0, 1, 0, 0, 0}, 1).verdict, Verdict::kSuccess);
  EXPECT_EQ(Driven("FrozenLake-v1").Play(2, 4).verdict, Verdict::kFailure);
}

TEST(Tasks, StartWhereTheResetOptionsSay) {
  Driven pole("CartPole-v1"), pendulum("Pendulum-v1");
  Must(pole.Reset({{"low", 0.125}, {"high", 0.125}}));
  EXPECT_THAT(pole.Seen(), testing::Each(0.125F));
  EXPECT_THAT(ErrorOf(pole.Reset({{"low", 0.2}})), HasSubstr("low at most high"));
  Must(pendulum.Reset({{"x_init", 0}, {"y_init", 0}}));
  EXPECT_THAT(pendulum.Seen(), ElementsAre(1, 0, 0));
  EXPECT_THAT(ErrorOf(pendulum.Reset({{"y_init", -1}})), HasSubstr("y_init"));
}

TEST(Tasks, SwingAPendulumAsTheLibrarysSineWouldAtAnyAngle) {
  Driven task("Pendulum-v1", {{"max_episode_steps", "0"}});
  for (double angle = -3.1; angle < 3.1; angle += 0.07) {
    task.PlayFrom({static_cast<float>(cos(angle)), static_cast<float>(sin(angle)), 5}, 0);
    const double spin = 5 + 0.75 * sin(angle), next = angle + 0.05 * spin;
    EXPECT_THAT(task.Seen(), Pointwise(testing::FloatNear(5e-7F), {cos(next), sin(next), spin}));
  }
}

TEST(PaperCar, PaysTheRewardsThatItIsGiven) {
  EXPECT_EQ(Driven("MountainCarPaper-v0").PlayFrom({0.49F, 0.05F}, 1).reward, 99999);
  Driven car("MountainCarPaper-v0", {{"step_reward", "0"}, {"retreat_reward", "-1"}});
  EXPECT_EQ(car.PlayFrom({0, -0.03F}, 1).reward, -1);
  EXPECT_EQ(car.PlayFrom({0, 0.03F}, 1).reward, 0);
}

TEST(PaperCar, LetsAConstantPushPass71OfTheTestsHundredStarts) {
  v1::SessionConfig config =
      ConfigFor("MountainCarPaper-v0", kRemotePlayer, 100, 0, {{"starts", "grid"}});
  config.set_restart(v1::RESTART_MANUAL);
  const auto session = Must(Session::Create(config));
  const std::vector<float> forward(100, 2);
  for (int step = 0; step < 200; ++step) {
    Must(session->SubmitActions(0, Packed(forward)));
    Must(session->Step());
  }
  EXPECT_EQ(session->episodes(), 71);
}

TEST(PuddleWorld, ChargesForDepthAndEndsInTheCorner) {
  Driven world("PuddleWorld-v0", {{"noise", "0"}});
  EXPECT_EQ(world.PlayFrom({0.1F, 0.1F}, 1).reward, -1);
  EXPECT_THAT(world.Seen(), ElementsAre(FloatEq(0.15F), FloatEq(0.1F)));
  // 0.03 from the middle of one puddle, so 0.07 deep.
  EXPECT_NEAR(world.PlayFrom({0.2F, 0.67F}, 3).reward, -1 - 400 * 0.07, 1e-4);
  EXPECT_EQ(world.PlayFrom({0.94F, 0.92F}, 1).verdict, Verdict::kSuccess);
}

TEST(Taxi, AdvisesAgainstAnActionButTakesIt) {
  Driven taxi("Taxi-v4");
  EXPECT_THAT(taxi.Seen(), ElementsAre(386));
  const Transition drop = taxi.Play(5);
  EXPECT_EQ(std::vector(drop.before.mask.begin(), drop.before.mask.end()),
            (std::vector<uint8_t>{1, 1, 0, 1, 0, 0}));
  EXPECT_EQ(drop.reward, -10);
}

}  // namespace
}  // namespace quarry
