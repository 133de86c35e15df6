// What the names in a goal stand for.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/space.h"
#include "fuzzy/syntax.h"

namespace quarry::fuzzy {

struct Variable {
  std::string name;
  Source source = Source::kObservation;
  int index = 0;
  Dimension dimension;
  // Unset where the dimension has none and none are declared.
  std::optional<Bounds> bounds;
  // Learners that label the state leave it out, unless the goal names it.
  bool optional = false;
  // Empty unless one is declared.
  Partition partition;
  // All that a clause may name. Where names repeat, the first counts.
  std::vector<Term> terms;

  double Clamp(double x) const { return bounds ? std::clamp(x, bounds->low, bounds->high) : x; }
};

class Vocabulary {
 public:
  Vocabulary(Space observation, Space info);

  // Holds the environment's declarations and then the user's own, which are checked even if no
  // clause will use them.
  static absl::StatusOr<Vocabulary> Create(Space observation, Space info, absl::string_view given,
                                           std::span<const Declaration> own);

  // Later declarations replace earlier ones. Nothing is checked until a variable is looked up, so
  // an environment may declare variables that only some seats have.
  void Declare(std::span<const Declaration> declarations);

  // A declared variable, or else the dimension of that name.
  absl::StatusOr<Variable> Find(const Name& name) const;

  // Every name that Find knows, in order.
  std::vector<std::string> VariableNames() const;

  // A variable for each dimension of the observation: the last declared on it, if any.
  std::vector<Variable> ObservedVariables() const;

 private:
  struct Entry {
    std::optional<VariableDeclaration> variable;
    std::vector<Term> terms;
    int order = 0;
  };

  const Space& space(Source source) const { return source == Source::kInfo ? info_ : observation_; }
  std::optional<int> FindDimension(Source source, absl::string_view name) const;
  absl::StatusOr<VariableDeclaration> ImplicitDeclaration(const Name& name) const;
  absl::StatusOr<Variable> Build(const VariableDeclaration& declaration) const;

  Space observation_;
  Space info_;
  // By folded name.
  std::map<std::pair<Source, std::string>, std::vector<int>> dimensions_;
  std::map<std::string, Entry> entries_;
  int declared_ = 0;
};

// The term that a clause names, or the Gaussian that its `near` describes.
absl::StatusOr<Term> FindTerm(const Variable& variable, const ClauseSyntax& clause);

}  // namespace quarry::fuzzy
