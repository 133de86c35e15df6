#include "envs/catalog/catalog.h"

#include "bench/fuzzyq/experiments.h"
#include "fuzzy/goal.h"
#include "goals/trial.h"

namespace quarry::trial {
namespace {

constexpr int kTrainingEpisodes = 100'000;
constexpr int kTestEpisodes = 1000;
constexpr int kCars = 2000;
constexpr int kQueries = 20;

struct Yardsticks {
  double first_row = 0;
  double browsing = 0;
  double best_row = 0;
};

// Browsing is optimal stopping with no filters, worked out backwards from the last query.
Yardsticks Measure(const catalog::Catalog& cars, const fuzzy::Goal& goal) {
  Yardsticks sticks;
  for (int queries = kQueries; queries >= 0; --queries) {
    double mean = 0, stopping = 0;
    for (int row = 0; row < cars.rows(); ++row) {
      std::vector<float> observation;
      observation.reserve(cars.values.size());
      for (const std::vector<float>& column : cars.values) observation.push_back(column[row]);
      observation.insert(observation.end(), {kCars, 1.0F * queries, 0.1F * queries, 0});
      const double degree = goal.Degree(observation, {});
      mean += degree / cars.rows();
      stopping += std::max(degree, sticks.browsing) / cars.rows();
      sticks.best_row = std::max(sticks.best_row, degree);
    }
    sticks.first_row = mean;
    sticks.browsing = stopping;
  }
  return sticks;
}

}  // namespace

void RunCatalog(int first_seed, int seeds) {
  const std::string papers = "price is medium and cost is very low and queries is medium";
  const std::pair<std::string, OptionValues> goals[] = {
      {"price is very low and mileage is low", {}},
      {"price is low and power is high", {}},
      {"price is medium and power is very high and age is low", {}},
      {papers, {}},
      // A discount is a second price on queries, which this goal already judges.
      {papers, {{"gamma", "1"}, {"optimism", "2"}, {"epsilon", "0.03"}}}};
  absl::PrintF("\n%-60s %9s %8s %15s %8s %8s\n", "goal", "first row", "browsing", "fuzzyq",
               "best row", "queries");
  double of_best = 0, of_browsing = 0;
  for (const auto& [text, options] : goals) {
    Figures first_row, browsing, learned, best_row, queries;
    for (int seed = first_seed; seed < first_seed + seeds; ++seed) {
      const Recipe setup{
          "CatalogSearch-v0", {{"catalog_seed", absl::StrCat(seed)}}, "fuzzyq", options, text};
      const auto training = setup.Start(seed);
      Train(*training, 0, kTrainingEpisodes);
      v1::EvaluationConfig config;
      config.set_episodes(kTestEpisodes);
      const v1::Score score = Must(Evaluate(training->session(), config));
      const Yardsticks sticks =
          Measure(catalog::Catalog::Generate(kCars, seed),
                  Must(fuzzy::Goal::Compile(text, training->session().spec(), 0)));
      first_row.Add(sticks.first_row);
      browsing.Add(sticks.browsing);
      best_row.Add(sticks.best_row);
      learned.Add(score.mean_degree());
      queries.Add(score.mean_length() - 1);
    }
    absl::PrintF("%-60s %9.3f %8.3f %15s %8.3f %8.1f\n",
                 options.empty() ? text : "  with gamma=1 optimism=2 epsilon=0.03",
                 first_row.mean(), browsing.mean(), learned.Text(3), best_row.mean(),
                 queries.mean());
    std::fflush(stdout);
    if (text != goals[0].first) continue;
    of_best = learned.mean() / best_row.mean();
    of_browsing = learned.mean() / browsing.mean();
  }
  ReportTarget("First goal: at least 0.8 of the best row's degree", of_best, of_best >= 0.8);
  ReportTarget("First goal: at least 3x browsing", of_browsing, of_browsing >= 3);
}

}  // namespace quarry::trial
