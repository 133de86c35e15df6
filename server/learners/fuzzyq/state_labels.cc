#include "learners/fuzzyq/state_labels.h"

#include <array>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "learners/cell_table.h"
#include "learners/ranges.h"

namespace quarry::fuzzyq {
namespace {

// A whole dimension with more values than this is a quantity, not a list of cases.
constexpr int kMostWholeLabels = 4096;
constexpr double kMostCells = 1e18;

// The peaks of "low", "medium" and "high": where those are declared, they say where the values lie.
std::array<double, 3> Landmarks(const fuzzy::Variable& variable, const Dimension& range) {
  const std::array<double, 3> even = {range.low, std::midpoint<double>(range.low, range.high),
                                      range.high};
  std::array<double, 3> marks{};
  const std::vector<std::string> names = fuzzy::GradeNames(3);
  for (size_t i = 0; i < marks.size(); ++i) {
    const auto term = std::ranges::find(variable.terms, names[i], &fuzzy::Term::name);
    if (term == variable.terms.end()) return even;
    marks[i] = term->Peak();
  }
  const bool automatic = variable.bounds == fuzzy::Bounds{marks[0], marks[2]};
  return !automatic && marks[0] < marks[1] && marks[1] < marks[2] ? marks : even;
}

fuzzy::Partition AutomaticPartition(const fuzzy::Variable& variable, const Dimension& range,
                                    int terms) {
  const auto [low, middle, high] = Landmarks(variable, range);
  std::vector<fuzzy::NamedPeak> peaks;
  for (int i = 0; i < terms; ++i) {
    const double along = 2.0 * i / (terms - 1);
    const double at =
        along < 1 ? std::lerp(low, middle, along) : std::lerp(middle, high, along - 1);
    peaks.push_back(
        {terms <= 7 ? fuzzy::GradeNames(terms)[i] : absl::StrFormat("near %.4g", at), at});
  }
  return fuzzy::PartitionAt(peaks);
}

bool IsNamedBy(const std::optional<fuzzy::Goal>& goal, const fuzzy::Variable& variable) {
  return goal && std::ranges::count(goal->variables(), variable.index, &fuzzy::Variable::index) > 0;
}

struct Declared {
  std::vector<fuzzy::Variable> variables;
  std::optional<fuzzy::Goal> goal;
  // The observation, with the bounds that the declarations give.
  Space ranges;
};

absl::StatusOr<Declared> ReadDeclared(const LearnerSetup& setup) {
  QUARRY_ASSIGN_OR_RETURN(
      const fuzzy::Program program,
      fuzzy::Parse(setup.goal, fuzzy::kMaxDeclarationBytes + fuzzy::kMaxGoalBytes + 1));
  fuzzy::Vocabulary vocabulary(setup.seat.observation, {});
  vocabulary.Declare(program.declarations);
  Declared declared{vocabulary.ObservedVariables(), std::nullopt, setup.seat.observation};
  // The session has checked the goal, so it fails here only if it reads the info or is absent.
  if (auto goal = fuzzy::Goal::Compile(program, vocabulary); goal.ok())
    declared.goal = *std::move(goal);
  for (const fuzzy::Variable& variable : declared.variables) {
    std::optional<fuzzy::Bounds> bounds = variable.bounds;
    if (!bounds && !variable.partition.empty()) {
      bounds = {variable.partition.front().Peak(), variable.partition.back().Peak()};
    }
    Dimension& range = declared.ranges[variable.index];
    if (!bounds || (range.whole && range.bounded())) continue;
    range = {range.name, range.unit, static_cast<float>(bounds->low),
             static_cast<float>(bounds->high)};
  }
  return declared;
}

StateLabels LabelsFor(const Declared& declared, const Space& ranges, const Options& options) {
  return {declared.variables, declared.goal, ranges, static_cast<int>(options.Integer("terms"))};
}

// At most, since a range that is still to be measured may turn out to be one value.
double CountCells(const Declared& declared, const Options& options) {
  Space ranges = WithGivenRanges(declared.ranges, options).value_or(declared.ranges);
  for (Dimension& range : ranges) {
    if (!HasUsableRange(range))
      range = {.low = 0, .high = range.whole ? kMostWholeLabels - 1.0F : 1, .whole = range.whole};
  }
  return LabelsFor(declared, ranges, options).cells();
}

}  // namespace

int LabelAxis::LabelOf(float x) const {
  if (!partition.empty()) return fuzzy::StrongestTerm(partition, x);
  return static_cast<int>(std::clamp(std::ceil(x - dimension.low - 0.5F), 0.0F, values - 1.0F));
}

float LabelAxis::Peak(int label) const {
  return partition.empty() ? dimension.low + label : partition[label].Peak();
}

OptionSpec StateLabels::TermsOption(int default_count) {
  return IntegerOption("terms", default_count, 2, fuzzy::kMaxPeaks,
                       "Labels for each real variable that has no declared partition");
}

StateLabels::StateLabels(std::span<const fuzzy::Variable> variables,
                         const std::optional<fuzzy::Goal>& goal, const Space& ranges, int terms) {
  for (const fuzzy::Variable& variable : variables) {
    const Dimension& range = ranges[variable.index];
    const auto middle = static_cast<float>(Landmarks(variable, range)[1]);
    middle_.push_back(range.whole ? std::round(middle) : middle);
    if (variable.optional && !IsNamedBy(goal, variable)) continue;
    LabelAxis axis{variable.name, variable.index, range, variable.partition};
    if (range.whole && range.count() <= kMostWholeLabels) {
      axis.values = static_cast<int>(range.count());
    } else if (axis.partition.empty() && range.low < range.high) {
      axis.partition = AutomaticPartition(variable, range, terms);
    }
    axes_.push_back(std::move(axis));
  }
}

double StateLabels::cells() const {
  double cells = 1;
  for (const LabelAxis& axis : axes_) cells *= axis.count();
  return cells;
}

uint64_t StateLabels::CellOf(std::span<const float> observation) const {
  uint64_t cell = 0;
  for (const LabelAxis& axis : axes_)
    cell = cell * axis.count() + axis.LabelOf(observation[axis.index]);
  return cell;
}

std::vector<int> StateLabels::LabelsOf(uint64_t cell) const {
  std::vector<int> labels(axes_.size());
  for (size_t i = axes_.size(); i-- > 0; cell /= axes_[i].count()) {
    labels[i] = static_cast<int>(cell % axes_[i].count());
  }
  return labels;
}

std::vector<float> StateLabels::Centre(uint64_t cell) const {
  std::vector<float> centre = middle_;
  const std::vector<int> labels = LabelsOf(cell);
  for (size_t i = 0; i < axes_.size(); ++i) centre[axes_[i].index] = axes_[i].Peak(labels[i]);
  return centre;
}

std::string StateLabels::Words(uint64_t cell) const {
  const std::vector<int> labels = LabelsOf(cell);
  std::vector<std::string> clauses;
  for (size_t i = 0; i < axes_.size(); ++i) {
    const LabelAxis& axis = axes_[i];
    clauses.push_back(absl::StrCat(axis.name, " is ",
                                   axis.partition.empty()
                                       ? axis.dimension.Format(axis.Peak(labels[i]))
                                       : axis.partition[labels[i]].name));
  }
  return absl::StrJoin(clauses, " and ");
}

absl::StatusOr<std::unique_ptr<Learner>> CreateLabelled(
    const LearnerSetup& setup, std::function<std::unique_ptr<Learner>(LabelledSetup)> make) {
  QUARRY_ASSIGN_OR_RETURN(const Declared declared, ReadDeclared(setup));
  if (CountCells(declared, setup.options) > kMostCells) {
    return InvalidArgument("the labels of ", declared.ranges.size(), " variables make over 1e18 ",
                           "states; lower \"terms\", or choose a learner that generalises");
  }
  LearnerSetup bounded = setup;
  bounded.seat.observation = declared.ranges;
  return CreateRanged(bounded, [declared, make = std::move(make)](const RangedSetup& ranged) {
    LabelledSetup labelled{ranged.options, ranged.menu,
                           LabelsFor(declared, ranged.seat.observation, ranged.options),
                           declared.goal};
    for (const LabelAxis& axis : labelled.labels.axes()) {
      if (labelled.goal) labelled.goal->SetPartition(axis.index, axis.partition);
    }
    return make(std::move(labelled));
  });
}

size_t EstimateLabelled(const LearnerSetup& setup, int numbers_per_action) {
  const absl::StatusOr<Declared> declared = ReadDeclared(setup);
  const double cells = declared.ok() ? CountCells(*declared, setup.options) : 1;
  // A frozen policy holds a centre and the values of each cell once more.
  const size_t width =
      MenuSize(setup) * (numbers_per_action + 1) + setup.seat.observation.size() + 4;
  return WarmUpMemory(setup) +
         CellTable::EstimateMemory(setup.options, cells, width, sizeof(float));
}

}  // namespace quarry::fuzzyq
