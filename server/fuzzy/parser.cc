// Recursive descent: a method for each rule of the grammar.
#include <algorithm>
#include <cmath>
#include <span>

#include "absl/strings/match.h"
#include "fuzzy/syntax.h"

namespace quarry::fuzzy {
namespace {

using TokenKind = Token::Kind;

// What people write for a keyword, from habit in other languages.
struct Habit {
  const char* written;
  const char* keyword;
};
constexpr Habit kHabits[] = {{"&", "and"}, {",", "and"},  {"but", "and"}, {"|", "or"},
                             {"=", "is"},  {"are", "is"}, {"to", ".."},   {":", "="}};

class Parser {
 public:
  explicit Parser(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  absl::StatusOr<Program> ParseProgram() && {
    QUARRY_RETURN_IF_ERROR(ParseDeclarations());
    if (Peek().kind != TokenKind::kEnd) {
      QUARRY_ASSIGN_OR_RETURN(program_.goal, ParseOr(0));
      if (!Accept(";")) Accept(".");
      if (Sees("var") || Sees("term")) {
        return ErrorAt(Peek().at, "declarations come before the goal; move this one up");
      }
      if (Peek().kind != TokenKind::kEnd) {
        return Expected("\"and\", \"or\" or the end of the goal", {"and", "or", "with", "within"});
      }
    }
    program_.end = Peek().at;
    return std::move(program_);
  }

  absl::StatusOr<RuleListSyntax> ParseRules() && {
    constexpr char kForm[] = "a rule reads \"if velocity is low then left;\"";
    QUARRY_RETURN_IF_ERROR(ParseDeclarations());
    RuleListSyntax list{.declarations = std::exchange(program_, {}).declarations};
    do {
      if (list.rules.size() == kMaxRules) {
        return ErrorAt(Peek().at, "a list may have at most ", kMaxRules, " rules");
      }
      QUARRY_RETURN_IF_ERROR(Expect("if", kForm));
      QUARRY_ASSIGN_OR_RETURN(program_.goal, ParseOr(0));
      QUARRY_RETURN_IF_ERROR(Expect("then", kForm));
      QUARRY_ASSIGN_OR_RETURN(Name action, ParseName("an action", kForm));
      list.rules.push_back({std::exchange(program_, {}), std::move(action)});
      // The word "if" is enough to part two rules.
      Accept(";");
    } while (Peek().kind != TokenKind::kEnd);
    return list;
  }

 private:
  const Token& Peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }

  bool Sees(absl::string_view text, size_t ahead = 0) const {
    const Token& token = Peek(ahead);
    return token.kind != TokenKind::kQuotedName && absl::EqualsIgnoreCase(token.text, text);
  }

  bool SeesName(size_t ahead = 0) const {
    return Peek(ahead).kind == TokenKind::kWord || Peek(ahead).kind == TokenKind::kQuotedName;
  }

  bool Accept(absl::string_view text) {
    const bool seen = Sees(text);
    next_ += seen;
    return seen;
  }

  std::optional<int> AcceptOneOf(std::span<const char* const> words) {
    for (int i = 0; i < std::ssize(words); ++i) {
      if (Accept(words[i])) return i;
    }
    return std::nullopt;
  }

  std::string Suggestion(const std::vector<std::string>& keywords) const {
    if (Sees(",") && Peek(1).kind == TokenKind::kNumber) return "; write decimals with a point";
    if (Sees("<") || Sees(">"))
      return "; compare with words, as in \"x is low\" or \"x is near 1\"";
    if (Sees("\"") || Sees("'")) return "; put a name with spaces in back-quotes";
    std::string meant = SeesName() ? ClosestName(Peek().text, keywords) : "";
    for (const Habit& habit : kHabits) {
      if (Sees(habit.written) && std::ranges::count(keywords, habit.keyword)) meant = habit.keyword;
    }
    return meant.empty() ? "" : absl::StrCat("; did you mean \"", meant, "\"?");
  }

  // `remedy` is given when nothing more particular suggests itself.
  absl::Status Expected(absl::string_view what, const std::vector<std::string>& keywords = {},
                        absl::string_view remedy = "") const {
    const std::string suggestion = Suggestion(keywords);
    return ErrorAt(Peek().at, "expected ", what,
                   next_ == 0 ? "" : " after " + Quoted(tokens_[next_ - 1].text),
                   Peek().kind == TokenKind::kEnd ? "" : ", not " + Quoted(Peek().text),
                   suggestion.empty() && !remedy.empty() ? absl::StrCat("; ", remedy) : suggestion);
  }

  absl::Status Expect(const std::string& text, absl::string_view remedy = "") {
    return Accept(text) ? absl::OkStatus() : Expected(Quoted(text), {text}, remedy);
  }

  absl::StatusOr<Name> ParseName(absl::string_view what, absl::string_view remedy = "") {
    if (!SeesName() || Sees("and") || Sees("or") || Sees("is")) return Expected(what, {}, remedy);
    const Token& token = tokens_[next_++];
    return Name{token.text, token.at};
  }

  absl::StatusOr<double> ParseNumber() {
    if (Accept("zero")) return 0.0;
    if (Peek().kind != TokenKind::kNumber) {
      return Expected("a number", {"zero"}, "write it in digits, as in -1.5");
    }
    return tokens_[next_++].number;
  }

  absl::Status ParseDeclarations() {
    while ((Sees("var") || Sees("term")) && !Sees("is", 1)) {
      QUARRY_RETURN_IF_ERROR(Accept("var") ? ParseVariable() : ParseTerm());
      QUARRY_RETURN_IF_ERROR(Expect(";"));
    }
    return absl::OkStatus();
  }

  absl::Status ParseVariable() {
    constexpr char kForm[] = "declare it as in \"var x = obs.position in -1 .. 1;\"";
    VariableDeclaration variable;
    QUARRY_ASSIGN_OR_RETURN(variable.name, ParseName("a name", kForm));
    QUARRY_RETURN_IF_ERROR(Expect("=", kForm));
    if (Accept("info")) {
      variable.source = Source::kInfo;
    } else if (!Accept("obs")) {
      return Expected("\"obs\" or \"info\"", {"obs", "info"}, kForm);
    }
    if (Accept("[")) {
      variable.dimension.at = Peek().at;
      QUARRY_ASSIGN_OR_RETURN(const double index, ParseNumber());
      if (index < 0 || index > 1e9 || index != std::floor(index)) {
        return ErrorAt(variable.dimension.at, "index ", index, " is not a whole number from 0 up");
      }
      variable.index = static_cast<int>(index);
      QUARRY_RETURN_IF_ERROR(Expect("]"));
    } else {
      QUARRY_RETURN_IF_ERROR(Expect(".", kForm));
      QUARRY_ASSIGN_OR_RETURN(variable.dimension, ParseName("a dimension's name", kForm));
    }
    if (Accept("in")) {
      QUARRY_ASSIGN_OR_RETURN(variable.bounds, ParseBounds());
    }
    if (Accept("partition")) QUARRY_RETURN_IF_ERROR(ParsePartition(variable));
    variable.optional = Accept("optional");
    if (!Sees(";"))
      return Expected("\";\"", {"in", "partition", "optional"}, "it ends each declaration");
    program_.declarations.emplace_back(std::move(variable));
    return absl::OkStatus();
  }

  absl::StatusOr<Bounds> ParseBounds() {
    const Position at = Peek().at;
    QUARRY_ASSIGN_OR_RETURN(const double low, ParseNumber());
    QUARRY_RETURN_IF_ERROR(Expect("..", "write bounds as in \"in -1 .. 1\""));
    QUARRY_ASSIGN_OR_RETURN(const double high, ParseNumber());
    if (low < high) return Bounds{low, high};
    return ErrorAt(at, "the bounds ", low, " .. ", high, " are empty; give the lower one first");
  }

  absl::Status ParsePartition(VariableDeclaration& variable) {
    constexpr char kForm[] = "give 3, 5 or 7, or named peaks as in \"cold 0, mild 15, hot 30\"";
    const Position at = Peek().at;
    if (Sees("3") || Sees("5") || Sees("7")) {
      variable.even_terms = static_cast<int>(tokens_[next_++].number);
      return absl::OkStatus();
    }
    do {
      QUARRY_ASSIGN_OR_RETURN(const Name name, ParseName("a partition", kForm));
      QUARRY_ASSIGN_OR_RETURN(const double peak, ParseNumber());
      if (!variable.peaks.empty() && peak <= variable.peaks.back().at) {
        return ErrorAt(name.at, "peak ", peak, " is not above the one before; list them rising");
      }
      variable.peaks.push_back({name.text, peak});
    } while (Accept(","));
    if (variable.peaks.size() >= 2 && variable.peaks.size() <= kMaxPeaks) return absl::OkStatus();
    return ErrorAt(at, "a partition needs 2 to ", kMaxPeaks, " peaks");
  }

  absl::Status ParseTerm() {
    constexpr char kForm[] = "declare it as in \"term price.cheap = ramp(200, 100);\"";
    Accept("term");
    QUARRY_ASSIGN_OR_RETURN(Name variable, ParseName("a variable", kForm));
    QUARRY_RETURN_IF_ERROR(Expect(".", kForm));
    QUARRY_ASSIGN_OR_RETURN(Name name, ParseName("a name for the term", kForm));
    QUARRY_RETURN_IF_ERROR(Expect("=", kForm));
    const Position at = Peek().at;
    const std::optional<int> shape = AcceptOneOf(Term::kShapeNames);
    if (!shape) {
      return Expected("triangle, trapezoid, ramp or gaussian",
                      {Term::kShapeNames.begin(), Term::kShapeNames.end()});
    }
    QUARRY_RETURN_IF_ERROR(Expect("(", kForm));
    std::vector<double> parameters;
    do {
      QUARRY_ASSIGN_OR_RETURN(parameters.emplace_back(), ParseNumber());
    } while (parameters.size() <= 4 && Accept(","));
    absl::StatusOr<Term> term =
        Term::Create(std::move(name.text), static_cast<Term::Shape>(*shape), std::move(parameters));
    if (!term.ok()) return ErrorAt(at, term.status().message());
    program_.declarations.emplace_back(TermDeclaration{std::move(variable), *std::move(term)});
    return Expect(")", kForm);
  }

  // A lone operand stands for the whole, and keeps its weight for whatever holds that.
  static Expression Collapsed(Expression list) {
    return list.operands.size() == 1 ? std::move(list.operands[0]) : std::move(list);
  }

  // The result has no weight of its own: a weighted item alone counts as an `and` of one.
  absl::StatusOr<Expression> ParseOr(int depth) {
    Expression any{.kind = Expression::Kind::kOr};
    do {
      Expression all{.kind = Expression::Kind::kAnd};
      do {
        QUARRY_ASSIGN_OR_RETURN(all.operands.emplace_back(), ParseItem(depth));
      } while (Accept("and"));
      any.operands.push_back(Collapsed(std::move(all)));
    } while (Accept("or"));
    if (any.operands.size() > 1 || any.operands[0].weight == 1) return Collapsed(std::move(any));
    any.kind = Expression::Kind::kAnd;
    return any;
  }

  absl::StatusOr<Expression> ParseItem(int depth) {
    Expression item;
    if (Accept("not")) {
      if (!Sees("(")) return Expected("\"(\"", {}, "write \"not (x is low)\" or \"x is not low\"");
      item.kind = Expression::Kind::kNot;
      QUARRY_ASSIGN_OR_RETURN(item.operands.emplace_back(), ParseGroup(depth));
    } else {
      QUARRY_ASSIGN_OR_RETURN(item, Sees("(") ? ParseGroup(depth) : ParseClause());
    }
    if (Accept("with")) {
      const Position at = Peek().at;
      QUARRY_ASSIGN_OR_RETURN(item.weight, ParseNumber());
      if (item.weight < 0 || item.weight > 1) {
        return ErrorAt(at, "weight ", item.weight, " is outside 0..1");
      }
    }
    return item;
  }

  absl::StatusOr<Expression> ParseGroup(int depth) {
    const Position open = Peek().at;
    if (depth == kMaxNesting) {
      return ErrorAt(open, "brackets nest more than ", kMaxNesting, " deep; flatten the goal");
    }
    Accept("(");
    QUARRY_ASSIGN_OR_RETURN(Expression inside, ParseOr(depth + 1));
    if (Accept(")")) return inside;
    return Expected(
        "\")\"", {"and", "or", "with", "within"},
        absl::StrCat("close the bracket at line ", open.line, ", column ", open.column));
  }

  absl::StatusOr<Expression> ParseClause() {
    constexpr char kForm[] = "a clause reads \"position is very high\" or \"position is near 1\"";
    if (program_.clauses.size() == kMaxClauses) {
      return ErrorAt(Peek().at, "a goal may have at most ", kMaxClauses, " clauses");
    }
    ClauseSyntax clause;
    QUARRY_ASSIGN_OR_RETURN(clause.variable, ParseName("a variable", kForm));
    if (SeesName() && Sees("is", 1)) {
      return ErrorAt(Peek().at, "a variable's name is one word; did you mean ",
                     Quoted(absl::StrCat("`", clause.variable.text, " ", Peek().text, "`")), "?");
    }
    QUARRY_RETURN_IF_ERROR(Expect("is", kForm));
    while (const std::optional<int> hedge = AcceptOneOf(kHedgeNames)) {
      clause.hedges.push_back(static_cast<Hedge>(*hedge));
      if (clause.hedges.size() > kMaxHedges) {
        return ErrorAt(tokens_[next_ - 1].at, "a clause may have at most ", kMaxHedges, " hedges");
      }
    }
    clause.term.at = Peek().at;
    QUARRY_RETURN_IF_ERROR(Accept("near") ? ParseNear(clause) : ParseTermName(clause));
    program_.clauses.push_back(std::move(clause));
    return Expression{.clause = static_cast<int>(program_.clauses.size()) - 1};
  }

  absl::Status ParseNear(ClauseSyntax& clause) {
    QUARRY_ASSIGN_OR_RETURN(clause.near, ParseNumber());
    if (!Accept("within")) return absl::OkStatus();
    const Position at = Peek().at;
    QUARRY_ASSIGN_OR_RETURN(clause.within, ParseNumber());
    if (*clause.within > 0) return absl::OkStatus();
    return ErrorAt(at, "\"within\" needs a width above 0, not ", *clause.within);
  }

  absl::Status ParseTermName(ClauseSyntax& clause) {
    if (Peek().kind == TokenKind::kNumber) {
      return Expected("a term", {}, absl::StrCat("did you mean \"near ", Peek().number, "\"?"));
    }
    // A word before a number or a closing word is a slip for "near" or for a hedge.
    if (SeesName() && (Peek(1).kind == TokenKind::kNumber || Sees("zero", 1) || Sees("to", 1))) {
      return Expected("a term or \"near\"", {"near"}, "to name a place, write \"near 1\"");
    }
    const std::vector<std::string> hedges(kHedgeNames.begin(), kHedgeNames.end());
    if (SeesName() && SeesName(1) && !Sees("and", 1) && !Sees("or", 1) && !Sees("with", 1) &&
        !Sees("then", 1) && !Sees("is", 2) && !Sees("is", 3)) {
      return Expected("a hedge", hedges, "the hedges are very, somewhat, extremely and not");
    }
    QUARRY_ASSIGN_OR_RETURN(clause.term, ParseName("a term", "try low, medium, high or near 0"));
    return absl::OkStatus();
  }

  std::vector<Token> tokens_;
  size_t next_ = 0;
  Program program_;
};

absl::StatusOr<Parser> ParserOf(absl::string_view text, size_t max_bytes) {
  if (text.size() > max_bytes) {
    return InvalidArgument("the text has ", text.size(), " bytes; the limit is ", max_bytes);
  }
  QUARRY_ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenize(text));
  return Parser(std::move(tokens));
}

}  // namespace

absl::StatusOr<Program> Parse(absl::string_view text, size_t max_bytes) {
  QUARRY_ASSIGN_OR_RETURN(Parser parser, ParserOf(text, max_bytes));
  return std::move(parser).ParseProgram();
}

absl::StatusOr<RuleListSyntax> ParseRuleList(absl::string_view text) {
  QUARRY_ASSIGN_OR_RETURN(Parser parser, ParserOf(text, kMaxDeclarationBytes));
  return std::move(parser).ParseRules();
}

}  // namespace quarry::fuzzy
