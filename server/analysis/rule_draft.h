// A rule list in the making, in a form that is quick to change and to score.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/trained_seat.h"

namespace quarry {

// States, and what each action would lose there by the policy's own values.
struct Lessons {
  static constexpr int kSize = 1024;
  using Row = std::array<float, kSize>;

  // Draws evenly from the samples.
  Lessons(const TrainedSeat& seat, std::span<const SituationRows> samples, Random& random);

  // [dimension][state]
  std::vector<Row> observations;
  // [action][state]. 1 is a usual loss.
  std::vector<Row> losses;
  // [action][state]: 0 where the mask allows the action, else below minus any strength.
  std::vector<Row> barred;
  // The policy's.
  std::vector<int> choices;
};

class RuleDraft {
 public:
  // Starts with one rule. Each real dimension gets `terms` terms, spread over the lessons.
  RuleDraft(const Space& observation, const Lessons& lessons, int terms, int max_rules,
            Random& random);

  // In clauses, of which a negated one counts for more.
  double length() const;

  // The mean loss of the actions that the list takes.
  double Loss(const Lessons& lessons) const;

  // One small random change to a rule or a term.
  void Mutate(const Lessons& lessons, Random& random);

  // As fuzzy::RuleList reads it.
  std::string Text(const Space& observation, const ActionMenu& menu) const;

 private:
  struct Axis {
    std::vector<double> peaks;
    // Peaks are multiples of this, so that they are short to write. 0 if they may not move.
    double grain = 0;
    double low = 0;
    double high = 0;
    // Whether the middle peak stays at 0, so that the terms can be named by their sign.
    bool centred = false;
  };
  struct Test {
    int axis = 0;
    int term = 0;
    bool negated = false;
  };
  struct Rule {
    std::vector<Test> tests;
    int action = 0;
  };

  static Axis AxisFor(const Dimension& dimension, Lessons::Row values, int terms);
  std::vector<std::string> TermNames(int axis, const Dimension& dimension) const;
  void Weaken(const Test& test, const Lessons& lessons, Lessons::Row& strengths) const;
  // A test that holds in one of the lessons' states.
  Test TestFor(int axis, const Lessons& lessons, int state, Random& random) const;
  void AddTest(Rule& rule, const Lessons& lessons, int state, Random& random) const;
  Rule RuleFor(const Lessons& lessons, int state, Random& random) const;
  static void MovePeaks(Axis& axis, Random& random);

  std::vector<Axis> axes_;
  std::vector<Rule> rules_;
  int max_rules_;
};

}  // namespace quarry
