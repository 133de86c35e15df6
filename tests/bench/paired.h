// Machines are noisy, so every speed claim is a ratio of rates measured in interleaved pairs.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace quarry::bench {

// Calls `work`, which returns how many units it did, for about this long. Gives units a second.
inline double Rate(const std::function<double()>& work, double seconds = 0.05) {
  const auto start = std::chrono::steady_clock::now();
  double units = 0;
  std::chrono::duration<double> elapsed{};
  do {
    units += work();
    elapsed = std::chrono::steady_clock::now() - start;
  } while (elapsed.count() < seconds);
  return units / elapsed.count();
}

inline double Quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  return values[static_cast<size_t>(fraction * static_cast<double>(values.size() - 1))];
}

// Prints the median ratio of our rate to theirs, its quartiles, and both median rates. A target
// of 0 means that the row is only reported.
inline void Compare(const std::string& label, const std::function<double()>& our_rate,
                    const std::function<double()>& their_rate, double target, int pairs = 9) {
  std::vector<double> ours, theirs, ratios;
  for (int pair = 0; pair < pairs; ++pair) {
    if (pair % 2 == 0) ours.push_back(our_rate());
    theirs.push_back(their_rate());
    if (pair % 2 == 1) ours.push_back(our_rate());
    ratios.push_back(ours.back() / theirs.back());
  }
  const double ratio = Quantile(ratios, 0.5);
  std::printf("%-64s %8.2fx [%.2f, %.2f]  %.3g/s against %.3g/s", label.c_str(), ratio,
              Quantile(ratios, 0.25), Quantile(ratios, 0.75), Quantile(ours, 0.5),
              Quantile(theirs, 0.5));
  if (target > 0) std::printf("  target %gx %s", target, ratio >= target ? "met" : "MISSED");
  std::printf("\n");
  std::fflush(stdout);
}

}  // namespace quarry::bench
