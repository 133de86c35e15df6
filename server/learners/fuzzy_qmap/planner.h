#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/random.h"
#include "learners/fuzzy_qmap/job.h"
#include "learners/fuzzy_qmap/map.h"
#include "learners/fuzzy_qmap/regression.h"
#include "learners/fuzzy_qmap/store.h"

namespace quarry::fuzzy_qmap {

// The most clusters that a map may have: `wanted` if they fit, or for 0 as many as are cheap.
int MostClusters(int wanted, int dimensions, int actions);

// Refits the map to the store whenever that falls due, a bounded slice at each call.
//
// A refit is a pure function of the map before it, the store's first rows and a few numbers. So one
// that is under way is saved as those inputs and its count of pieces, and loading runs it again.
class Planner {
 public:
  Planner(Store& store, const ActionMenu& menu, int most_clusters, float gamma, Random random);

  void NoteStep(float reward);
  // `bonus` is FitSettings::bonus, should a refit begin.
  void Plan(float bonus);

  const std::shared_ptr<const Map>& map() const { return map_; }

  // The store must be loaded first.
  void Archive(StateArchive archive);

 private:
  struct Order {
    int64_t steps = 0;
    int32_t rows = 0;
    float bonus = 0;
    bool recluster = false;
    uint64_t seed = 0;
  };

  bool store_nearly_full() const;
  double steps_until_due() const;
  void Begin(float bonus);
  Job Refit();
  Job Recluster();
  void ResetRegression(const Basis& basis);
  Job CatchUp();
  void Replay();

  Store& store_;
  int most_clusters_;
  float gamma_;
  Random random_;
  std::shared_ptr<const Map> map_;

  int64_t steps_ = 0;
  int64_t steps_at_last_plan_ = 0;
  float first_reward_ = 0;
  int32_t rows_at_reclustering_ = 0;
  // The rows of each finished refit on the map's basis.
  std::vector<int32_t> batch_ends_;
  Regression regression_;
  // Rebuilds it after loading, so that a map which is only looked at or played never pays for it.
  Job catch_up_;

  // The latest refit, and how many of its pieces are done. None once it has finished.
  Order order_;
  int64_t pieces_ = 0;
  Job job_;
};

}  // namespace quarry::fuzzy_qmap
