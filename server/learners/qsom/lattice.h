// The geometry and the schedule of a Kohonen map, apart from what its neurons hold.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/options.h"

namespace quarry {

// A square of neurons that does not wrap round. A hexagonal one is sheared into a rhombus, so that
// each neuron has six nearest neighbours.
class Lattice {
 public:
  // Neighbours that would get less than this share of a correction get none.
  static constexpr float kLeastWeight = 0.06F;

  // size and arrangement.
  static std::vector<OptionSpec> Declare();

  Lattice(int side, const Options& options)
      : side_(side), hexagonal_(options.Text("arrangement") == "hexagonal") {}

  int side() const { return side_; }
  int size() const { return side_ * side_; }
  std::vector<int> Position(int unit) const { return {unit % side_, unit / side_}; }

  // Close to a Gaussian of the lattice distance, with deviation `width`.
  float Weight(int across, int down, float width) const {
    const int squared = across * across + down * down + (hexagonal_ ? across * down : 0);
    float weight = std::max(0.0F, 1 - static_cast<float>(squared) / (16 * width * width));
    weight *= weight;
    weight *= weight;
    return weight * weight;
  }

  // How many rows or columns away a neighbour can be.
  static int Reach(float width) { return static_cast<int>(2.6F * width); }

  // Calls visit(unit, weight) for the winner and each neighbour.
  template <typename Visit>
  void ForNeighbourhood(int winner, float width, const Visit& visit) const {
    const int reach = Reach(width);
    if (reach == 0) return visit(winner, 1.0F);
    const int column = winner % side_;
    const int row = winner / side_;
    for (int y = std::max(0, row - reach); y <= std::min(side_ - 1, row + reach); ++y) {
      for (int x = std::max(0, column - reach); x <= std::min(side_ - 1, column + reach); ++x) {
        const float weight = Weight(x - column, y - row, width);
        if (weight >= kLeastWeight) visit(y * side_ + x, weight);
      }
    }
  }

 private:
  int side_;
  bool hexagonal_;
};

// How hard an input pulls on its winner, and how far along the lattice the pull is felt.
struct Pull {
  float rate;
  float width;
};

// Both fall geometrically while the map orders itself, and then stay.
struct PullSchedule {
  // eta, eta_final, sigma, sigma_final and ordering_steps.
  static std::vector<OptionSpec> Declare(const PullSchedule& defaults);
  static PullSchedule From(const Options& options);

  Pull At(int64_t step) const;

  Pull first;
  Pull last;
  int64_t steps;
};

}  // namespace quarry
