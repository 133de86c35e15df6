// docs/rules.md describes the fields.
#include <cmath>

#include "analysis/export_writers.h"
#include "nlohmann/json.hpp"

namespace quarry {
namespace {

using ExportJson = nlohmann::ordered_json;

// Written as a double, 0.1F would show digits that it does not have.
ExportJson JsonNumber(float value) {
  return std::isfinite(value) ? ExportJson::parse(ShortestDigits(value)) : ExportJson();
}

// Nested lists, of which `inner` gives the sizes of all but the outermost.
ExportJson JsonArray(std::span<const float> values, std::span<const size_t> inner = {}) {
  size_t stride = 1;
  for (const size_t size : inner) stride *= size;
  ExportJson array = ExportJson::array();
  for (size_t at = 0; at < values.size(); at += stride) {
    array.push_back(inner.empty() ? JsonNumber(values[at])
                                  : JsonArray(values.subspan(at, stride), inner.subspan(1)));
  }
  return array;
}

ExportJson MapJson(const MapModel& model, size_t actions) {
  constexpr const char* kMemberships[] = {"inverse_distance", "compact", "nearest"};
  const size_t inputs = model.offset.size();
  const size_t width = model.metric.size() / inputs;
  ExportJson layers = ExportJson::array();
  for (const MapModel::Layer& layer : model.layers) {
    layers.push_back({{"membership", kMemberships[static_cast<int>(layer.membership)]},
                      {"centres", JsonArray(layer.centres, std::array{width})},
                      {"sharpness", JsonArray(layer.sharpness)},
                      {"values", JsonArray(layer.values, std::array{actions})},
                      {"slopes", JsonArray(layer.slopes, std::array{actions, width})}});
  }
  return {{"low", JsonArray(model.low)},
          {"high", JsonArray(model.high)},
          {"offset", JsonArray(model.offset)},
          {"metric", JsonArray(model.metric, std::array{inputs})},
          {"layers", layers}};
}

ExportJson ConditionJson(const fuzzy::Goal& goal, const fuzzy::Expression& expression) {
  ExportJson json;
  if (expression.kind == fuzzy::Expression::Kind::kClause) {
    const fuzzy::Clause& clause = goal.clauses()[expression.clause];
    const fuzzy::Variable& variable = goal.variables()[clause.variable];
    json = {{"observation", variable.index},
            {"term", clause.term.name},
            {"shape", fuzzy::Term::kShapeNames[static_cast<int>(clause.term.shape)]},
            {"parameters", clause.term.parameters},
            {"hedges", ExportJson::array()}};
    if (variable.bounds) json["clamp"] = {variable.bounds->low, variable.bounds->high};
    for (const fuzzy::Hedge hedge : clause.hedges) {
      json["hedges"].push_back(fuzzy::kHedgeNames[static_cast<int>(hedge)]);
    }
  }
  constexpr const char* kOperators[] = {"", "not", "and", "or"};
  for (const fuzzy::Expression& operand : expression.operands) {
    json[kOperators[static_cast<int>(expression.kind)]].push_back(ConditionJson(goal, operand));
  }
  if (expression.weight != 1) json["weight"] = expression.weight;
  return json;
}

}  // namespace

absl::StatusOr<std::string> WriteJson(const Exportable& policy) {
  ExportJson json = {{"format", "quarry-policy"},
                     {"version", 1},
                     {"name", policy.name},
                     {"origin", policy.origin},
                     {"masked", policy.seat.masked}};
  for (const Dimension& dimension : policy.seat.observation) {
    json["observation"].push_back({{"name", dimension.name},
                                   {"unit", dimension.unit},
                                   {"low", JsonNumber(dimension.low)},
                                   {"high", JsonNumber(dimension.high)}});
  }
  for (int action = 0; action < policy.menu.size(); ++action) {
    json["actions"].push_back(
        {{"label", policy.menu.Label(action)}, {"value", JsonArray(policy.menu[action])}});
  }
  json["familiar"] = {{"low", JsonArray(policy.familiar_low)},
                      {"high", JsonArray(policy.familiar_high)},
                      {"reach", JsonNumber(policy.familiar_reach.value_or(kUnbounded))}};
  if (policy.model) {
    json["map"] = MapJson(*policy.model, policy.menu.size());
  } else {
    json["text"] = policy.list_text;
    for (const fuzzy::RuleList::Rule& rule : policy.list->rules()) {
      json["rules"].push_back({{"words", policy.list->Words(rule)},
                               {"if", ConditionJson(rule.condition, rule.condition.expression())},
                               {"then", rule.action}});
    }
  }
  return json.dump(-1, ' ', false, ExportJson::error_handler_t::replace) + "\n";
}

}  // namespace quarry
