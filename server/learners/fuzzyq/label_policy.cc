#include "learners/fuzzyq/label_policy.h"

#include <algorithm>
#include <cmath>

namespace quarry::fuzzyq {

LabelPolicy::LabelPolicy(ActionMenu menu, StateLabels labels, std::vector<Rule> rules)
    : GreedyPolicy(std::move(menu)), labels_(std::move(labels)), rules_(std::move(rules)) {
  std::ranges::sort(rules_, {}, &Rule::cell);
  const std::vector<LabelAxis>& axes = labels_.axes();
  for (const LabelAxis& axis : axes) {
    const float span = axis.Peak(axis.count() - 1) - axis.Peak(0);
    scales_.push_back(std::isnormal(span) ? std::ldexp(1.0F, -std::ilogb(span)) : 1);
  }
  for (const Rule& rule : rules_) {
    const std::vector<float> centre = labels_.Centre(rule.cell);
    for (size_t i = 0; i < axes.size(); ++i) centres_.push_back(centre[axes[i].index] * scales_[i]);
  }
}

const LabelPolicy::Rule& LabelPolicy::NearestRule(std::span<const float> observation) const {
  const uint64_t cell = labels_.CellOf(observation);
  const auto own = std::ranges::lower_bound(rules_, cell, {}, &Rule::cell);
  if (own != rules_.end() && own->cell == cell) return *own;
  const std::vector<LabelAxis>& axes = labels_.axes();
  size_t nearest = 0;
  double least = kUnbounded;
  for (size_t rule = 0; rule < rules_.size(); ++rule) {
    double distance = 0;
    for (size_t i = 0; i < axes.size() && distance < least; ++i) {
      const double gap =
          double{observation[axes[i].index]} * scales_[i] - centres_[rule * axes.size() + i];
      distance += gap * gap;
    }
    if (distance >= least) continue;
    least = distance;
    nearest = rule;
  }
  return rules_[nearest];
}

void LabelPolicy::Values(std::span<const float> observation, std::span<float> values) const {
  if (rules_.empty()) {
    std::ranges::fill(values, 0);
  } else {
    std::ranges::copy(NearestRule(observation).values, values.begin());
  }
}

std::vector<Unit> LabelPolicy::Units() const {
  std::vector<Unit> units;
  units.reserve(rules_.size());
  for (const Rule& rule : rules_) {
    units.push_back({labels_.Centre(rule.cell), rule.visits, labels_.Words(rule.cell)});
  }
  return units;
}

// Neighbouring terms cross halfway between their peaks, so the strongest labels are the nearest.
std::optional<MapModel> LabelPolicy::Model() const {
  if (rules_.empty() || scales_.empty()) return std::nullopt;
  const size_t dimensions = labels_.Centre(0).size();
  MapModel model{.offset = std::vector<float>(dimensions),
                 .metric = std::vector<float>(scales_.size() * dimensions)};
  for (size_t i = 0; i < scales_.size(); ++i) {
    model.metric[i * dimensions + labels_.axes()[i].index] = scales_[i];
  }
  MapModel::Layer& layer = model.layers.emplace_back();
  layer.centres = centres_;
  layer.sharpness.assign(rules_.size(), 1);
  for (const Rule& rule : rules_)
    layer.values.insert(layer.values.end(), rule.values.begin(), rule.values.end());
  return model;
}

}  // namespace quarry::fuzzyq
