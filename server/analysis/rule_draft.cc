#include "analysis/rule_draft.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "fuzzy/syntax.h"
#include "learners/choice.h"

namespace quarry {
namespace {

constexpr int kMostTestsInARule = 4;
// A whole dimension gets a term for each value if it has no more than this, or has labels.
constexpr int kMostValueTerms = 16;
// Values are estimates: any other action than the policy's loses a little, and none loses a lot.
constexpr float kLeastLoss = 0.1F;
constexpr float kMostLoss = 3;
// So that the words stay true: peaks lie near the values met, at gaps that are not too unequal.
constexpr double kPeakMargin = 0.25;
constexpr double kWidestGapRatio = 3;

}  // namespace

Lessons::Lessons(const TrainedSeat& seat, std::span<const SituationRows> samples, Random& random)
    : observations(seat.spec().observation.size()),
      losses(seat.menu().size()),
      barred(seat.menu().size()),
      choices(kSize) {
  std::vector<float> values(losses.size());
  double total = 0;
  int64_t counted = 0;
  for (int state = 0; state < kSize; ++state) {
    const SituationRows& sample = samples[state % samples.size()];
    const Situation situation = sample[random.Below(sample.size())];
    for (size_t i = 0; i < observations.size(); ++i)
      observations[i][state] = situation.observation[i];
    choices[state] = seat.Choice(situation);
    seat.policy().Values(situation.observation, values);
    for (int action = 0; action < std::ssize(values); ++action) {
      barred[action][state] = Allows(situation.mask, action) ? 0 : -4;
      losses[action][state] = std::max(0.0F, values[choices[state]] - values[action]);
      if (action == choices[state] || !Allows(situation.mask, action)) continue;
      total += losses[action][state];
      ++counted;
    }
  }
  const double scale = total > 0 ? counted / total : 0;
  for (int action = 0; action < std::ssize(losses); ++action) {
    for (int state = 0; state < kSize; ++state) {
      float& loss = losses[action][state];
      if (action != choices[state]) loss = std::min<float>(kMostLoss, kLeastLoss + scale * loss);
    }
  }
}

RuleDraft::RuleDraft(const Space& observation, const Lessons& lessons, int terms, int max_rules,
                     Random& random)
    : max_rules_(max_rules) {
  for (size_t i = 0; i < observation.size(); ++i) {
    axes_.push_back(AxisFor(observation[i], lessons.observations[i], terms));
  }
  rules_.push_back(RuleFor(lessons, 0, random));
}

RuleDraft::Axis RuleDraft::AxisFor(const Dimension& dimension, Lessons::Row values, int terms) {
  Axis axis;
  const int64_t count = dimension.whole && dimension.bounded() ? dimension.count() : 0;
  if (count >= 2 && count <= (dimension.labels.empty() ? kMostValueTerms : fuzzy::kMaxPeaks)) {
    axis.peaks.resize(count);
    std::iota(axis.peaks.begin(), axis.peaks.end(), dimension.low);
    return axis;
  }
  std::ranges::sort(values);
  const auto percentile = [&](double share) { return values[share * (Lessons::kSize - 1)]; };
  axis.centred = percentile(0.15) < 0 && percentile(0.85) > 0;
  const double first = percentile(0.03);
  const double last = percentile(0.97);
  const double middle = axis.centred ? 0 : (first + last) / 2;
  const double span =
      last > first ? std::max(last - first, 1e-4 * std::abs(middle)) : 1 + std::abs(middle);
  axis.grain = std::pow(10, std::clamp(std::floor(std::log10(span / 40)), -20.0, 20.0));
  for (int term = 0; term < terms; ++term) {
    const double at = middle + span * (term / (terms - 1.0) - 0.5);
    axis.peaks.push_back(std::round(at / axis.grain) * axis.grain);
    if (term > 0) axis.peaks[term] = std::max(axis.peaks[term], axis.peaks[term - 1] + axis.grain);
  }
  axis.low =
      std::min(axis.peaks.front(), std::max<double>(dimension.low, first - kPeakMargin * span));
  axis.high =
      std::max(axis.peaks.back(), std::min<double>(dimension.high, last + kPeakMargin * span));
  return axis;
}

double RuleDraft::length() const {
  double length = 0;
  for (const Rule& rule : rules_) {
    for (const Test& test : rule.tests) length += test.negated ? 1.5 : 1;
  }
  return length;
}

void RuleDraft::Weaken(const Test& test, const Lessons& lessons, Lessons::Row& strengths) const {
  const std::vector<double>& peaks = axes_[test.axis].peaks;
  const double peak = peaks[test.term];
  const auto at = static_cast<float>(peak);
  const float below = test.term > 0 ? 1 / (peaks[test.term - 1] - peak) : 0;
  const float above = test.term + 1 < std::ssize(peaks) ? 1 / (peaks[test.term + 1] - peak) : 0;
  const float base = test.negated ? 0 : 1;
  const float sign = test.negated ? 1 : -1;
  const float* __restrict values = lessons.observations[test.axis].data();
  float* __restrict out = strengths.data();
  for (int state = 0; state < Lessons::kSize; ++state) {
    const float offset = values[state] - at;
    const float shortfall = std::max(offset * below, offset * above);
    // Strengths start at 1, so only the lower end of a degree needs a bound, and Loss gives it.
    const float degree = base + sign * shortfall;
    out[state] = degree < out[state] ? degree : out[state];
  }
}

double RuleDraft::Loss(const Lessons& lessons) const {
  Lessons::Row strongest;
  Lessons::Row losses;
  Lessons::Row strengths;
  strongest.fill(-1);
  losses.fill(kMostLoss);
  for (const Rule& rule : rules_) {
    strengths.fill(1);
    for (const Test& test : rule.tests) Weaken(test, lessons, strengths);
    const float* barred = lessons.barred[rule.action].data();
    const float* own_losses = lessons.losses[rule.action].data();
    for (int state = 0; state < Lessons::kSize; ++state) {
      const float unbounded = strengths[state];
      const float strength = barred[state] + (unbounded + std::abs(unbounded)) / 2;
      const float wins = strength > strongest[state] ? 1 : 0;
      losses[state] += wins * (own_losses[state] - losses[state]);
      strongest[state] = strength > strongest[state] ? strength : strongest[state];
    }
  }
  return std::reduce(losses.begin(), losses.end()) / Lessons::kSize;
}

RuleDraft::Test RuleDraft::TestFor(int axis, const Lessons& lessons, int state,
                                   Random& random) const {
  const std::vector<double>& peaks = axes_[axis].peaks;
  const double x = lessons.observations[axis][state];
  const int nearest =
      std::ranges::min_element(peaks, {}, [x](double peak) { return std::abs(peak - x); }) -
      peaks.begin();
  if (random.Chance(0.7)) return {axis, nearest};
  const int other = random.Below(std::ssize(peaks));
  return {axis, other, other != nearest && random.Chance(0.7)};
}

void RuleDraft::AddTest(Rule& rule, const Lessons& lessons, int state, Random& random) const {
  const int axis = random.Below(std::ssize(axes_));
  std::erase_if(rule.tests, [axis](const Test& test) { return test.axis == axis; });
  if (rule.tests.size() == kMostTestsInARule) {
    rule.tests.erase(rule.tests.begin() + random.Below(kMostTestsInARule));
  }
  rule.tests.insert(std::ranges::lower_bound(rule.tests, axis, {}, &Test::axis),
                    TestFor(axis, lessons, state, random));
}

RuleDraft::Rule RuleDraft::RuleFor(const Lessons& lessons, int state, Random& random) const {
  Rule rule{.action = lessons.choices[state]};
  do {
    AddTest(rule, lessons, state, random);
  } while (random.Chance(0.55));
  return rule;
}

void RuleDraft::MovePeaks(Axis& axis, Random& random) {
  if (axis.grain == 0) return;
  std::vector<double> peaks = axis.peaks;
  const double middle = peaks[peaks.size() / 2];
  const double size = random.Normal() * std::pow(10, random.Uniform(-1.7, -0.4));
  const double shift = size * (peaks.back() - peaks.front());
  const int kind = random.Below(4);
  if (kind < 2) peaks[random.Below(std::ssize(peaks))] += shift;
  for (double& peak : peaks) {
    if (kind == 2) peak += shift;
    if (kind == 3) peak = middle + (peak - middle) * std::exp(3 * size);
    peak = std::round(peak / axis.grain) * axis.grain;
  }
  std::vector<double> gaps(peaks.size());
  std::adjacent_difference(peaks.begin(), peaks.end(), gaps.begin());
  const auto [narrowest, widest] = std::ranges::minmax(std::span(gaps).subspan(1));
  if (narrowest > 0 && widest <= kWidestGapRatio * narrowest && peaks.front() >= axis.low &&
      peaks.back() <= axis.high && (!axis.centred || peaks[peaks.size() / 2] == 0)) {
    axis.peaks = std::move(peaks);
  }
}

void RuleDraft::Mutate(const Lessons& lessons, Random& random) {
  const int state = random.Below(Lessons::kSize);
  const auto any_rule = [&] { return rules_.begin() + random.Below(std::ssize(rules_)); };
  const auto rule = any_rule();
  const auto test = rule->tests.begin() + random.Below(std::ssize(rule->tests));
  const double kind = random.Uniform();
  if (kind < 0.4) {
    MovePeaks(axes_[test->axis], random);
  } else if (kind < 0.6 && std::ssize(rules_) < max_rules_) {
    rules_.insert(rule + random.Below(2), RuleFor(lessons, state, random));
  } else if (kind < 0.67) {
    *rule = RuleFor(lessons, state, random);
  } else if (kind < 0.73 && rules_.size() > 1) {
    rules_.erase(rule);
  } else if (kind < 0.8 && rule->tests.size() > 1) {
    rule->tests.erase(test);
  } else if (kind < 0.94) {
    AddTest(*rule, lessons, state, random);
  } else if (kind < 0.97) {
    rule->action = lessons.choices[state];
  } else {
    std::iter_swap(rule, any_rule());
  }
}

std::vector<std::string> RuleDraft::TermNames(int axis, const Dimension& dimension) const {
  const std::vector<double>& peaks = axes_[axis].peaks;
  if (axes_[axis].grain == 0) {
    std::vector<std::string> names;
    names.reserve(peaks.size());
    for (const double peak : peaks) names.push_back(dimension.Format(static_cast<float>(peak)));
    return names;
  }
  if (!axes_[axis].centred) {
    if (peaks.size() == 3) return fuzzy::GradeNames(3);
    return {"lowest", "low", "medium", "high", "highest"};
  }
  if (peaks.size() == 3) return {"negative", "zero", "positive"};
  return {"far_negative", "negative", "zero", "positive", "far_positive"};
}

std::string RuleDraft::Text(const Space& observation, const ActionMenu& menu) const {
  std::set<int> used;
  std::string rules;
  for (const Rule& rule : rules_) {
    std::vector<std::string> clauses;
    for (const auto& [axis, term, negated] : rule.tests) {
      used.insert(axis);
      clauses.push_back(absl::StrCat(fuzzy::Spelling(observation[axis].name),
                                     negated ? " is not " : " is ",
                                     fuzzy::Spelling(TermNames(axis, observation[axis])[term])));
    }
    absl::StrAppend(&rules, "if ", absl::StrJoin(clauses, " and "), " then ",
                    fuzzy::Spelling(menu.Label(rule.action)), ";\n");
  }
  std::string text;
  for (const int axis : used) {
    std::vector<std::string> terms = TermNames(axis, observation[axis]);
    for (size_t i = 0; i < terms.size(); ++i) {
      terms[i] = absl::StrFormat("%s %.9g", fuzzy::Spelling(terms[i]), axes_[axis].peaks[i] + 0.0);
    }
    const std::string name = fuzzy::Spelling(observation[axis].name);
    absl::StrAppend(&text, "var ", name, " = obs.", name, " partition ", absl::StrJoin(terms, ", "),
                    ";\n");
  }
  return absl::StrCat(
      text, "\n# The rule that holds most strongly decides; of equals, the first.\n", rules);
}

}  // namespace quarry
