#include "bench/fuzzyq/experiments.h"
#include "goals/trial.h"

namespace quarry::trial {
namespace {

constexpr int kCountedEpisodes = 50;
constexpr int kEpisodes = 300;

struct GridResult {
  Figures steps, finish, shortest;
};

// Plays greedily from every start.
void ScoreStarts(const Session& trained, GridResult& result) {
  v1::EvaluationConfig one;
  one.set_episodes(1);
  const auto evaluation = Must(Evaluation::Create(trained, one));
  Session& session = evaluation->session();
  double starts = 0, finished = 0, shortest = 0;
  for (int cell = 0; cell < 64; ++cell) {
    v1::Reset reset;
    (*reset.mutable_options())["x"] = cell % 8;
    (*reset.mutable_options())["y"] = std::floor(cell / 8.0);
    if (!session.Reset(reset).ok()) continue;
    const float least = session.frame().info[0].back();
    int steps = 0;
    for (; session.live_copies() > 0; ++steps) Must(session.Step());
    const bool arrived = session.record().seats[0].verdict[0] == Verdict::kSuccess;
    ++starts;
    finished += arrived;
    shortest += arrived && steps == least;
  }
  result.finish.Add(100 * finished / starts);
  result.shortest.Add(100 * shortest / starts);
}

}  // namespace

void RunGrids(int first_seed, int seeds) {
  absl::PrintF("%-12s %-13s %-13s %-10s %-12s %14s %14s %14s\n", "grid", "view", "learner",
               "reward", "alpha, T", "steps", "finish %", "shortest %");
  // The reward is a mode, or else the exponent of the paper's own. Each alpha and temperature is
  // the one of 21 pairs that trained in the fewest steps, on other seeds.
  const auto row = [&](const std::string& env, const std::string& view, const std::string& learner,
                       const std::string& reward, double alpha = 0, double temperature = 0) {
    Recipe setup{.env = env, .env_options = {{"view", view}}, .learner = learner};
    const bool papers_own = absl::ascii_isdigit(reward[0]);
    if (!papers_own) setup.goal_options = {{"mode", reward}};
    if (learner == "fuzzyq-paper") {
      setup.options =
          papers_own ? OptionValues{{"exponent", reward}} : OptionValues{{"reward", "given"}};
    } else if (learner == "q-learning") {
      setup.options = {{"gamma", "0.9"},
                       {"lambda", "0"},
                       {"alpha_half_life", "0"},
                       {"exploration", "boltzmann"},
                       {"exploration_decay", "none"}};
    }
    if (alpha > 0)
      setup.options.insert(
          {{"alpha", absl::StrCat(alpha)}, {"temperature", absl::StrCat(temperature)}});
    GridResult result;
    for (int seed = first_seed; seed < first_seed + seeds; ++seed) {
      const auto training = setup.Start(seed);
      Train(*training, 0, kCountedEpisodes);
      result.steps.Add(training->session().steps());
      Train(*training, 0, kEpisodes);
      ScoreStarts(training->session(), result);
    }
    absl::PrintF("%-12s %-13s %-13s %-10s %-12s %14s %14s %14s\n", env, view, learner,
                 papers_own ? "m = " + reward : reward,
                 learner == "fuzzyq" ? "defaults"
                                     : setup.options["alpha"] + ", " + setup.options["temperature"],
                 result.steps.Text(0), result.finish.Text(1), result.shortest.Text(1));
    return result;
  };
  const std::string one = "GoalGrid-v0", two = "TrapGrid-v0";
  const double native_one = row(one, "cell", "q-learning", "native", 0.5, 0.01).steps.mean();
  row(one, "cell", "q-learning", "hold", 1, 0.001);
  row(one, "cell", "q-learning", "guide", 1, 0.001);
  row(one, "distance", "fuzzyq-paper", "32", 0.1, 0.03);
  row(one, "axes", "fuzzyq-paper", "2", 0.1, 3);
  const GridResult paper = row(one, "axes", "fuzzyq-paper", "32", 0.5, 0.01);
  row(one, "axes", "fuzzyq-paper", "hold", 1, 0.03);
  const GridResult guide_one = row(one, "axes", "fuzzyq-paper", "guide", 0.5, 0.01);
  row(one, "offsets", "fuzzyq", "hold");
  const GridResult own_guide_one = row(one, "offsets", "fuzzyq", "guide");
  const double native_two = row(two, "cell", "q-learning", "native", 1, 0.001).steps.mean();
  row(two, "cell", "q-learning", "hold", 1, 0.001);
  row(two, "cell", "q-learning", "guide", 0.5, 0.001);
  row(two, "benefit_cost", "fuzzyq-paper", "2", 0.1, 0.1);
  row(two, "benefit_cost", "fuzzyq-paper", "32", 0.5, 0.03);
  const GridResult hold = row(two, "benefit_cost", "fuzzyq-paper", "hold", 1, 0.1);
  const GridResult guide_two = row(two, "benefit_cost", "fuzzyq-paper", "guide", 0.5, 0.01);
  const GridResult own_hold = row(two, "benefit_cost", "fuzzyq", "hold");
  const GridResult own_guide_two = row(two, "benefit_cost", "fuzzyq", "guide");

  const auto faster = [](const std::string& what, double native, const GridResult& result,
                         double times) {
    const double ratio = native / result.steps.mean();
    ReportTarget(absl::StrCat(what, ": at least ", times, "x fewer steps than native Q"), ratio,
                 ratio >= times);
  };
  const auto holds = [](const std::string& what, const GridResult& result) {
    ReportTarget(what + ": finishes from 99%", result.finish.mean(), result.finish.mean() >= 99);
    ReportTarget(what + ": shortest from 95%", result.shortest.mean(),
                 result.shortest.mean() >= 95);
    ReportTarget(what + ": at most 1,150 steps", result.steps.mean(), result.steps.mean() <= 1150);
  };
  faster("GoalGrid, fuzzyq-paper, m = 32", native_one, paper, 1.8);
  holds("TrapGrid, fuzzyq-paper, hold", hold);
  holds("TrapGrid, fuzzyq, hold", own_hold);
  faster("GoalGrid, fuzzyq-paper, guide", native_one, guide_one, 3);
  faster("TrapGrid, fuzzyq-paper, guide", native_two, guide_two, 3);
  faster("GoalGrid, fuzzyq, guide", native_one, own_guide_one, 3);
  faster("TrapGrid, fuzzyq, guide", native_two, own_guide_two, 3);
}

}  // namespace quarry::trial
