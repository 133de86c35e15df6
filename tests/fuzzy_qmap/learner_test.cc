// The whole learner, on small problems whose answers are known.
#include "core/learner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/status.h"

namespace quarry::fuzzy_qmap {
namespace {

using testing::HasSubstr;

absl::StatusOr<std::unique_ptr<Learner>> Create(const SeatSpec& seat, const OptionValues& options,
                                                int copies = 1) {
  const LearnerDescriptor* descriptor = Must(Learners::Find("fuzzy-qmap"));
  QUARRY_ASSIGN_OR_RETURN(const Options parsed, Options::Parse(descriptor->options, options));
  QUARRY_ASSIGN_OR_RETURN(auto learner, descriptor->create({seat, parsed, Random(5), copies}));
  learner->SetCopies(copies);
  return learner;
}

SeatSpec Seat(int dimensions, int actions, bool masked = false) {
  return {.observation = Space(dimensions),
          .action = {{"move", "", 0, actions - 1.0f, true}},
          .masked = masked};
}

// Cells 0 to 9, with moves left, none and right. Each step costs 1 until cell 9 is reached. Only
// the first input tells the cell: the others are noise.
struct Corridor {
  explicit Corridor(int dimensions, int copies = 1, const OptionValues& options = {},
                    bool masked = false)
      : learner(Must(Create(Seat(dimensions, 3, masked), options, copies))),
        walkers(copies, std::vector<float>(dimensions)) {
    if (masked) mask = {1, 0, 1};
  }

  void Walk(int steps) {
    for (int step = 0; step < steps; ++step) {
      for (int copy = 0; copy < walkers.size(); ++copy) Move(copy);
      learner->Plan();
    }
  }

  void Move(int copy) {
    std::vector<float>& before = walkers[copy];
    float action = 0;
    if (!teaching) learner->Act(copy, {before, mask}, random, {&action, 1});
    if (teaching) action = random.Below(3);
    stays += action == 1;
    std::vector<float> after = Sense(std::max(0.0f, before[0] + action - 1));
    const bool arrived = after[0] == 9;
    learner->Observe(copy, {.before = {before, mask},
                            .action = {&action, 1},
                            .reward = -1,
                            .after = {after, mask},
                            .terminated = arrived});
    before = arrived ? Sense(random.Below(9)) : after;
  }

  std::vector<float> Sense(float cell) {
    std::vector<float> observation(walkers[0].size());
    for (float& value : observation) value = random.Normal();
    observation[0] = cell;
    return observation;
  }

  int CellsWhereItGoesRight() {
    int count = 0;
    for (int cell = 0; cell < 9; ++cell) {
      float action = 0;
      learner->Freeze()->Act({Sense(cell), mask}, random, {&action, 1});
      count += action == 2;
    }
    return count;
  }

  State Save() const {
    State state;
    const StateArchive archive = StateArchive::Saving(state);
    learner->Archive(archive);
    Must(archive.status());
    return state;
  }

  absl::Status Load(const State& state) const {
    const StateArchive archive = StateArchive::Loading(state);
    learner->Archive(archive);
    return archive.status();
  }

  std::unique_ptr<Learner> learner;
  std::vector<std::vector<float>> walkers;
  std::vector<uint8_t> mask;
  Random random{11};
  bool teaching = false;
  int stays = 0;
};

bool IsRefitting(const State& state) {
  return state.at("refit/pieces").bytes != std::string(sizeof(int64_t), '\0');
}

TEST(FuzzyQMap, LearnsTheOptimalValues) {
  Corridor corridor(1, 1, {{"gamma", "0.9"}, {"explore_steps", "1000"}});
  corridor.Walk(4000);
  for (float cell = 0; cell < 9; ++cell) {
    std::array<float, 3> values;
    corridor.learner->Freeze()->Values({&cell, 1}, values);
    EXPECT_NEAR(values[2], -(1 - std::pow(0.9, 9 - cell)) / 0.1, 0.3) << "in cell " << cell;
  }
  EXPECT_EQ(corridor.CellsWhereItGoesRight(), 9);
}

TEST(FuzzyQMap, SeesThroughFifteenUselessInputs) {
  Corridor corridor(16);
  corridor.Walk(3000);
  EXPECT_EQ(corridor.CellsWhereItGoesRight(), 9);
}

TEST(FuzzyQMap, LearnsFromInterleavedCopiesWithASmallStore) {
  Corridor corridor(2, 50, {{"store", "1000"}});
  corridor.Walk(200);
  EXPECT_EQ(corridor.CellsWhereItGoesRight(), 9);
}

TEST(FuzzyQMap, LearnsFromRecordedRandomPlayAlone) {
  Corridor corridor(1);
  corridor.teaching = true;
  corridor.Walk(3000);
  EXPECT_EQ(corridor.CellsWhereItGoesRight(), 9);
}

TEST(FuzzyQMap, NeverChoosesAMaskedAction) {
  Corridor corridor(1, 1, {}, true);
  corridor.Walk(2000);
  EXPECT_EQ(corridor.stays, 0);
  EXPECT_EQ(corridor.CellsWhereItGoesRight(), 9);
}

// A cart with heavy drag, which random pushes take nowhere. Pushing costs, and only the far end
// pays.
TEST(FuzzyQMap, PaysForEffortToFindADistantPrize) {
  for (int seed = 0; seed < 4; ++seed) {
    const auto learner = Must(Create(Seat(1, 3), {}));
    Random random(seed);
    const auto play = [&](const Policy* policy) {
      float place = 0, action = 0;
      for (int step = 1; step <= 300; ++step) {
        const float before = place;
        if (policy != nullptr) policy->Act({{&before, 1}}, random, {&action, 1});
        if (policy == nullptr) learner->Act(0, {{&before, 1}}, random, {&action, 1});
        place = std::max(0.0f, 0.99f * place + action - 1);
        const bool arrived = place > 50;
        if (policy == nullptr) {
          learner->Observe(0, {.before = {{&before, 1}},
                               .action = {&action, 1},
                               .reward = arrived ? 100 : -0.1f * (action != 1),
                               .after = {{&place, 1}},
                               .terminated = arrived,
                               .truncated = step == 300});
          learner->Plan();
        }
        if (arrived) return true;
      }
      return false;
    };
    for (int episode = 0; episode < 15; ++episode) play(nullptr);
    EXPECT_TRUE(play(learner->Freeze().get())) << "seed " << seed;
  }
}

TEST(FuzzyQMap, AFrozenPolicyStaysAsItWas) {
  Corridor corridor(2);
  corridor.Walk(300);
  const std::shared_ptr<const Policy> frozen = corridor.learner->Freeze();
  const std::array<float, 2> observation{3, 0};
  std::array<float, 3> before, after;
  frozen->Values(observation, before);
  corridor.Walk(300);
  frozen->Values(observation, after);
  EXPECT_EQ(before, after);
}

// The store is small enough to be thinned, and the map large enough for refits to span steps.
TEST(FuzzyQMap, ResumesExactlyEvenInTheMiddleOfARefit) {
  const OptionValues options{{"store", "4000"}};
  Corridor original(6, 2, options);
  std::vector<Corridor> resumed;
  int refitting = 0, idle = 0;
  for (int step = 0; step < 3200; ++step) {
    if (step == 0 || step == 10 || step > 2600) {
      const State state = original.Save();
      const int count = IsRefitting(state) ? refitting++ : idle++;
      if (IsRefitting(state) ? count % 4 == 0 : count < 3 || step == 3100) {
        Corridor& copy = resumed.emplace_back(6, 2, options);
        Must(copy.Load(state));
        ASSERT_EQ(Digest(copy.Save()), Digest(state));
        copy.walkers = original.walkers;
        copy.random = original.random;
      }
    }
    original.Walk(1);
    for (Corridor& copy : resumed) copy.Walk(1);
  }
  EXPECT_GT(refitting, 1);
  for (const Corridor& copy : resumed) EXPECT_EQ(Digest(copy.Save()), Digest(original.Save()));
}

// The second checkpoint comes after 5,000 steps, when refits begin to build on those before them.
TEST(FuzzyQMap, ResumesExactlyLongBeforeTheNextRefit) {
  Corridor original(1), resumed(1);
  for (const int steps : {3000, 2400}) {
    original.Walk(steps);
    for (const State start = original.Save();
         original.Save().at("batch_ends") == start.at("batch_ends");) {
      original.Walk(20);
    }
    original.Walk(20);
    Must(resumed.Load(original.Save()));
    resumed.walkers = original.walkers;
    resumed.random = original.random;
    original.Walk(700);
    resumed.Walk(700);
    EXPECT_EQ(Digest(resumed.Save()), Digest(original.Save()));
  }
}

TEST(FuzzyQMap, DamagedStateIsRefusedOrHarmless) {
  Corridor original(2);
  original.Walk(120);
  const State good = original.Save();
  Random random(9);
  int refused = 0;
  for (const auto& [name, array] : good) {
    for (int trial = 0; trial < 4 && !array.bytes.empty(); ++trial) {
      State damaged = good;
      std::string& bytes = damaged[name].bytes;
      if (trial == 0) bytes.resize(bytes.size() / 8 * 4);
      if (trial > 0) bytes[random.Below(bytes.size())] = static_cast<char>(random.Next());
      Corridor loaded(2);
      if (const absl::Status status = loaded.Load(damaged); status.ok()) {
        loaded.Walk(60);
      } else {
        EXPECT_EQ(status.code(), absl::StatusCode::kDataLoss) << status;
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 20);
}

// As map_model.h defines it.
std::vector<double> ValuesOf(const MapModel& model, std::span<const float> x, int actions) {
  const size_t size = x.size();
  std::vector<double> z(size), values(actions);
  for (size_t i = 0; i < size * size; ++i) {
    const size_t k = i % size;
    z[i / size] +=
        model.metric[i] * (std::clamp(x[k], model.low[k], model.high[k]) - model.offset[k]);
  }
  for (const MapModel::Layer& layer : model.layers) {
    std::vector<double> weights(layer.sharpness.size());
    for (size_t i = 0; i < layer.centres.size(); ++i) {
      weights[i / size] += layer.sharpness[i / size] * std::pow(z[i % size] - layer.centres[i], 2);
    }
    const double least = std::ranges::min(weights);
    for (double& weight : weights) weight = std::pow(std::max(0.0, 1 - (weight - least) / 16), 16);
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (size_t i = 0; i < layer.values.size(); ++i) {
      double value = layer.values[i];
      for (size_t k = 0; k < size && !layer.slopes.empty(); ++k) {
        value += layer.slopes[i * size + k] * (z[k] - layer.centres[i / actions * size + k]);
      }
      values[i % actions] += weights[i / actions] / total * value;
    }
  }
  return values;
}

TEST(FuzzyQMap, ItsModelRanksActionsAsItsValuesDo) {
  Corridor corridor(3);
  corridor.Walk(1500);
  const std::shared_ptr<const Policy> policy = corridor.learner->Freeze();
  const MapModel model = *policy->Model();
  for (float cell = -5; cell < 15; cell += 0.37f) {
    const std::vector<float> observation = corridor.Sense(cell);
    std::array<float, 3> values;
    policy->Values(observation, values);
    const std::vector<double> modelled = ValuesOf(model, observation, 3);
    for (const int action : {1, 2}) {
      EXPECT_NEAR(modelled[action] - modelled[0], values[action] - values[0], 2e-3);
    }
  }
  double usage = 0;
  for (const Unit& unit : policy->Units()) usage += unit.usage;
  EXPECT_NEAR(usage, 1, 1e-4);
}

TEST(FuzzyQMap, RefusesProblemsThatAreTooLarge) {
  EXPECT_THAT(ErrorOf(Create(Seat(84 * 84, 2), {})),
              HasSubstr("7056 dimensions; fuzzy-qmap takes 1 to 32"));
  EXPECT_THAT(ErrorOf(Create(Seat(2, 500), {})),
              HasSubstr("500 choices; fuzzy-qmap takes at most 128"));
}

}  // namespace
}  // namespace quarry::fuzzy_qmap
