#include <sys/resource.h>
#include <iostream>

#include <algorithm>
#include <ctime>
#include <functional>

#include "absl/strings/str_format.h"
#include "core/environment.h"
#include "envs/catalog/catalog.h"
#include "fuzzy/goal_stage.h"
#include "support/status.h"

namespace quarry {
namespace {

// The least processor time of several tries, which other work on the machine disturbs least.
double LeastSeconds(int tries, const std::function<void()>& work) {
  double least = 1e9;
  for (int i = 0; i < tries; ++i) {
    const std::clock_t start = std::clock();
    work();
    least = std::min(least, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return least;
}

// The whole stage, in mode hold: reading the values, the degree and the reward.
void TimeGoal(const std::string& text, int clauses) {
  constexpr int kCopies = 4096;
  constexpr int kRepeats = 200;
  const EnvironmentDescriptor* cart_pole = Must(Environments::Find("CartPole-v1"));
  const EnvironmentSpec spec =
      Must(cart_pole->create(Must(Options::Parse(cart_pole->options, {})), 1))->spec();
  StepRecord step(spec, kCopies);
  Random random(0);
  for (float& value : step.after.seats[0].observation.all()) value = random.Uniform(-0.3, 0.3);
  step.live.Fill(1);
  step.seats[0].verdict.Fill(Verdict::kFailure);
  for (uint8_t& terminated : step.terminated.all()) terminated = random.Chance(0.01);
  const auto stage = Must(MakeGoalStage({.text = text, .spec = &spec, .copies = kCopies}));
  const double seconds = LeastSeconds(15, [&] {
    for (int i = 0; i < kRepeats; ++i) Must(stage->Apply(0, step));
  });
  const double nanoseconds = seconds * 1e9 / kRepeats / kCopies / clauses;
  absl::PrintF("%5.2f ns a clause a step, target 3 %s: %s\n", nanoseconds,
               nanoseconds <= 3 ? "met" : "MISSED", text);
}

void TimeCatalog(int rows) {
  Random random(0);
  std::string file = "Cars\r\n\r\nmodel;price;mileage;power;age\r\n";
  for (int row = 0; row < rows; ++row) {
    absl::StrAppendFormat(&file, "car %d;%d,%02d;%d;%d;%d\r\n", row, random.Below(50'000),
                          random.Below(100), random.Below(300'000), 60 + random.Below(300),
                          random.Below(16));
  }
  const double seconds = LeastSeconds(2, [&] { Must(catalog::Catalog::FromCsv(file, "")); });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  absl::PrintF("A catalogue of %7d rows (%5.1f MB): %6.0f ms, %.2f us a row; peak memory %4d MB\n",
               rows, file.size() / 1e6, seconds * 1e3, seconds * 1e6 / rows,
               usage.ru_maxrss / 1000);
}

}  // namespace
}  // namespace quarry

int main() try {
  quarry::TimeGoal("position is very high", 1);
  quarry::TimeGoal("position is near 1", 1);
  quarry::TimeGoal("angle is near zero and position is near 1", 2);
  quarry::TimeGoal(
      "angle is near 0 and (position is somewhat low or velocity is not very high) "
      "with 0.5 and angular_velocity is extremely medium",
      4);
  for (const int rows : {25'000, 100'000, 400'000}) quarry::TimeCatalog(rows);
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
