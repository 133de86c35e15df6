// A map's action values as plain numbers, from which exports are written.
#pragma once

#include <cstdint>
#include <vector>

namespace quarry {

// With x the observation, clamped to [low, high] where those are given:
//
//   z = metric * (x - offset)
//   Q(x, a) = sum over layers, and over each layer's units i, of
//             m_i(z) * (values[i][a] + slopes[i][a] . (z - centres[i]))
//
// A layer's memberships m sum to 1. Matrices are row-major. Q may leave out a term that is the
// same for every action.
struct MapModel {
  // How a unit's weight, before normalising, follows from u_i = sharpness[i] * |z - centres[i]|^2.
  enum class Membership : uint8_t {
    kInverseDistance,  // 1 / (u_i + 1e-18)
    kCompact,          // max(0, 1 - (u_i - min u) / 16)^16
    kNearest,          // 1 for the first unit with the least u_i, else 0
  };

  struct Layer {
    Membership membership = Membership::kNearest;
    std::vector<float> centres;    // [unit][z dimension]
    std::vector<float> sharpness;  // [unit]
    std::vector<float> values;     // [unit][action]
    std::vector<float> slopes;     // [unit][action][z dimension], or empty
  };

  std::vector<float> low, high;  // [x dimension], or empty
  std::vector<float> offset;     // [x dimension]
  std::vector<float> metric;     // [z dimension][x dimension]
  std::vector<Layer> layers;
};

}  // namespace quarry
