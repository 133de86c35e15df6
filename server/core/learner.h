#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/options.h"
#include "core/policy.h"
#include "core/random.h"
#include "core/registry.h"
#include "core/spec.h"
#include "core/state.h"
#include "core/transition.h"

namespace quarry {

// Learns to play one seat in every copy. For each step the session calls Act for each copy, then
// Observe for each, then Plan once, all from one thread at a time. Inputs are finite, but an
// observation may lie outside its declared bounds. Act and Observe allocate nothing once warm.
class Learner {
 public:
  virtual ~Learner() = default;

  // Drops every episode in progress, keeps what was learned, and makes room for this many copies.
  // Called before anything else, loading included.
  virtual void SetCopies(int copies) = 0;

  // The copy's episode stops here without an ending: the next transition does not follow the last.
  virtual void Abandon(int copy) = 0;

  // Chooses an allowed action, exploring. `random` is the stream of this copy and seat.
  virtual void Act(int copy, const Situation& situation, Random& random,
                   std::span<float> action) = 0;

  // The action may differ from the one chosen, and a taught transition has no Act before it.
  virtual void Observe(int copy, const Transition& transition) = 0;

  // Does the planning that is due, which depends on what was observed and never on the clock.
  virtual void Plan() {}

  // The greedy policy as it stands. Leaves the learner as it was.
  virtual std::shared_ptr<const Policy> Freeze() const = 0;

  // Everything that its future depends on. Saving leaves the learner as it was.
  virtual void Archive(StateArchive archive) = 0;
};

// All that a learner is told. It never learns which environment it is on.
struct LearnerSetup {
  SeatSpec seat;
  Options options;
  // The stream for draws that belong to no copy, such as initial weights.
  Random random;
  int copies = 1;
  // The environment's declarations, a line break, and the seat's goal if it has one.
  std::string goal;
};

struct LearnerDescriptor {
  static constexpr char kKind[] = "learner";

  std::string name;
  std::vector<std::string> aliases;
  std::string help;
  std::vector<OptionSpec> options;
  // If set, defaults that suit a kind of seat better than the declared ones. `help` must say so.
  std::function<OptionValues(const SeatSpec&)> seat_defaults;
  // The most bytes that it will ever hold. Asked before `create`, so the setup may be absurd.
  std::function<size_t(const LearnerSetup&)> estimate_memory;
  std::function<absl::StatusOr<std::unique_ptr<Learner>>(const LearnerSetup&)> create;
};

using Learners = Registry<LearnerDescriptor>;

}  // namespace quarry
