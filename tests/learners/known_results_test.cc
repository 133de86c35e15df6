// Results that are known from value iteration, from the textbook or from the paper.
#include <array>
#include <set>

#include "envs/registry_checks.h"
#include "session/evaluation.h"

namespace quarry {
namespace {

// A grid task's dynamics, read through the environment. Each third of a step's one draw gives one
// outcome.
class GridModel {
 public:
  explicit GridModel(const std::string& env) {
    const EnvironmentDescriptor& descriptor = *Must(Environments::Find(env));
    const auto task = Must(descriptor.create(Must(Options::Parse(descriptor.options, {})), 1));
    const SeatSpec& seat = task->spec().seats[0];
    StepRecord step(task->spec(), 1);
    step.live[0] = 1;
    std::array<Random, 3> thirds;
    for (uint64_t seed = 0; seed < 3000; ++seed) {
      thirds[Random(seed).Below(3)] = Random(seed);
      Random random(seed);
      task->Reset(0, random, {}, step.before);
      starts_.insert(static_cast<int>(step.before.seats[0].observation[0][0]));
    }
    states_.resize(CountPoints(seat.observation));
    for (float number = 0; State & state : states_) {
      state.observation = number++;
      state.moves.resize(CountPoints(seat.action));
      for (float action = 0; std::vector<Move> & moves : state.moves) {
        step.seats[0].action[0][0] = action++;
        for (Random random : thirds) {
          task->Place(0, {&state.observation, 1}, step.before);
          task->Step({0, 1}, {&random, 1}, step);
          moves.push_back({static_cast<int>(step.after.seats[0].observation[0][0]),
                           step.seats[0].native_reward[0], step.terminated[0] != 0});
        }
      }
      state.mask.assign(step.before.seats[0].mask[0].begin(), step.before.seats[0].mask[0].end());
    }
  }

  // The mean discounted return from the starts: the policy's, or without one the best possible.
  double Value(const Policy* policy = nullptr) const {
    std::vector<std::span<const std::vector<Move>>> choices;
    Random random;
    for (const State& state : states_) {
      choices.emplace_back(state.moves);
      if (policy == nullptr) continue;
      float action = 0;
      policy->Act({{&state.observation, 1}, state.mask}, random, {&action, 1});
      choices.back() = choices.back().subspan(static_cast<size_t>(action), 1);
    }
    std::vector<double> values(states_.size());
    for (double change = 1; change > 1e-7;) {
      change = 0;
      for (size_t state = 0; state < values.size(); ++state) {
        double best = -1e9;
        for (const std::vector<Move>& moves : choices[state]) {
          double sum = 0;
          for (const Move& move : moves)
            sum += move.reward + (move.ends ? 0 : 0.99 * values[move.next]);
          best = std::max(best, sum / 3);
        }
        change = std::max(change, std::abs(best - std::exchange(values[state], best)));
      }
    }
    double sum = 0;
    for (const int start : starts_) sum += values[start];
    return sum / static_cast<double>(starts_.size());
  }

 private:
  struct Move {
    int next;
    float reward;
    bool ends;
  };
  struct State {
    float observation;
    std::vector<uint8_t> mask;
    std::vector<std::vector<Move>> moves;
  };

  std::set<int> starts_;
  std::vector<State> states_;
};

std::unique_ptr<Session> Trained(const std::string& env, const std::string& learner, int steps,
                                 const OptionValues& options = {}, uint64_t seed = 1) {
  auto session = Must(Session::Create(ConfigFor(env, learner, 1, seed, {}, options)));
  Advance(*session, steps);
  return session;
}

const OptionValues kBestStepReward = {
    {"FrozenLake-v1", "1"}, {"CliffWalking-v1", "0"}, {"Taxi-v3", "20"}};

TEST(QLearning, ReachesValueIterationsOptimumHoweverMuchItExplores) {
  for (const auto& [env, unused] : kBestStepReward) {
    const GridModel model(env);
    for (const char* lambda : {"0", "0.3"}) {
      const auto session =
          Trained(env, "q-learning", 400'000, {{"lambda", lambda}, {"epsilon", "0.5"}});
      EXPECT_NEAR(model.Value(session->Freeze(0).get()), model.Value(), 1e-4)
          << env << " " << lambda;
    }
  }
}

// SARSA's best policy allows for its own random moves, so here hopeful values do the exploring.
TEST(Sarsa, ReachesValueIterationsOptimumWithoutRandomMoves) {
  for (const auto& [env, hope] : kBestStepReward) {
    const GridModel model(env);
    const auto session = Trained(
        env, "sarsa", 400'000,
        {{"epsilon", "0"}, {"initial_value", hope}, {"alpha", "0.3"}, {"alpha_half_life", "300"}});
    EXPECT_NEAR(model.Value(session->Freeze(0).get()), model.Value(), 1e-4) << env;
  }
}

TEST(TabularLearners, ComeCloseWithTheirDefaults) {
  for (const char* env : {"FrozenLake-v1", "Taxi-v3"}) {
    const GridModel model(env);
    const double best = model.Value();
    for (const char* learner : {"q-learning", "sarsa"}) {
      EXPECT_GT(model.Value(Trained(env, learner, 100'000)->Freeze(0).get()), 0.97 * best)
          << env << " " << learner;
    }
  }
}

TEST(TabularLearners, TakeTheShortPathOrTheSafeOneAlongTheCliff) {
  const auto bold = Trained("CliffWalking-v1", "q-learning", 50'000);
  const auto careful = Trained("CliffWalking-v1", "sarsa", 50'000);
  EXPECT_EQ(Must(Evaluate(*bold)).mean_return(), -13);
  EXPECT_THAT(Must(Evaluate(*careful)).mean_return(), testing::AnyOf(-15, -17));
}

TEST(PaperMap, PassesThePapersTestAfter150And200Episodes) {
  constexpr int kSeeds = 20;
  v1::EvaluationConfig test;
  (*test.mutable_env_options())["starts"] = "grid";
  std::map<int, double> score = {{150, 0}, {200, 0}};
  for (int seed = 0; seed < kSeeds; ++seed) {
    const auto session = Trained("MountainCarPaper-v0", "fuzzy-qmap-paper", 0, {}, seed);
    for (auto& [episodes, mean] : score) {
      while (session->episodes() < episodes && session->steps() < 300'000) Advance(*session, 1);
      mean += 100 * Must(Evaluate(*session, test)).success_rate() / kSeeds;
    }
  }
  EXPECT_GE(score[150], 80);
  EXPECT_GE(score[200], 84);
}

}  // namespace
}  // namespace quarry
