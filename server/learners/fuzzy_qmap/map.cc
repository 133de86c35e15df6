#include "learners/fuzzy_qmap/map.h"

#include <array>

#include "learners/choice.h"

namespace quarry::fuzzy_qmap {

Map::Map(ActionMenu menu, int dimensions)
    : actions(std::move(menu)), basis(dimensions), heads{Head(actions.size(), basis.width())} {}

void Map::Evaluate(const Head& head, int first, std::span<const float> observation,
                   std::span<float> out) const {
  alignas(64) std::array<float, kMaxWidth> features;
  basis.Features(observation, features.data());
  Dots(&head.weights[first * basis.width()], static_cast<int>(out.size()), features.data(), 1,
       basis.width(), out.data());
}

float Map::StateValue(std::span<const float> observation) const {
  float value;
  Evaluate(greedy(), 0, observation, {&value, 1});
  return value;
}

void Map::Act(const Situation& situation, Random&, std::span<float> action) const {
  std::array<float, kMaxActions> room;
  const std::span advantages(room.data(), actions.size());
  Advantages(greedy(), situation.observation, advantages);
  actions.Write(BestAction(advantages, situation.mask), action);
}

void Map::Values(std::span<const float> observation, std::span<float> values) const {
  std::array<float, 1 + kMaxActions> parts;
  Evaluate(greedy(), 0, observation, std::span(parts).first(1 + actions.size()));
  for (int a = 0; a < actions.size(); ++a) values[a] = baseline + parts[0] + parts[1 + a];
}

std::vector<Unit> Map::Units() const {
  std::vector<Unit> units;
  auto centre = basis.clusters().centres.begin();
  for (const float share : basis.clusters().shares) {
    units.push_back({.centre = {centre, centre + basis.dimensions()}, .usage = share});
    centre += basis.dimensions();
  }
  return units;
}

std::optional<MapModel> Map::Model() const {
  return basis.Model(std::span(greedy().weights).subspan(basis.width()));
}

void Map::Archive(StateArchive archive) {
  basis.Archive(archive.Part("basis"));
  archive.Value("baseline", baseline);
  archive.Value("spread", spread);
  bool explores = heads.size() > 1;
  archive.Value("explores", explores);
  if (archive.loading()) heads.assign(explores ? 2 : 1, Head(actions.size(), basis.width()));
  for (Head& head : heads) {
    StateArchive part = archive.Part(&head == &greedy() ? "greedy" : "exploring");
    part.Fixed("weights", head.weights);
    part.Value("mean_gap", head.mean_gap);
  }
}

}  // namespace quarry::fuzzy_qmap
