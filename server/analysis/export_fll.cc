// The FuzzyLite Language. Either kind of engine has an output `action`: the number of an action.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "analysis/export_writers.h"

namespace quarry {
namespace {

// Hands out names that fuzzylite accepts, each once.
class FllNames {
 public:
  std::string Claim(absl::string_view wanted) {
    std::string name(wanted);
    std::ranges::replace_if(
        name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
    if (absl::ascii_isdigit(name[0]) || name[0] == '_') name.insert(0, "n");
    if (taken_.insert(name).second) return name;
    std::string numbered = name + "_";
    while (!taken_.insert(numbered).second) numbered = absl::StrCat(name, "_", ++repeats_);
    return numbered;
  }

 private:
  // Keywords, hedges, and the functions that its rule parser would take a name for.
  std::set<std::string> taken_ = absl::StrSplit(
      "x if is then and or with any not very somewhat seldom extremely abs acos acosh asin asinh "
      "atan atan2 atanh ceil cos cosh eq exp fabs floor fmod ge gt le log log10 log1p lt max min "
      "neq pi pow round sin sinh sqrt tan tanh",
      ' ');
  int repeats_ = 1;
};

// A formula takes neither an exponent nor a sign in front of a number. This is the size of one.
std::string FormulaNumber(float value) {
  std::array<char, 64> digits{};
  return {
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), std::abs(value), std::chars_format::fixed).ptr};
}

std::string Plus(float value) { return (value < 0 ? " - " : " + ") + FormulaNumber(value); }

// Balanced, since fuzzylite evaluates a formula by recursion.
std::string Reduced(absl::string_view function, std::span<const std::string> terms) {
  if (terms.size() == 1) return terms[0];
  return absl::StrCat(function, "(", Reduced(function, terms.first(terms.size() / 2)), ", ",
                      Reduced(function, terms.subspan(terms.size() / 2)), ")");
}

// The position of the first term that is 0, among terms that are not negative.
std::string FirstZero(std::vector<std::string> terms) {
  for (size_t i = 0; i < terms.size(); ++i)
    terms[i] = absl::StrCat(i, " + (", terms[i], ") * 10^100");
  return Reduced("min", terms);
}

std::string FllPreamble(const Exportable& policy, absl::string_view remark) {
  std::string text = absl::StrCat("# ", CommentText(policy.origin), ".\n", remark);
  for (int action = 0; action < policy.menu.size(); ++action) {
    absl::StrAppend(&text, "# action ", action, ": ", CommentText(policy.menu.Label(action)), "\n");
  }
  if (policy.seat.masked) text += "# The engine knows nothing of which actions are allowed.\n";
  return absl::StrCat(text, "Engine: ", policy.name, "\n");
}

std::string FllInput(absl::string_view name, std::optional<fuzzy::Bounds> clamp) {
  const fuzzy::Bounds range = clamp.value_or(fuzzy::Bounds{-kUnbounded, kUnbounded});
  return absl::StrFormat(
      "InputVariable: %s\n  enabled: true\n  range: %.9g %.9g\n  lock-range: %s\n", name, range.low,
      range.high, clamp ? "true" : "false");
}

std::string FllOutput(absl::string_view name, absl::string_view defuzzifier,
                      absl::string_view otherwise) {
  return absl::StrCat("OutputVariable: ", name,
                      "\n  enabled: true\n  range: -inf inf\n  lock-range: false\n"
                      "  aggregation: none\n  defuzzifier: ",
                      defuzzifier, " TakagiSugeno\n  default: ", otherwise,
                      "\n  lock-previous: false\n");
}

// A unit's membership depends on every centre, so it cannot be a term of one input. fuzzylite
// works out its outputs in order, and lets a formula read the earlier ones: each stage of the
// model is an output, and each unit is a rule that adds its part to the sums.
class MapEngine {
 public:
  explicit MapEngine(const Exportable& policy) : policy_(policy), model_(*policy.model) {}

  std::string Write() {
    AddInputs();
    AddProjection();
    for (const MapModel::Layer& layer : model_.layers) AddLayer(layer);
    AddValues();
    AddChoice();
    const std::string always = absl::StrCat("  rule: if ", first_input_, " is any then ");
    absl::StrAppend(&text_,
                    "RuleBlock: map\n  enabled: true\n  conjunction: none\n"
                    "  disjunction: none\n  implication: none\n  activation: General\n",
                    always, absl::StrJoin(stages_, " and "), "\n");
    for (const UnitRule& unit : units_) {
      absl::StrAppend(&text_, always, unit.total, " is ", unit.name);
      for (const std::string& value : values_)
        absl::StrAppend(&text_, " and ", value, " is ", unit.name);
      text_ += "\n";
    }
    return FllPreamble(policy_, "# Exact, not linguistic: one rule for each unit of the map.\n") +
           text_;
  }

 private:
  struct UnitRule {
    const MapModel::Layer* layer;
    size_t index;
    std::string name;
    std::string weight;
    std::string total;
  };

  // An output with one term, which always holds.
  std::string AddStage(const std::string& name, absl::string_view term) {
    absl::StrAppend(&text_, FllOutput(name, "WeightedSum", "nan"), "  term: value ", term, "\n");
    stages_.push_back(name + " is value");
    return name;
  }

  void AddInputs() {
    for (size_t i = 0; i < policy_.seat.observation.size(); ++i) {
      const std::string name = names_.Claim(policy_.seat.observation[i].name);
      std::optional<fuzzy::Bounds> clamp;
      if (!model_.low.empty()) clamp = {model_.low[i], model_.high[i]};
      absl::StrAppend(&text_, FllInput(name, clamp), "  term: all Constant 1\n");
      if (i == 0) first_input_ = name;
    }
  }

  void AddProjection() {
    const size_t inputs = model_.offset.size();
    for (size_t k = 0; k < model_.metric.size() / inputs; ++k) {
      std::string term = "Linear";
      double constant = 0;
      for (size_t j = 0; j < inputs; ++j) {
        const double factor = model_.metric[k * inputs + j];
        absl::StrAppendFormat(&term, " %.17g", factor);
        constant -= factor * model_.offset[j];
      }
      absl::StrAppendFormat(&term, " %.17g", constant);
      z_.push_back(AddStage(names_.Claim(absl::StrCat("z", k)), term));
    }
  }

  std::string Offset(const MapModel::Layer& layer, size_t unit, size_t k) const {
    return absl::StrCat("(", z_[k], Plus(-layer.centres[unit * z_.size() + k]), ")");
  }

  std::vector<std::string> AddWeights(const MapModel::Layer& layer) {
    std::vector<std::string> u;
    for (size_t unit = 0; unit < layer.sharpness.size(); ++unit) {
      std::vector<std::string> squares;
      for (size_t k = 0; k < z_.size(); ++k) squares.push_back(Offset(layer, unit, k) + "^2");
      u.push_back(absl::StrCat(FormulaNumber(layer.sharpness[unit]), " * (",
                               absl::StrJoin(squares, " + "), ")"));
    }
    if (layer.membership == MapModel::Membership::kInverseDistance) {
      for (std::string& term : u) term = absl::StrCat("1 / (", term, Plus(1e-18F), ")");
      return u;
    }
    const std::string least = AddStage(names_.Claim("least"), "Function " + Reduced("min", u));
    for (std::string& term : u) absl::StrAppend(&term, " - ", least);
    if (layer.membership == MapModel::Membership::kCompact) {
      for (std::string& term : u) term = absl::StrCat("max(0, 1 - (", term, ") / 16)^16");
      return u;
    }
    const std::string nearest = AddStage(names_.Claim("nearest"), "Function " + FirstZero(u));
    for (size_t unit = 0; unit < u.size(); ++unit) {
      u[unit] = absl::StrCat("max(0, 1 - (", nearest, " - ", unit, ")^2)");
    }
    return u;
  }

  void AddLayer(const MapModel::Layer& layer) {
    const std::vector<std::string> weights = AddWeights(layer);
    const std::string total = names_.Claim("total");
    text_ += FllOutput(total, "WeightedSum", "nan");
    for (size_t unit = 0; unit < weights.size(); ++unit) {
      units_.push_back({&layer, unit, absl::StrCat("unit", units_.size()), weights[unit], total});
      absl::StrAppend(&text_, "  term: ", units_.back().name, " Function ", weights[unit], "\n");
    }
  }

  void AddValues() {
    const int actions = policy_.menu.size();
    for (int action = 0; action < actions; ++action) {
      values_.push_back(names_.Claim(absl::StrCat("q", action)));
      text_ += FllOutput(values_.back(), "WeightedSum", "nan");
      for (const auto& [layer, unit, name, weight, total] : units_) {
        const size_t at = unit * actions + action;
        absl::StrAppend(&text_, "  term: ", name, " Function ", weight, " / ", total, " * (0",
                        Plus(layer->values[at]));
        for (size_t k = 0; k < z_.size() && !layer->slopes.empty(); ++k) {
          absl::StrAppend(&text_, Plus(layer->slopes[at * z_.size() + k]), " * ",
                          Offset(*layer, unit, k));
        }
        text_ += ")\n";
      }
    }
  }

  void AddChoice() {
    const std::string best = AddStage(names_.Claim("best"), "Function " + Reduced("max", values_));
    std::vector<std::string> shortfalls;
    shortfalls.reserve(values_.size());
    for (const std::string& value : values_) shortfalls.push_back(absl::StrCat(best, " - ", value));
    AddStage(action_, "Function " + FirstZero(shortfalls));
  }

  const Exportable& policy_;
  const MapModel& model_;
  FllNames names_;
  std::string action_ = names_.Claim("action");
  std::string first_input_;
  std::vector<std::string> z_;
  std::vector<std::string> values_;
  std::vector<std::string> stages_;
  std::vector<UnitRule> units_;
  std::string text_;
};

class ListEngine {
 public:
  explicit ListEngine(const Exportable& policy) : policy_(policy) {
    for (const Dimension& dimension : policy.seat.observation) {
      inputs_.push_back({.name = names_.Claim(dimension.name)});
    }
  }

  absl::StatusOr<std::string> Write() {
    const std::vector<fuzzy::RuleList::Rule>& rules = policy_.list->rules();
    std::string output = FllOutput(action_, "WeightedAverage", absl::StrCat(rules[0].action));
    FllNames action_names;
    std::vector<std::string> actions;
    for (int action = 0; action < policy_.menu.size(); ++action) {
      actions.push_back(action_names.Claim(policy_.menu.Label(action)));
      absl::StrAppend(&output, "  term: ", actions.back(), " Constant ", action, "\n");
    }
    std::string block =
        "RuleBlock: rules\n  enabled: true\n  conjunction: Minimum\n  disjunction: Maximum\n"
        "  implication: none\n  activation: Highest 1\n";
    for (size_t i = 0; i < rules.size(); ++i) {
      const fuzzy::Goal& goal = rules[i].condition;
      const absl::StatusOr<std::string> condition = Condition(goal, goal.expression());
      QUARRY_RETURN_IF_ERROR(WithContext(condition.status(), absl::StrCat("rule ", i + 1)));
      absl::StrAppendFormat(&block, "  rule: if %s then %s is %s with %.9f\n", *condition, action_,
                            actions[rules[i].action], 1 - 1e-9 * i);
    }
    std::string text = FllPreamble(
        policy_, "# The strongest rule decides. The weights only put equal rules in order.\n");
    for (const Input& input : inputs_) {
      absl::StrAppend(&text, FllInput(input.name, input.clamp), input.term_lines);
    }
    return absl::StrCat(text, output, block);
  }

 private:
  struct Input {
    std::string name;
    std::optional<fuzzy::Bounds> clamp;
    FllNames names;
    // By the term's name and definition.
    std::map<std::string, std::string> terms;
    std::string term_lines;
  };

  absl::StatusOr<std::string> Proposition(const fuzzy::Clause& clause,
                                          const fuzzy::Variable& variable) {
    Input& input = inputs_[variable.index];
    if (!input.terms.empty() && input.clamp != variable.bounds) {
      return InvalidArgument("FLL has one range for an input, and ", Quoted(input.name),
                             " is used with two; declare one variable for it");
    }
    input.clamp = variable.bounds;
    std::string definition = fuzzy::Term::kShapeNames[static_cast<int>(clause.term.shape)];
    definition[0] = absl::ascii_toupper(definition[0]);
    for (const double parameter : clause.term.parameters)
      absl::StrAppendFormat(&definition, " %.9g", parameter);
    std::string& term = input.terms[clause.term.name + definition];
    if (term.empty()) {
      term = input.names.Claim(clause.term.name);
      absl::StrAppend(&input.term_lines, "  term: ", term, " ", definition, "\n");
    }
    std::string text = input.name + " is ";
    for (const fuzzy::Hedge hedge : clause.hedges) {
      absl::StrAppend(&text, fuzzy::kHedgeNames[static_cast<int>(hedge)], " ");
    }
    return text + term;
  }

  absl::StatusOr<std::string> Condition(const fuzzy::Goal& goal,
                                        const fuzzy::Expression& expression) {
    using Kind = fuzzy::Expression::Kind;
    if (expression.kind == Kind::kNot || expression.weight != 1) {
      return InvalidArgument("FLL has nothing that means \"not (...)\" or \"with\" as a rule here ",
                             "does; reword it, or export C or JSON");
    }
    if (expression.kind == Kind::kClause) {
      const fuzzy::Clause& clause = goal.clauses()[expression.clause];
      return Proposition(clause, goal.variables()[clause.variable]);
    }
    std::vector<std::string> parts;
    for (const fuzzy::Expression& operand : expression.operands) {
      QUARRY_ASSIGN_OR_RETURN(const std::string part, Condition(goal, operand));
      parts.push_back(operand.kind == Kind::kClause ? part : absl::StrCat("(", part, ")"));
    }
    return absl::StrJoin(parts, expression.kind == Kind::kAnd ? " and " : " or ");
  }

  const Exportable& policy_;
  FllNames names_;
  std::string action_ = names_.Claim("action");
  std::vector<Input> inputs_;
};

}  // namespace

absl::StatusOr<std::string> WriteFll(const Exportable& policy) {
  if (policy.model) return MapEngine(policy).Write();
  return ListEngine(policy).Write();
}

}  // namespace quarry
