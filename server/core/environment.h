#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/options.h"
#include "core/policy.h"
#include "core/random.h"
#include "core/registry.h"
#include "core/scene.h"
#include "core/spec.h"
#include "core/state.h"
#include "core/transition.h"

namespace quarry {

// Gymnasium's reset options, such as "low" and "high". Names that an environment does not know
// are ignored, as there. Values are finite.
struct StartOptions {
  std::map<std::string, double, std::less<>> values;

  double Get(absl::string_view name, double fallback) const {
    const auto found = values.find(name);
    return found == values.end() ? fallback : found->second;
  }
};

// A batch of copies of one task. It never resets itself, counts no steps and owns no random
// streams: the session does all three. Reset and Step allocate nothing, and calls that concern
// different copies may run at the same time.
class Environment {
 public:
  explicit Environment(EnvironmentSpec spec) : spec_(std::move(spec)) {}
  virtual ~Environment() = default;

  const EnvironmentSpec& spec() const { return spec_; }

  // Starts an episode in one copy, and writes that copy's rows of `frame`.
  virtual void Reset(int copy, Random& random, const StartOptions& options, Frame& frame) = 0;

  // Refuses options that Reset could not honour.
  virtual absl::Status CheckStart(const StartOptions& options) const { return absl::OkStatus(); }

  // Applies each seat's `action`, which is inside its space but may be one that the mask forbids.
  // Writes `after`, `terminated` and each seat's `native_reward`, and its `verdict` where the
  // episode terminates (it is kUnknown beforehand).
  //
  // A copy that is not `live` must draw nothing from its stream. Otherwise it may be stepped with
  // the rest: what is written for it is ignored, and it is reset before it plays again.
  virtual void Step(CopyRange copies, std::span<Random> random, StepRecord& step) = 0;

  // Puts one copy in the state that the first seat would see as `observation`, and writes its rows
  // of `frame`. Returns false where observations do not determine the state.
  virtual bool Place(int copy, std::span<const float> observation, Frame& frame) { return false; }

  virtual Scene Draw(int copy) const = 0;

  virtual void Archive(StateArchive archive) = 0;

  // One of the descriptor's scripts, to play `seat`. The policy may outlive this environment.
  virtual absl::StatusOr<std::shared_ptr<const Policy>> Script(absl::string_view name,
                                                               int seat) const {
    return UnknownName("script", name, {});
  }

 private:
  EnvironmentSpec spec_;
};

struct ScriptDescriptor {
  std::string name;
  std::string help;
};

struct EnvironmentDescriptor {
  static constexpr char kKind[] = "environment";

  std::string name;
  std::vector<std::string> aliases;
  std::string help;
  std::vector<OptionSpec> options;
  std::vector<ScriptDescriptor> scripts;
  // Bytes of state for this many copies, asked before `create`.
  std::function<size_t(const Options&, int copies)> estimate_memory;
  std::function<absl::StatusOr<std::unique_ptr<Environment>>(const Options&, int copies)> create;
};

using Environments = Registry<EnvironmentDescriptor>;

}  // namespace quarry
