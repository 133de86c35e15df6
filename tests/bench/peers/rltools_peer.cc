// RLtools' training loop on one task. Its sizes are fixed when it is compiled, so the task and the
// PEER_ settings come from the compiler's command line. usage: PROGRAM SEED

#include <iostream>

#include "judged.h"
#include "tasks.h"

// RLtools finds its operations by the order of these headers.
// clang-format off
#include <rl_tools/operations/cpu_mux.h>
#include <rl_tools/nn/optimizers/adam/instance/operations_generic.h>
#include <rl_tools/nn/operations_cpu_mux.h>
#include <rl_tools/nn/layers/sample_and_squash/operations_generic.h>
#include <rl_tools/nn/layers/standardize/operations_generic.h>
#include <rl_tools/nn_models/mlp_unconditional_stddev/operations_generic.h>
#include <rl_tools/nn_models/sequential/operations_generic.h>
#include <rl_tools/nn/optimizers/adam/operations_generic.h>
#include "rltools_environment.h"
#include <rl_tools/rl/algorithms/ppo/loop/core/operations_generic.h>
#include <rl_tools/rl/algorithms/sac/loop/core/operations_generic.h>
// clang-format on

namespace peers {
namespace {

namespace rlt = rl_tools;
namespace algorithms = rlt::rl::algorithms;

using Device = rlt::devices::DEVICE_FACTORY<>;
using Index = Device::index_t;
using Rng = Device::SPEC::RANDOM::ENGINE<>;
using Types = rlt::numeric_types::Policy<float>;
using Task = PEER_TASK;
using Environment = ForRlTools<Task, Index>;

struct Adam : rlt::nn::optimizers::adam::DEFAULT_PARAMETERS_TENSORFLOW<Types> {
  static constexpr float ALPHA = PEER_RATE;
};

template <typename Defaults>
struct Networks : Defaults {
  static constexpr Index N_ENVIRONMENTS = PEER_COPIES, EPISODE_STEP_LIMIT = Task::kStepLimit;
  static constexpr Index ACTOR_HIDDEN_DIM = PEER_WIDTH, CRITIC_HIDDEN_DIM = PEER_WIDTH;
  static constexpr auto ACTOR_ACTIVATION_FUNCTION = rlt::nn::activation_functions::PEER_ACTIVATION;
  static constexpr auto CRITIC_ACTIVATION_FUNCTION = ACTOR_ACTIVATION_FUNCTION;
};

#ifdef PEER_ROLLOUT
struct Settings
    : Networks<algorithms::ppo::loop::core::DefaultParameters<Types, Index, Environment>> {
  static constexpr Index ON_POLICY_RUNNER_STEPS_PER_ENV = PEER_ROLLOUT, BATCH_SIZE = PEER_BATCH;
  static constexpr bool NORMALIZE_OBSERVATIONS = true;
  using OPTIMIZER_PARAMETERS = Adam;
  struct PPO_PARAMETERS : algorithms::ppo::DefaultParameters<Types, Index, PEER_BATCH> {
    static constexpr float GAMMA = PEER_DISCOUNT, LAMBDA = PEER_TRACE,
                           INITIAL_ACTION_STD = PEER_NOISE;
    static constexpr float ACTION_ENTROPY_COEFFICIENT = 0;
    static constexpr Index N_EPOCHS = PEER_EPOCHS;
  };
};
using Loop = algorithms::ppo::loop::core::Config<Types, Index, Rng, Environment, Settings>;
#else
struct Settings
    : Networks<algorithms::sac::loop::core::DefaultParameters<Types, Index, Environment>> {
  static constexpr Index REPLAY_BUFFER_CAP = 50'000 / PEER_COPIES;
  using ACTOR_OPTIMIZER_PARAMETERS = Adam;
  using CRITIC_OPTIMIZER_PARAMETERS = Adam;
  using ALPHA_OPTIMIZER_PARAMETERS = Adam;
  struct SAC_PARAMETERS : algorithms::sac::DefaultParameters<Types, Index, 1> {
    static constexpr Index ACTOR_BATCH_SIZE = PEER_BATCH, CRITIC_BATCH_SIZE = PEER_BATCH;
    static constexpr float GAMMA = PEER_DISCOUNT, CRITIC_POLYAK = 1 - PEER_TRACKING;
  };
};
using Loop = algorithms::sac::loop::core::Config<Types, Index, Rng, Environment, Settings>;
#endif

template <Index kColumns>
using Batch =
    rlt::Tensor<rlt::tensor::Specification<float, Index,
                                           rlt::tensor::Shape<Index, kEpisodes, kColumns>, false>>;

[[noreturn]] void Train(Index seed) {
  static Device device;
  static Loop::State<Loop> loop;
  rlt::malloc(device, loop);
  rlt::init(device, loop, seed);

  using Trained = std::remove_reference_t<decltype(rlt::get_actor(loop))>;
  using Actor =
      Trained::CHANGE_BATCH_SIZE<Index,
                                 kEpisodes>::CHANGE_CAPABILITY<rlt::nn::capability::Forward<>>;
  static Actor actor;
  static Actor::State<> memory;
  static Actor::Buffer<> buffer;
  rlt::malloc(device, actor);
  rlt::malloc(device, memory);
  rlt::malloc(device, buffer);

  const auto act = [&](const auto& observations) {
    Batch<Task::kObservations> in;
    Batch<1> out;
    for (Index row = 0; row < kEpisodes; ++row) {
      for (Index i = 0; i < Task::kObservations; ++i) {
        rlt::set(device, in, observations[row][i], row, i);
      }
    }
    rlt::copy(device, device, rlt::get_actor(loop), actor);
    Rng unused = loop.rng;
    rlt::evaluate_step(device, actor, in, memory, out, buffer, unused,
                       rlt::Mode<rlt::mode::Evaluation<>>());
    std::array<float, kEpisodes> actions;
    for (Index row = 0; row < kEpisodes; ++row) {
      actions[row] = ActionOf<Task>(rlt::get(device, out, row, 0));
    }
    return actions;
  };
  for (int64_t steps = 0, next = 0;; steps += Loop::ENVIRONMENT_STEPS_PER_LOOP_STEP) {
    if (steps >= next) next = Check<Task>(steps, act);
    rlt::step(device, loop);
  }
}

}  // namespace
}  // namespace peers

int main(int, char** arguments) {
  // RLtools prints to std::cout, and the judge reads stdout.
  std::cout.setstate(std::ios::failbit);
  peers::Train(std::stoul(arguments[1]));
}
