#include "learners/fuzzy_qmap/planner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learners/fuzzy_qmap/fit.h"

namespace quarry::fuzzy_qmap {
namespace {

// A refit falls due when the steps have grown by this share, within these bounds.
constexpr float kRefitGrowth = 0.1f;
constexpr int kShortestInterval = 50;
constexpr int kLongestInterval = 2000;
// Up to here each refit moves the clusters and sweeps more often.
constexpr int kEarlySteps = 5000;
constexpr int kEarlySweeps = 10;
constexpr int kLateSweeps = 5;
// Later, the clusters move when the store has grown by this factor, or after this many refits.
constexpr float kReclusterGrowth = 1.25f;
constexpr size_t kMostBatches = 16;
// The clusters grow with the square root of the steps, up to what is cheap.
constexpr float kClusterGrowth = 1.4f;
constexpr int kUsualClusters = 96;
constexpr int kCheapFeatures = 576;
constexpr int kCheapActions = 6;
constexpr int kSampleRows = 2500;
// The rest of the store is room for the steps that arrive during a refit.
constexpr float kNearlyFull = 0.95f;
constexpr float kThinnedShare = 0.75f;

// The work of one call: about 2 ms with AVX2. A large batch of steps pays for several.
constexpr int64_t kSliceCost = 50'000'000;
constexpr int kStepsPerSlice = 8;
// With a refit due sooner than this, loading does the catching up, so that no step has to wait.
constexpr int kStepsToCatchUp = 200;

// All of the first `rows`, or an even spread of them.
std::vector<int> SampleRows(int rows, Random& random) {
  std::vector<int> sample(std::min(rows, kSampleRows));
  for (int64_t i = 0; i < sample.size(); ++i) {
    const int64_t begin = i * rows / sample.size(), end = (i + 1) * rows / sample.size();
    sample[i] = static_cast<int>(begin) + random.Below(end - begin);
  }
  return sample;
}

}  // namespace

int MostClusters(int wanted, int dimensions, int actions) {
  if (wanted > 0) return std::min(wanted, kMaxFeatures / (dimensions + 1));
  // Each action has two square matrices as wide as the basis.
  const double share = std::min(1.0, std::sqrt(1.0 * kCheapActions / actions));
  return std::min(kUsualClusters, static_cast<int>(kCheapFeatures * share) / (dimensions + 1));
}

Planner::Planner(Store& store, const ActionMenu& menu, int most_clusters, float gamma,
                 Random random)
    : store_(store),
      most_clusters_(most_clusters),
      gamma_(gamma),
      random_(random),
      map_(std::make_shared<Map>(menu, store.dimensions())),
      regression_(store, menu.size()) {}

void Planner::NoteStep(float reward) {
  if (steps_++ == 0) first_reward_ = reward;
}

bool Planner::store_nearly_full() const { return store_.size() >= kNearlyFull * store_.capacity(); }

double Planner::steps_until_due() const {
  const double interval =
      std::clamp<double>(kRefitGrowth * order_.steps, kShortestInterval, kLongestInterval);
  const float room = kNearlyFull * store_.capacity() - store_.size();
  return std::min<double>(order_.steps + interval - steps_, room);
}

void Planner::Plan(float bonus) {
  const int64_t new_steps = steps_ - std::exchange(steps_at_last_plan_, steps_);
  double allowance = kSliceCost * std::max(1.0, 1.0 * new_steps / kStepsPerSlice);
  if (!job_.running()) {
    if (store_.size() == 0 || steps_until_due() > 0) {
      while (allowance > 0 && catch_up_.running()) allowance -= catch_up_.Advance();
      return;
    }
    Begin(bonus);
  }
  for (; allowance > 0 && job_.running(); ++pieces_) allowance -= job_.Advance();
  if (!job_.running()) pieces_ = 0;
}

void Planner::Begin(float bonus) {
  catch_up_.Finish();
  const bool recluster = steps_ <= kEarlySteps || store_nearly_full() ||
                         batch_ends_.size() >= kMostBatches ||
                         store_.size() >= kReclusterGrowth * rows_at_reclustering_;
  if (store_nearly_full()) {
    store_.Thin(kThinnedShare * store_.capacity(), regression_.novelty(), random_);
  }
  if (recluster) batch_ends_.clear();
  order_ = {steps_, store_.size(), bonus, recluster, random_.Next()};
  job_ = Refit();
}

Job Planner::Refit() {
  if (order_.recluster) {
    for (Job job = Recluster(); job.running();) co_yield job.Advance();
  }
  for (Job job = regression_.Extend(order_.rows); job.running();) co_yield job.Advance();

  const FitSettings settings{.gamma = gamma_,
                             .usual_reward = first_reward_,
                             .bonus = order_.bonus,
                             .sweeps = order_.steps <= kEarlySteps ? kEarlySweeps : kLateSweeps,
                             .steps = static_cast<double>(order_.steps)};
  const auto next = std::make_shared<Map>(map_->actions, store_.dimensions());
  for (Job job = Fit(store_, regression_, *map_, !order_.recluster, settings, *next);
       job.running();) {
    co_yield job.Advance();
  }
  map_ = next;
  batch_ends_.push_back(order_.rows);
  if (order_.recluster) rows_at_reclustering_ = order_.rows;
}

Job Planner::Recluster() {
  const int dimensions = store_.dimensions();
  const Basis& old = map_->basis;
  // Thinning the store came just before.
  co_yield int64_t{1000} * order_.rows;

  Random random(order_.seed);
  const std::vector<int> rows = SampleRows(order_.rows, random);
  ValueFunction value;
  if (map_->spread > 0) value = [this](std::span<const float> x) { return map_->StateValue(x); };
  Metric metric = old.metric().Refitted(store_, order_.rows, rows, value);
  co_yield int64_t{dimensions} * (100 * order_.rows + 10'000 * old.width());

  std::vector<float> sample(rows.size() * dimensions);
  for (size_t i = 0; i < rows.size(); ++i) {
    metric.Clamp(store_.observation(rows[i]), &sample[i * dimensions]);
  }
  const double steps = static_cast<double>(order_.steps);
  const int budget = static_cast<int>(
      std::min({1.0 * most_clusters_, kClusterGrowth * std::sqrt(steps), 8 + steps / 10}));
  std::span<const float> centres;
  if (rows_at_reclustering_ > 0) centres = old.clusters().centres;
  Clusters clusters = fuzzy_qmap::Recluster(centres, sample, metric, budget, random);
  const int count = static_cast<int>(clusters.shares.size());
  ResetRegression(Basis(std::move(metric), std::move(clusters), steps));
  co_yield int64_t{10} * count* rows.size() * (dimensions + 4);
}

void Planner::ResetRegression(const Basis& basis) {
  regression_.Reset(basis, Basis::CodeWidth(most_clusters_, store_.dimensions()));
}

Job Planner::CatchUp() {
  if (!batch_ends_.empty()) ResetRegression(map_->basis);
  for (const int end : batch_ends_) {
    for (Job job = regression_.Extend(end); job.running();) co_yield job.Advance();
  }
}

void Planner::Replay() {
  catch_up_ = CatchUp();
  if (pieces_ > 0 || steps_until_due() < kStepsToCatchUp) catch_up_.Finish();
  job_ = pieces_ > 0 ? Refit() : Job();
  for (int64_t piece = 0; piece < pieces_ && job_.running(); ++piece) job_.Advance();
  // Another CPU's rounding can make the same refit a few pieces shorter.
  if (!job_.running()) pieces_ = 0;
}

void Planner::Archive(StateArchive archive) {
  const auto map = std::make_shared<Map>(*map_);
  map->Archive(archive.Part("map"));
  archive.Value("random", random_);
  archive.Value("steps", steps_);
  archive.Value("steps_at_last_plan", steps_at_last_plan_);
  archive.Value("first_reward", first_reward_);
  archive.Value("rows_at_reclustering", rows_at_reclustering_);
  archive.Growing("batch_ends", batch_ends_, kMostBatches);
  StateArchive refit = archive.Part("refit");
  refit.Value("steps", order_.steps);
  refit.Value("rows", order_.rows);
  refit.Value("bonus", order_.bonus);
  refit.Value("recluster", order_.recluster);
  refit.Value("seed", order_.seed);
  refit.Value("pieces", pieces_);
  if (!archive.loading()) return;

  const auto ascending = [](std::initializer_list<int64_t> values) {
    return std::ranges::is_sorted(values);
  };
  archive.Require(map->basis.count() <= most_clusters_, "map");
  archive.Require(ascending({0, order_.steps, steps_at_last_plan_, steps_, int64_t{1} << 60}),
                  "steps");
  refit.Require(pieces_ >= 0 && ascending({pieces_ > 0, order_.rows, store_.size()}), "rows");
  // Only a refit that moves the clusters starts with no rows.
  const bool reclustering = pieces_ > 0 && order_.recluster;
  archive.Require(batch_ends_.empty()
                      ? reclustering || (pieces_ == 0 && rows_at_reclustering_ == 0)
                      : !reclustering && std::ranges::is_sorted(batch_ends_) &&
                            batch_ends_.front() > 0 && batch_ends_.back() <= order_.rows,
                  "batch_ends");
  if (!archive.ok()) return;
  map_ = map;
  Replay();
}

}  // namespace quarry::fuzzy_qmap
