#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "plant.h"

namespace quarry::bench {
namespace {

// A heater with lag must hold a set-point. Its sensors are noisy and in odd units.
const Plant kHeater{
    .name = "Heater",
    .sensors = 3,
    .actions = 3,
    .step_limit = 200,
    .start = [](Random& random) -> Variables {
      return {random.Uniform(30, 70), random.Uniform(0, 60), random.Uniform(40, 60)};
    },
    .step = [](Variables& s, int action, double, Random& random) -> Outcome {
      double &temperature = s[0], &heat = s[1], &wanted = s[2];
      heat += 0.2 * (30 * action - heat);
      temperature += 0.05 * (20 + heat - temperature) + 0.15 * random.Normal();
      return {-std::abs(temperature - wanted)};
    },
    .sense = [](const Variables& s, Random& random) -> Readings {
      return {s[0] + 273.15 + 0.3 * random.Normal(), 50 * (s[1] + 0.6 * random.Normal()), s[2]};
    },
};
const bool kHeaterAdded = AddPlant(kHeater);

// The same with a mask: ten degrees from the set-point, it may not make matters worse.
const bool kGuardedHeater = [] {
  Plant guarded = kHeater;
  guarded.name = "GuardedHeater";
  guarded.allows = [](const Variables& s, int action) { return (s[0] - s[2]) * (action - 1) < 10; };
  return AddPlant(guarded);
}();

// Eight sensors and four actions, for measuring cost: a craft with two lagging rotors must hover.
const bool kDrone = AddPlant({
    .name = "Drone",
    .sensors = 8,
    .actions = 4,
    .step_limit = 300,
    .start = [](Random& random) -> Variables {
      return {random.Uniform(-1, 1), random.Uniform(-1, 1), 0, 0, 0, 0, 0.5, 0.5};
    },
    .step = [](Variables& s, int action, double, Random&) -> Outcome {
      auto& [x, y, tilt, x_speed, y_speed, spin, left, right] = s;
      left += 0.3 * ((action & 1) - left);
      right += 0.3 * ((action >> 1) - right);
      x_speed -= 0.1 * (left + right) * std::sin(tilt);
      y_speed += 0.1 * ((left + right) * std::cos(tilt) - 1);
      spin += 0.1 * (right - left - spin);
      for (int i = 0; i < 3; ++i) s[i] += 0.05 * s[3 + i];
      return {3 - std::hypot(x, y), std::hypot(x, y) > 3};
    },
    .sense = [](const Variables& s, Random&) -> Readings {
      return {s.begin(), s.end()};
    },
});

// A positioner that obeys one step late. It senses position, speed, motor current, the set-point
// and a useless temperature, each with noise of 2% of its range. One step in 300 has a reading that
// is off by 5 to 50 ranges.
const bool kRig = AddPlant({
    .name = "Rig",
    .sensors = 5,
    .actions = 3,
    .step_limit = 200,
    .start = [](Random& random) -> Variables {
      return {random.Uniform(-1, 1), 0, 0, random.Uniform(-0.7, 0.7), random.Uniform(30, 50)};
    },
    .step = [](Variables& s, int action, double gain, Random& random) -> Outcome {
      double &position = s[0], &speed = s[1], &current = s[2], &wanted = s[3], &pending = s[5];
      current += 0.5 * (std::exchange(pending, action - 1) - current);
      speed += 0.1 * (1.5 * gain * current - 0.6 * speed - position);
      position += 0.1 * speed;
      s[4] += 0.1 * random.Normal();
      return {-std::abs(position - wanted)};
    },
    .sense = [](const Variables& s, Random& random) -> Readings {
      constexpr std::array kRanges{3.0, 4.0, 2.0, 1.4, 20.0};
      Readings x;
      for (int i = 0; i < 5; ++i) x.push_back(s[i] + 0.02 * kRanges[i] * random.Normal());
      if (random.Chance(1.0 / 300)) {
        const int i = random.Below(5);
        const double sign = random.Chance(0.5) ? 1 : -1;
        x[i] += sign * kRanges[i] * random.Uniform(5, 50);
      }
      return x;
    },
    .control =
        [](Observation x, Gains k) {
          return ThreeWay(k[0] * (x[3] - x[0]) - k[1] * x[1] - k[2] * x[2] + k[3] * x[3]);
        },
    .gains = {8.45, 5.16, 1.515, 2.484},
    .gains_when_doubled = {7.423, 3.804, 2.274, 1.551},
});

// One sensor. A valve with five openings must hold a leaking tank at 1.2 m, and water costs.
const bool kTank = AddPlant({
    .name = "Tank",
    .sensors = 1,
    .actions = 5,
    .step_limit = 100,
    .start = [](Random& random) -> Variables { return {random.Uniform(0, 2.5)}; },
    .step = [](Variables& s, int action, double, Random& random) -> Outcome {
      s[0] = std::max(0.0, s[0] + 0.03 * action - 0.06 * std::sqrt(s[0]) + 0.01 * random.Normal());
      return {-std::abs(s[0] - 1.2) - 0.005 * action};
    },
    .sense = [](const Variables& s, Random& random) -> Readings {
      return {1000 * s[0] + 5 * random.Normal()};
    },
    .control =
        [](Observation x, Gains k) {
          return static_cast<int>(std::clamp(k[0] + k[1] * (1.2 - x[0] / 1000), 0.0, 4.0));
        },
    .gains = {2.72, 30.33},
});

// A ball must be brought to the middle of a beam, by torque. It can roll off.
const bool kBallAndBeam = AddPlant({
    .name = "BallAndBeam",
    .sensors = 4,
    .actions = 3,
    .step_limit = 200,
    .start = [](Random& random) -> Variables {
      return {random.Uniform(-0.6, 0.6), random.Uniform(-0.2, 0.2)};
    },
    .step = [](Variables& s, int action, double, Random&) -> Outcome {
      double &position = s[0], &speed = s[1], &tilt = s[2], &turn = s[3];
      turn += 0.05 * (1.5 * (action - 1) - 2 * turn);
      tilt += 0.05 * turn;
      speed += 0.05 * (position * turn * turn - 7 * std::sin(tilt));
      position += 0.05 * speed;
      return {1 - std::abs(position), std::abs(position) > 1};
    },
    .sense = [](const Variables& s, Random&) -> Readings {
      return {s[0], s[1], s[2], s[3]};
    },
    .control =
        [](Observation x, Gains k) {
          return ThreeWay(k[0] * x[0] + k[1] * x[1] - k[2] * x[2] - k[3] * x[3]);
        },
    .gains = {27.69, 25.87, 61.55, 13},
});

// A crane must bring its load to rest over the origin. Of its sixteen sensors, four give the state,
// four repeat it less well, two never change, three drift and three are pure noise.
const bool kCrane = AddPlant({
    .name = "Crane",
    .sensors = 16,
    .actions = 3,
    .step_limit = 150,
    .start = [](Random& random) -> Variables {
      return {
          random.Uniform(-2, 2), 0, random.Uniform(-0.3, 0.3), 0, random.Normal(), random.Normal(),
          random.Normal()};
    },
    .step = [](Variables& s, int action, double, Random& random) -> Outcome {
      double &position = s[0], &speed = s[1], &swing = s[2], &turn = s[3];
      const double push = 1.5 * (action - 1) - speed;
      speed += 0.1 * push;
      position += 0.1 * speed;
      turn -= 0.1 * (9.8 * std::sin(swing) + push * std::cos(swing)) / 2;
      swing += 0.1 * turn;
      for (int i = 4; i < 7; ++i) s[i] = 0.98 * s[i] + 0.2 * random.Normal();
      return {-std::abs(position) - 2 * std::abs(swing)};
    },
    .sense = [](const Variables& s, Random& random) -> Readings {
      const auto noise = [&random](double size) { return size * random.Normal(); };
      return {s[0],
              s[1],
              s[2],
              s[3],
              1000 * s[0] + noise(50),
              s[0] + 2 * std::sin(s[2]) + noise(0.05),
              57.3 * s[2] + noise(2),
              s[1] + noise(0.1),
              24,
              0,
              s[4],
              20 + s[5],
              1e-3 * s[6],
              noise(1),
              noise(100),
              random.Uniform()};
    },
    .control =
        [](Observation x, Gains k) {
          return ThreeWay(-k[0] * x[0] - k[1] * x[1] + k[2] * x[2] + k[3] * x[3]);
        },
    .gains = {16.83, 18.38, 78.1, 0.4279},
});

// A battery of eight units sells, waits or buys each hour of a week, at a noisy price with a daily
// cycle. A mask forbids selling when it is empty and buying when it is full.
const bool kBattery = AddPlant({
    .name = "Battery",
    .sensors = 3,
    .actions = 3,
    .step_limit = 168,
    .start = [](Random& random) -> Variables {
      return {4, 50, 1.0 * random.Below(24)};
    },
    .step = [](Variables& s, int action, double, Random& random) -> Outcome {
      double &charge = s[0], &price = s[1], &hour = s[2], &surprise = s[3];
      const double bought = std::clamp(action - 1.0, -charge, 8 - charge);
      const double income = -bought * price - 2 * std::abs(bought);
      charge += bought;
      hour = std::fmod(hour + 1, 24);
      surprise = 0.7 * surprise + 5 * random.Normal();
      price = 50 + 20 * std::sin((hour - 12) * std::numbers::pi / 12) + surprise;
      return {income};
    },
    .sense = [](const Variables& s, Random&) -> Readings {
      return {s[0], s[1], s[2]};
    },
    .allows = [](const Variables& s,
                 int action) { return s[0] + action - 1 >= 0 && s[0] + action - 1 <= 8; },
    .control =
        [](Observation x, Gains k) {
          const double ahead = std::cos((x[2] - 12) * std::numbers::pi / 12);
          return ThreeWay(k[0] * (50 - x[1]) + k[1] * (4 - x[0]) + k[2] * ahead);
        },
    .gains = {0.4706, 0.2631, 4.68},
});

// A craft with four thrusters must come to rest at the origin, in a current that it can sense.
const bool kDocking = AddPlant({
    .name = "Docking",
    .sensors = 6,
    .actions = 5,
    .step_limit = 200,
    .start = [](Random& random) -> Variables {
      const auto within = [&random](double limit) { return random.Uniform(-limit, limit); };
      return {within(2), within(2), within(0.3), within(0.3), within(0.2), within(0.2)};
    },
    .step = [](Variables& s, int action, double, Random&) -> Outcome {
      for (int axis = 0; axis < 2; ++axis) {
        const int thrust = (action == 2 + 2 * axis) - (action == 1 + 2 * axis);
        s[2 + axis] += 0.1 * (thrust + s[4 + axis] - 0.1 * s[2 + axis]);
        s[axis] += 0.1 * s[2 + axis];
      }
      const double distance = std::hypot(s[0], s[1]);
      if (distance > 4) return {-100, true};
      if (distance < 0.2 && std::hypot(s[2], s[3]) < 0.3) return {20, true};
      return {-0.1 - 0.2 * distance - 0.02 * (action != 0)};
    },
    .sense = [](const Variables& s, Random&) -> Readings {
      return {s.begin(), s.begin() + 6};
    },
    .control =
        [](Observation x, Gains k) {
          const auto wanted = [&](int i) {
            return -k[0] * x[i] - k[1] * x[2 + i] - k[2] * x[4 + i];
          };
          const int axis = std::abs(wanted(1)) > std::abs(wanted(0));
          return std::abs(wanted(axis)) < 1 ? 0 : 1 + 2 * axis + (wanted(axis) > 0);
        },
    .gains = {17.68, 14.34, 5.246},
});

// A magnet must hold a steel ball 10 mm below it. It is unstable, and its sensors are in SI units.
const bool kLevitator = AddPlant({
    .name = "Levitator",
    .sensors = 3,
    .actions = 3,
    .step_limit = 300,
    .start = [](Random& random) -> Variables {
      return {random.Uniform(0.008, 0.012), 0, 1};
    },
    .step = [](Variables& s, int action, double, Random&) -> Outcome {
      double &gap = s[0], &speed = s[1], &current = s[2];
      current += 0.25 * (action - current);
      speed += 0.003 * 9.8 * (1 - std::pow(0.01 * current / gap, 2));
      gap += 0.003 * speed;
      return {1 - 200 * std::abs(gap - 0.01), std::abs(gap - 0.01) > 0.005};
    },
    .sense = [](const Variables& s, Random& random) -> Readings {
      return {s[0] + 2e-5 * random.Normal(), s[1] + 2e-3 * random.Normal(),
              s[2] + 0.01 * random.Normal()};
    },
    .control =
        [](Observation x, Gains k) {
          return ThreeWay(k[0] * (x[0] - 0.01) + k[1] * x[1] - k[2] * (x[2] - 1));
        },
    .gains = {13230, 129.5, 4.937},
});

}  // namespace
}  // namespace quarry::bench
