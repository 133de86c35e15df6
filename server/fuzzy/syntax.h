// The goal language as it is written, before any name is looked up. docs/goals.md has the grammar.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fuzzy/lexer.h"
#include "fuzzy/term.h"

namespace quarry::fuzzy {

inline constexpr size_t kMaxGoalBytes = 16 << 10;
inline constexpr size_t kMaxDeclarationBytes = 256 << 10;
inline constexpr int kMaxNesting = 32;
inline constexpr int kMaxClauses = 256;
inline constexpr int kMaxHedges = 8;
inline constexpr int kMaxPeaks = 64;
inline constexpr int kMaxRules = 256;

struct Name {
  std::string text;
  Position at;
};

enum class Source : uint8_t { kObservation, kInfo };

struct Bounds {
  double low = 0;
  double high = 0;

  bool operator==(const Bounds&) const = default;
};

struct VariableDeclaration {
  Name name;
  Source source = Source::kObservation;
  // The dimension: by `index` if that is set.
  Name dimension;
  std::optional<int> index;
  std::optional<Bounds> bounds;
  // A partition is a count of even terms, or named peaks.
  int even_terms = 0;
  std::vector<NamedPeak> peaks;
  bool optional = false;
};

struct TermDeclaration {
  Name variable;
  Term term;
};

using Declaration = std::variant<VariableDeclaration, TermDeclaration>;

struct ClauseSyntax {
  Name variable;
  // As written; the last applies first.
  std::vector<Hedge> hedges;
  // With `near` set, only the position counts.
  Name term;
  std::optional<double> near;
  std::optional<double> within;
};

struct Expression {
  enum class Kind : uint8_t { kClause, kNot, kAnd, kOr };

  Kind kind = Kind::kClause;
  // Into Program::clauses.
  int clause = 0;
  std::vector<Expression> operands;
  // Counts in the `and` or `or` that holds this expression.
  double weight = 1;
};

struct Program {
  std::vector<Declaration> declarations;
  std::vector<ClauseSyntax> clauses;
  // Unset if the text only declares.
  std::optional<Expression> goal;
  Position end;
};

absl::StatusOr<Program> Parse(absl::string_view text, size_t max_bytes = kMaxGoalBytes);

// "if CONDITION then ACTION;"
struct RuleSyntax {
  // Declares nothing.
  Program condition;
  Name action;
};

struct RuleListSyntax {
  std::vector<Declaration> declarations;
  std::vector<RuleSyntax> rules;
};

// Declarations, then at least one rule.
absl::StatusOr<RuleListSyntax> ParseRuleList(absl::string_view text);

}  // namespace quarry::fuzzy
