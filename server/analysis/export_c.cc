// In the templates, $p stands for the policy's name and $P for the same in capitals. They
// clear arrays with loops, since an initialiser may become a call to memset.
#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "analysis/export_writers.h"

namespace quarry {
namespace {

constexpr char kHeaderTemplate[] = R"(/* $origin.
 * C99, with no heap and no state.
 *
 *   int status;
 *   int action = $p_act(observation,$mask_argument &status);
 *
 * Observation:
$observations *
 * Actions, whose values are $p_actions[action]:
$actions */
#ifndef $P_H
#define $P_H

$includes#include <stdint.h>

#define $P_OBSERVATIONS $observation_count
#define $P_ACTIONS $action_count

/* Statuses. */
#define $P_OK 0
#define $P_UNFAMILIAR 1 /* Far from anything seen in training: the action is a guess. */
#define $P_NOT_FINITE 2 /* A NaN or an infinity: the action is $P_FALLBACK. */

#define $P_FALLBACK $fallback

static const float $p_actions[$P_ACTIONS][$action_width] = {
$action_rows};
$familiar
$scoring
/* Returns the action's number. `status` may be null.$mask_remark */
static inline int $p_act(const float *observation,$mask_parameter int *status) {
  float scores[$score_count];
  int found = $P_OK, best = -1, i;
  for (i = 0; i < $P_OBSERVATIONS; ++i) {
    /* By its bits, since -ffast-math would drop a comparison with NaN. */
    union { float value; uint32_t bits; } x;
    x.value = observation[i];
    if ((x.bits & 0x7F800000UL) == 0x7F800000UL) {
      if (status) *status = $P_NOT_FINITE;
      return $P_FALLBACK;
    }
    if (x.value < $p_familiar_low[i] || x.value > $p_familiar_high[i]) found = $P_UNFAMILIAR;
  }
$choice  if (status) *status = found;
  return best < 0 ? $P_FALLBACK : best;
}

#endif
)";

constexpr char kMapTemplate[] = R"(#define $P_WIDTH $width

$tables
static inline float $p_distance(const float *z, const float *centre) {
  float sum = 0;
  int k;
  for (k = 0; k < $P_WIDTH; ++k) sum += (z[k] - centre[k]) * (z[k] - centre[k]);
  return sum;
}
$layers
/* Adds up each action's value. Returns the squared distance to the nearest centre. */
static inline float $p_score(const float *observation, float *scores) {
  float z[$P_WIDTH];
  int j, k;
  for (k = 0; k < $P_WIDTH; ++k) z[k] = 0;
  for (k = 0; k < $P_ACTIONS; ++k) scores[k] = 0;
  for (j = 0; j < $P_OBSERVATIONS; ++j) {
    float x = observation[j];
$clamp    for (k = 0; k < $P_WIDTH; ++k) {
      z[k] += $p_metric[k * $P_OBSERVATIONS + j] * (x - $p_offset[j]);
    }
  }
$calls}
)";

constexpr char kClampLines[] = R"(    if (x < $p_low[j]) x = $p_low[j];
    if (x > $p_high[j]) x = $p_high[j];
)";

// Distances are worked out twice, so that the stack holds nothing for each unit.
constexpr char kLayerTemplate[] = R"(
$tables
static inline float $layer(const float *z, float *scores) {
  float sums[$P_ACTIONS], total = 0, least = 0, gap = 0;
  long unit, nearest = 0;
  int a;
  for (a = 0; a < $P_ACTIONS; ++a) sums[a] = 0;
  for (unit = 0; unit < $units; ++unit) {
    const float distance = $p_distance(z, $layer_centres + unit * $P_WIDTH);
    const float u = $layer_sharpness[unit] * distance;
    if (unit == 0 || distance < gap) gap = distance;
    if (unit == 0 || u < least) {
      least = u;
      nearest = unit;
    }
  }
  for (unit = 0; unit < $units; ++unit) {
    const float *centre = $layer_centres + unit * $P_WIDTH;
    float weight = 1;
    if (unit != nearest) {
$weight    }
    total += weight;
    for (a = 0; a < $P_ACTIONS; ++a) {
      float value = $layer_values[unit * $P_ACTIONS + a];
$slopes      sums[a] += weight * value;
    }
    (void)centre;
  }
  for (a = 0; a < $P_ACTIONS; ++a) scores[a] += sums[a] / total;
  return gap;
}
)";

// By MapModel::Membership, and relative to the nearest unit's weight.
constexpr const char* kWeightLines[] = {
    R"(      weight = (least + 1e-18f) / ($layer_sharpness[unit] * $p_distance(z, centre) + 1e-18f);
)",
    R"(      weight = 1 - ($layer_sharpness[unit] * $p_distance(z, centre) - least) / 16;
      if (weight <= 0) continue;
      for (a = 0; a < 4; ++a) weight *= weight;
)",
    "      continue;\n"};

constexpr char kSlopeLines[] =
    R"(      const float *slope = $layer_slopes + (unit * $P_ACTIONS + a) * $P_WIDTH;
      int k;
      for (k = 0; k < $P_WIDTH; ++k) value += slope[k] * (z[k] - centre[k]);
)";

constexpr char kMapChoice[] = R"($score_call
  for (i = 0; i < $P_ACTIONS; ++i) {
    if ($allowed(best < 0 || scores[i] > scores[best])) best = i;
  }
)";

constexpr char kListTemplate[] =
    R"(static inline float $p_min(float a, float b) { return a < b ? a : b; }
static inline float $p_max(float a, float b) { return a > b ? a : b; }
static inline float $p_clamp(float x, float low, float high) { return $p_min($p_max(x, low), high); }
static inline float $p_ramp(float x, float from, float to) {
  return $p_clamp((x - from) / (to - from), 0, 1);
}
static inline float $p_trapezoid(float x, float a, float b, float c, float d) {
  if (x < b) return x <= a ? 0 : (x - a) / (b - a);
  if (x > c) return x >= d ? 0 : (d - x) / (d - c);
  return 1;
}
static inline float $p_not(float m) { return 1 - m; }
static inline float $p_very(float m) { return m * m; }
static inline float $p_extremely(float m) { return m <= 0.5f ? 2 * m * m : 1 - 2 * $p_very(1 - m); }

#define $P_RULES $rule_count
static const int $p_rule_actions[$P_RULES] = {$rule_actions};

/* How strongly each rule holds. */
static inline void $p_score(const float *x, float *scores) {
$rules}
)";

constexpr char kListChoice[] = R"(  $p_score(observation, scores);
  for (i = 0; i < $P_RULES; ++i) {
    if ($allowed(best < 0 || scores[i] > scores[best])) best = i;
  }
  if (best >= 0) best = $p_rule_actions[best];
)";

constexpr char kFirstAllowed[] = R"(  for (i = 0; i < $P_ACTIONS && best < 0; ++i) {
    if (allowed[i]) best = i;
  }
)";

std::string CFloat(double value) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  const std::string digits = ShortestDigits(std::clamp(value, -kLargest, kLargest));
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

std::string CFloats(std::span<const float> values) {
  return absl::StrJoin(values.begin(), values.end(), ", ",
                       [](std::string* out, float value) { out->append(CFloat(value)); });
}

std::string CTable(absl::string_view name, std::span<const float> values) {
  constexpr size_t kPerLine = 6;
  if (values.empty()) return "";
  std::string text = absl::StrCat("static const float ", name, "[", values.size(), "] = {\n");
  for (size_t at = 0; at < values.size(); at += kPerLine) {
    absl::StrAppend(&text, "  ",
                    CFloats(values.subspan(at, std::min(kPerLine, values.size() - at))), ",\n");
  }
  return text + "};\n";
}

std::string LayerInC(const MapModel::Layer& layer, const std::string& name) {
  const std::string tables = absl::StrCat(
      CTable("$layer_centres", layer.centres), CTable("$layer_sharpness", layer.sharpness),
      CTable("$layer_values", layer.values), CTable("$layer_slopes", layer.slopes));
  const std::string text = absl::StrReplaceAll(
      kLayerTemplate, {{"$tables", tables},
                       {"$units", absl::StrCat(layer.sharpness.size())},
                       {"$weight", kWeightLines[static_cast<int>(layer.membership)]},
                       {"$slopes", layer.slopes.empty() ? "" : kSlopeLines}});
  return absl::StrReplaceAll(text, {{"$layer", name}});
}

std::string MapInC(const MapModel& model) {
  std::string layers;
  std::string calls;
  for (size_t i = 0; i < model.layers.size(); ++i) {
    const std::string name = absl::StrCat("$p_layer", i);
    layers += LayerInC(model.layers[i], name);
    calls.insert(0, absl::StrCat(i == 0 ? "  return " : "  ", name, "(z, scores);\n"));
  }
  const std::string tables =
      absl::StrCat(CTable("$p_low", model.low), CTable("$p_high", model.high),
                   CTable("$p_offset", model.offset), CTable("$p_metric", model.metric));
  return absl::StrReplaceAll(kMapTemplate,
                             {{"$width", absl::StrCat(model.metric.size() / model.offset.size())},
                              {"$tables", tables},
                              {"$layers", layers},
                              {"$clamp", model.low.empty() ? "" : kClampLines},
                              {"$calls", calls}});
}

std::string ClauseInC(const fuzzy::Clause& clause, const fuzzy::Variable& variable) {
  std::string x = absl::StrCat("x[", variable.index, "]");
  if (variable.bounds) {
    x = absl::StrCat("$p_clamp(", x, ", ", CFloat(variable.bounds->low), ", ",
                     CFloat(variable.bounds->high), ")");
  }
  const std::vector<double>& p = clause.term.parameters;
  std::string text;
  if (clause.term.shape == fuzzy::Term::Shape::kGaussian) {
    text =
        absl::StrCat("expf(-0.5f * $p_very((", x, " - ", CFloat(p[0]), ") / ", CFloat(p[1]), "))");
  } else if (clause.term.shape == fuzzy::Term::Shape::kRamp) {
    text = absl::StrCat("$p_ramp(", x, ", ", CFloat(p[0]), ", ", CFloat(p[1]), ")");
  } else {
    const std::array<double, 4> corners = clause.term.Corners();
    text = absl::StrCat("$p_trapezoid(", x, ", ",
                        CFloats(std::vector<float>(corners.begin(), corners.end())), ")");
  }
  constexpr const char* kHedgeCalls[] = {"$p_not(", "$p_very(", "sqrtf(", "$p_extremely("};
  for (size_t i = clause.hedges.size(); i-- > 0;) {
    text = absl::StrCat(kHedgeCalls[static_cast<int>(clause.hedges[i])], text, ")");
  }
  return text;
}

std::string ConditionInC(const fuzzy::Goal& goal, const fuzzy::Expression& expression) {
  using Kind = fuzzy::Expression::Kind;
  if (expression.kind == Kind::kClause) {
    const fuzzy::Clause& clause = goal.clauses()[expression.clause];
    return ClauseInC(clause, goal.variables()[clause.variable]);
  }
  const bool all = expression.kind == Kind::kAnd;
  std::string text;
  for (const fuzzy::Expression& operand : expression.operands) {
    std::string part = ConditionInC(goal, operand);
    if (operand.weight != 1) {
      part = absl::StrCat(all ? "$p_max(" : "$p_min(",
                          CFloat(all ? 1 - operand.weight : operand.weight), ", ", part, ")");
    }
    text = text.empty() ? part
                        : absl::StrCat(all ? "$p_min(" : "$p_max(", text, ",\n      ", part, ")");
  }
  return expression.kind == Kind::kNot ? absl::StrCat("$p_not(", text, ")") : text;
}

std::string ListInC(const fuzzy::RuleList& list) {
  std::string rules;
  std::vector<int> actions;
  for (const fuzzy::RuleList::Rule& rule : list.rules()) {
    absl::StrAppend(&rules, "  /* ", CommentText(list.Words(rule)), " */\n  scores[",
                    actions.size(),
                    "] = ", ConditionInC(rule.condition, rule.condition.expression()), ";\n");
    actions.push_back(rule.action);
  }
  return absl::StrReplaceAll(kListTemplate, {{"$rule_count", absl::StrCat(actions.size())},
                                             {"$rule_actions", absl::StrJoin(actions, ", ")},
                                             {"$rules", rules}});
}

std::string ChoiceInC(const Exportable& policy) {
  const bool masked = policy.seat.masked;
  if (policy.list) {
    return absl::StrReplaceAll(kListChoice,
                               {{"$allowed", masked ? "allowed[$p_rule_actions[i]] && " : ""}}) +
           (masked ? kFirstAllowed : "");
  }
  const std::string call =
      policy.familiar_reach
          ? absl::StrCat("  if ($p_score(observation, scores) > ", CFloat(*policy.familiar_reach),
                         ") found = $P_UNFAMILIAR;")
          : "  $p_score(observation, scores);";
  return absl::StrReplaceAll(kMapChoice,
                             {{"$score_call", call}, {"$allowed", masked ? "allowed[i] && " : ""}});
}

}  // namespace

absl::StatusOr<std::string> WriteC(const Exportable& policy) {
  const SeatSpec& seat = policy.seat;
  std::string observations;
  for (size_t i = 0; i < seat.observation.size(); ++i) {
    const Dimension& dimension = seat.observation[i];
    absl::StrAppend(&observations, " *   [", i, "] ", CommentText(dimension.name),
                    dimension.unit.empty() ? "" : " in ", CommentText(dimension.unit), "\n");
  }
  std::string actions;
  std::string action_rows;
  for (int action = 0; action < policy.menu.size(); ++action) {
    absl::StrAppend(&actions, " *   ", action, " ", CommentText(policy.menu.Label(action)), "\n");
    absl::StrAppend(&action_rows, "  {", CFloats(policy.menu[action]), "},\n");
  }
  std::vector<float> fallback = seat.default_action;
  fallback.resize(seat.action.size());
  const std::string scoring = policy.model ? MapInC(*policy.model) : ListInC(*policy.list);
  const bool uses_libm =
      absl::StrContains(scoring, "expf(") || absl::StrContains(scoring, "sqrtf(");
  const std::string text = absl::StrReplaceAll(
      kHeaderTemplate,
      {{"$origin", absl::StrCat(policy.list ? "Rules in words for " : "The policy of ",
                                CommentText(policy.origin))},
       {"$observations", observations},
       {"$actions", actions},
       {"$includes", uses_libm ? "#include <math.h>\n" : ""},
       {"$observation_count", absl::StrCat(seat.observation.size())},
       {"$action_count", absl::StrCat(policy.menu.size())},
       {"$action_width", absl::StrCat(seat.action.size())},
       {"$action_rows", action_rows},
       {"$fallback", absl::StrCat(policy.menu.Nearest(fallback))},
       {"$familiar", CTable("$p_familiar_low", policy.familiar_low) +
                         CTable("$p_familiar_high", policy.familiar_high)},
       {"$scoring", scoring},
       {"$score_count", policy.list ? "$P_RULES" : "$P_ACTIONS"},
       {"$choice", ChoiceInC(policy)},
       {"$mask_argument", seat.masked ? " allowed," : ""},
       {"$mask_parameter", seat.masked ? " const uint8_t *allowed," : ""},
       {"$mask_remark", seat.masked ? " `allowed` is 0 for each forbidden action." : ""}});
  return absl::StrReplaceAll(text,
                             {{"$p", policy.name}, {"$P", absl::AsciiStrToUpper(policy.name)}});
}

}  // namespace quarry
