// Plants by which the defaults are judged. No default may be chosen by looking at them.
#include <algorithm>
#include <cmath>

#include "plant.h"

namespace quarry::bench {
namespace {

// A car with a lagging engine must follow another, whose driver speeds up and brakes at random, at
// 5 m plus one second. Pedal use costs, and so does a crash or losing sight of the leader.
const bool kConvoy = AddPlant({
    .name = "Convoy",
    .sensors = 4,
    .actions = 5,
    .step_limit = 200,
    .start = [](Random& random) -> Variables {
      const double speed = random.Uniform(10, 25);
      return {random.Uniform(15, 45), speed, 0, speed + random.Uniform(-3, 3)};
    },
    .step = [](Variables& s, int action, double, Random& random) -> Outcome {
      double &gap = s[0], &speed = s[1], &push = s[2], &leader = s[3], &leader_push = s[4];
      if (random.Chance(0.05)) leader_push = random.Uniform(-1.5, 1.5);
      leader = std::clamp(leader + 0.25 * leader_push, 5.0, 30.0);
      push += 0.4 * (1.5 * (action - 2) - push);
      speed = std::max(0.0, speed + 0.25 * (push - 0.001 * speed * speed));
      gap += 0.25 * (leader - speed);
      if (gap < 0 || gap > 80) return {-50, true};
      return {1 - std::min(1.0, std::abs(gap - 5 - speed) / 10) - 0.03 * std::abs(action - 2)};
    },
    .sense = [](const Variables& s, Random& random) -> Readings {
      return {s[0] + 0.3 * random.Normal(), 3.6 * s[1], s[2], s[3] - s[1] + 0.2 * random.Normal()};
    },
    .control =
        [](Observation x, Gains k) {
          const double push = k[0] * (x[0] - 5 - x[1] / 3.6) + k[1] * x[3] - k[2] * x[2];
          return static_cast<int>(std::clamp(2.5 + k[3] + push, 0.0, 4.0));
        },
    .gains = {1.153, 0.9212, 0.1923, 0.2904},
});

// A traffic light serves one of two queues, and loses two steps at each change. Cars arrive at
// random, and each one that waits costs. All four sensors are whole numbers.
const bool kJunction = AddPlant({
    .name = "Junction",
    .sensors = 4,
    .actions = 2,
    .step_limit = 200,
    .start = [](Random& random) -> Variables {
      return {1.0 * random.Below(10), 1.0 * random.Below(10), 1.0 * random.Below(2)};
    },
    .step = [](Variables& s, int change, double, Random& random) -> Outcome {
      double &green = s[2], &amber = s[3];
      if (change == 1 && amber == 0) green = 1 - green, amber = 2;
      double& served = s[static_cast<int>(green)];
      if (amber == 0) served = std::max(0.0, served - 1);
      amber = std::max(0.0, amber - 1);
      s[0] = std::min(20.0, s[0] + random.Chance(0.4));
      s[1] = std::min(20.0, s[1] + random.Chance(0.25));
      return {-s[0] - s[1]};
    },
    .sense = [](const Variables& s, Random&) -> Readings {
      return {s.begin(), s.begin() + 4};
    },
    .control = [](Observation x, Gains k) -> int {
      const int green = static_cast<int>(x[2]);
      return x[1 - green] > k[green] + k[2] * x[green];
    },
    .gains = {0.51, 0.3848, 16.08},
});

// A rover that waits, drives or steers must find a charger in a walled yard. Only arriving pays,
// and driving costs a little. It senses its place and the cosine and sine of its heading.
const bool kRover = AddPlant({
    .name = "Rover",
    .sensors = 4,
    .actions = 4,
    .step_limit = 150,
    .start = [](Random& random) -> Variables {
      return {random.Uniform(0, 4), random.Uniform(0, 10), random.Uniform(-3.14, 3.14)};
    },
    .step = [](Variables& s, int action, double, Random& random) -> Outcome {
      if (action == 0) return {0};
      s[2] += 0.4 * (action - 2) + 0.03 * random.Normal();
      s[0] = std::clamp(s[0] + 0.3 * std::cos(s[2]), 0.0, 10.0);
      s[1] = std::clamp(s[1] + 0.3 * std::sin(s[2]), 0.0, 10.0);
      if (std::hypot(s[0] - 8, s[1] - 7) < 0.8) return {10, true};
      return {-0.03};
    },
    .sense = [](const Variables& s, Random&) -> Readings {
      return {s[0], s[1], std::cos(s[2]), std::sin(s[2])};
    },
    .control =
        [](Observation x, Gains k) {
          const double east = 8 - x[0], north = 7 - x[1];
          return 1 + ThreeWay(k[0] *
                              std::atan2(x[2] * north - x[3] * east, x[2] * east + x[3] * north));
        },
    .gains = {5},
});

}  // namespace
}  // namespace quarry::bench
