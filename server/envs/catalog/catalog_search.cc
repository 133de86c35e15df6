// Shopping under a query budget, after the example in Seo, Youn and Oh, "FuzzyQ-Learning to Process
// the Vague Goals of Intelligent Agent".
#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/environment.h"
#include "envs/catalog/catalog.h"
#include "envs/catalog/row_set.h"
#include "envs/drawing.h"
#include "envs/step_limit.h"
#include "fuzzy/lexer.h"

namespace quarry::catalog {
namespace {

// After "lower" and "higher" for each column.
enum Choice : uint8_t { kAnother, kClear, kAccept };

// In tenths, so that sums are exact.
constexpr int kBrowsingCost = 1;
constexpr int kFilterCost = 10;

// A catalogue's own column keeps its name.
std::string FreeName(const Space& taken, std::string name) {
  while (std::ranges::count(taken, name, &Dimension::name) > 0) name.insert(0, "search_");
  return name;
}

std::string DefaultGoal(const Catalog& catalog) {
  const auto has = [&](absl::string_view name) {
    return std::ranges::any_of(catalog.columns, [name](const Dimension& column) {
      return column.name == name && column.low < column.high;
    });
  };
  if (has("price")) return has("mileage") ? "price is very low and mileage is low" : "price is low";
  for (const Dimension& column : catalog.columns) {
    if (column.low < column.high) return fuzzy::Spelling(column.name) + " is low";
  }
  return "";
}

EnvironmentSpec DescribeSearch(const Catalog& catalog, int budget, int step_limit) {
  const std::string matches = FreeName(catalog.columns, "matches");
  const std::string queries = FreeName(catalog.columns, "queries");
  const std::string cost = FreeName(catalog.columns, "cost");
  Space observation = catalog.columns;
  observation.push_back({matches, "rows", 1, static_cast<float>(catalog.rows()), true});
  observation.push_back({queries, "", 0, static_cast<float>(budget), true});
  observation.push_back({cost, "", 0, static_cast<float>(budget)});
  observation.push_back(
      Dimension::Choice(FreeName(catalog.columns, "stage"), {"early", "midway", "late", "last"}));
  std::vector<std::string> actions;
  for (const Dimension& column : catalog.columns) {
    actions.insert(actions.end(), {"lower " + column.name, "higher " + column.name});
  }
  actions.insert(actions.end(), {"another", "clear", "accept"});
  std::string declarations =
      absl::StrFormat("var %1$s = obs.%1$s partition few 2, some 38, many 362;\n", matches);
  // Close enough to tell a search with one more filter from one without.
  absl::StrAppendFormat(
      &declarations,
      "var %1$s = obs.%1$s partition nil 0, half 0.5, one 1, one_and_a_half 1.5, "
      "two 2, three 3, five 5, ten 10 optional;\nterm %1$s.low = ramp(%2$g, 0);\n",
      cost, budget / 2.0);
  std::vector<std::string> optional = Names(catalog.columns);
  optional.push_back(queries);
  for (const std::string& name : optional) {
    absl::StrAppendFormat(&declarations, "var %1$s = obs.%1$s optional;\n", fuzzy::Spelling(name));
  }
  const auto file_rows = static_cast<float>(catalog.rows() + catalog.dropped_rows);
  return {.seats = {{.observation = observation, .action = {Dimension::Choice("query", actions)}}},
          .info = {{FreeName(catalog.columns, "row"), "", 1, file_rows, true}},
          .step_limit = step_limit,
          .goal_declarations = catalog.declarations + declarations,
          .default_goal = DefaultGoal(catalog),
          .default_goal_mode = "final"};
}

class CatalogSearch final : public Environment {
 public:
  CatalogSearch(std::shared_ptr<const Catalog> catalog, const Options& options, int copies)
      : Environment(DescribeSearch(*catalog, options.Integer("queries"), StepLimit(options))),
        catalog_(std::move(catalog)),
        budget_(options.Integer("queries")),
        matches_(copies, RowSet::WordsFor(catalog_->rows())),
        match_counts_(copies),
        shown_(copies),
        queries_(copies),
        costs_(copies) {
    for (int copy = 0; copy < copies; ++copy) ClearFilters(copy);
  }

  void Reset(int copy, Random& random, const StartOptions& options, Frame& frame) override {
    queries_[copy] = costs_[copy] = 0;
    ClearFilters(copy);
    ShowAnother(copy, random);
    Observe(copy, frame);
  }

  void Step(CopyRange copies, std::span<Random> random, StepRecord& step) override {
    SeatStep& shopper = step.seats[0];
    for (int copy = copies.begin; copy < copies.end; ++copy) {
      if (!step.live[copy]) continue;
      const int action = static_cast<int>(shopper.action[copy][0]);
      const int choice = action - 2 * static_cast<int>(catalog_->columns.size());
      const int cost = choice == kAccept ? 0 : choice == kAnother ? kBrowsingCost : kFilterCost;
      if (choice == kClear) ClearFilters(copy);
      if (choice != kAccept) {
        if (choice >= 0 || Filter(copy, action / 2, action % 2 == 1))
          ShowAnother(copy, random[copy]);
        ++queries_[copy];
        costs_[copy] += cost;
      }
      Observe(copy, step.after);
      shopper.native_reward[copy] = static_cast<float>(-cost) / kFilterCost;
      step.terminated[copy] = choice == kAccept || queries_[copy] >= budget_;
      if (step.terminated[copy]) shopper.verdict[copy] = Verdict::kSuccess;
    }
  }

  // A sample of the matches, by their first two columns.
  Scene Draw(int copy) const override {
    using namespace drawing;
    const auto place = [this](int row) {
      const auto along = [&](size_t index) {
        if (index >= catalog_->columns.size()) return 0.5F;
        const Dimension& column = catalog_->columns[index];
        const float range = column.high - column.low;
        return range > 0 ? (catalog_->values[index][row] - column.low) / range : 0.5F;
      };
      return Point{along(0), along(1)};
    };
    std::vector<uint64_t> words(matches_[copy].begin(), matches_[copy].end());
    Scene scene{.low = {-0.05F, -0.05F}, .high = {1.05F, 1.05F}};
    for (int rank = 0; rank < match_counts_[copy]; rank += match_counts_[copy] / 200 + 1) {
      scene.shapes.push_back(Disc(place(RowSet(words).Member(rank)), 0.006F, {"match", kSky, '.'}));
    }
    scene.shapes.push_back(Disc(place(shown_[copy]), 0.02F, {"shown", kOrange, '@'}));
    return scene;
  }

  void Archive(StateArchive archive) override {
    archive.Fixed("matches", matches_.all());
    archive.Fixed("shown", shown_);
    archive.Fixed("queries", queries_);
    archive.Fixed("costs", costs_);
    if (!archive.loading()) return;
    for (int copy = 0; copy < matches_.copies() && archive.ok(); ++copy) {
      const RowSet matches(matches_[copy]);
      const int count = match_counts_[copy] = matches.Count();
      archive.Require(count > 0 && matches.Member(count - 1) < catalog_->rows(), "matches");
      archive.Require(shown_[copy] >= 0 && shown_[copy] < catalog_->rows(), "shown");
      archive.Require(queries_[copy] >= 0 && queries_[copy] <= budget_, "queries");
      archive.Require(costs_[copy] >= 0 && costs_[copy] <= budget_ * kFilterCost, "costs");
    }
  }

 private:
  void ClearFilters(int copy) {
    RowSet(matches_[copy]).Fill(catalog_->rows());
    match_counts_[copy] = catalog_->rows();
  }

  // Changes nothing, and returns false, if no match would be left.
  bool Filter(int copy, int column, bool higher) {
    const float* values = catalog_->values[column].data();
    const float sign = higher ? 1 : -1;
    const float limit = sign * values[shown_[copy]];
    RowSet matches(matches_[copy]);
    if (!matches.Narrow([=](size_t row) { return sign * values[row] > limit; })) return false;
    match_counts_[copy] = matches.Count();
    return true;
  }

  void ShowAnother(int copy, Random& random) {
    const int rank = random.Below(match_counts_[copy]);
    const bool unfiltered = match_counts_[copy] == catalog_->rows();
    shown_[copy] = unfiltered ? rank : RowSet(matches_[copy]).Member(rank);
  }

  void Observe(int copy, Frame& frame) const {
    float* out = frame.seats[0].observation[copy].data();
    for (const std::vector<float>& column : catalog_->values) *out++ = column[shown_[copy]];
    *out++ = static_cast<float>(match_counts_[copy]);
    *out++ = static_cast<float>(queries_[copy]);
    *out++ = static_cast<float>(costs_[copy]) / kFilterCost;
    *out = static_cast<float>(std::min(3, 4 * queries_[copy] / budget_));
    frame.info[copy][0] = static_cast<float>(catalog_->row_numbers[shown_[copy]]);
  }

  std::shared_ptr<const Catalog> catalog_;
  int budget_;
  Table<uint64_t> matches_;
  std::vector<int> match_counts_;
  std::vector<int> shown_;
  std::vector<int> queries_;
  std::vector<int> costs_;
};

absl::StatusOr<std::unique_ptr<Environment>> CreateSearch(const Options& options, int copies) {
  const std::string& file = options.Text("catalog");
  if (file.empty() && !options.Text("columns").empty()) {
    return InvalidArgument("\"columns\" chooses among a file's columns; give \"catalog\" as well");
  }
  absl::StatusOr<std::shared_ptr<const Catalog>> catalog =
      file.empty() ? std::make_shared<const Catalog>(Catalog::Generate(
                         options.Integer("rows"), options.Integer("catalog_seed")))
                   : Catalog::Shared(file, options.Text("columns"));
  QUARRY_RETURN_IF_ERROR(WithContext(catalog.status(), "catalog"));
  if (DefaultGoal(**catalog).empty()) {
    return InvalidArgument(
        "catalog: every row has the same numbers, so there is nothing to choose");
  }
  return std::make_unique<CatalogSearch>(*std::move(catalog), options, copies);
}

size_t EstimateSearchMemory(const Options& options, int copies) {
  const std::string& file = options.Text("catalog");
  const size_t lines = std::ranges::count_if(file, [](char c) { return c == '\n' || c == '\r'; });
  const size_t rows = file.empty() ? options.Integer("rows") : lines + 1;
  // Reading a file takes at most this many times its size, when every cell is one digit.
  constexpr size_t kReadingFactor = 12;
  return file.size() * kReadingFactor + rows * 64 + PaddedCopies(copies) * (rows / 8 + 32);
}

const bool kRegistered = Environments::Add({
    .name = "CatalogSearch-v0",
    .help = "Filter and browse a catalogue under a query budget, then accept the row on show",
    .options = {FileOption("catalog", "A CSV file with a header; without one, generated used cars"),
                TextOption("columns", "",
                           "The file's columns to search by, with commas between; empty for every "
                           "column of numbers"),
                IntegerOption("rows", 2000, 2, Catalog::kMaxRows, "Cars to generate"),
                IntegerOption("catalog_seed", 0, 0, 1'000'000'000, "Which cars to generate"),
                IntegerOption("queries", 20, 1, 999,
                              "Queries after which the row on show is taken"),
                StepLimitOption(0)},
    .estimate_memory = EstimateSearchMemory,
    .create = CreateSearch,
});

}  // namespace
}  // namespace quarry::catalog
