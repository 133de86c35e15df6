#include "fuzzy/vocabulary.h"

#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/names.h"

namespace quarry::fuzzy {
namespace {

// By default, `near` falls to 0.61 at this share of the range.
constexpr double kNearWidthShare = 1.0 / 8;

// Gymnasium spaces often write the largest float for "no bound".
std::optional<Bounds> BoundsOf(const Dimension& dimension) {
  if (dimension.low < -kLargestNumber || dimension.high > kLargestNumber) return std::nullopt;
  return Bounds{dimension.low, dimension.high};
}

absl::Status RequireRange(const Variable& variable, Position at, absl::string_view alternative) {
  if (variable.bounds && variable.bounds->low < variable.bounds->high) return absl::OkStatus();
  if (variable.bounds) {
    return ErrorAt(at, Quoted(variable.name), " has no spread: it is always ",
                   variable.bounds->low);
  }
  return ErrorAt(at, Quoted(variable.name), " is unbounded; declare \"var ",
                 Spelling(variable.name), variable.source == Source::kInfo ? " = info." : " = obs.",
                 Spelling(variable.dimension.name), " in LOW .. HIGH;\" before the goal",
                 alternative);
}

void AddAutomaticTerms(Variable& variable, bool partitioned_evenly) {
  const Dimension& dimension = variable.dimension;
  for (int i = 0; i < std::ssize(dimension.labels); ++i) {
    const double value = dimension.low + i;
    variable.terms.push_back(
        {dimension.labels[i], Term::Shape::kTriangle, {value - 1, value, value + 1}});
  }
  if (partitioned_evenly || !variable.bounds) return;
  const auto [low, high] = *variable.bounds;
  if (low == high) return;
  variable.terms.push_back({"low", Term::Shape::kRamp, {high, low}});
  variable.terms.push_back({"medium", Term::Shape::kTriangle, {low, (low + high) / 2, high}});
  variable.terms.push_back({"high", Term::Shape::kRamp, {low, high}});
}

std::vector<Term> LatestOfEachName(const std::vector<Term>& declared) {
  std::vector<Term> terms;
  std::map<std::string, size_t> places;
  for (const Term& term : declared) {
    const auto [place, is_new] = places.try_emplace(FoldedName(term.name), terms.size());
    (is_new ? terms.emplace_back() : terms[place->second]) = term;
  }
  return terms;
}

const Term* TermNamed(const Variable& variable, absl::string_view folded) {
  const auto found = std::ranges::find_if(
      variable.terms, [folded](const Term& term) { return FoldedName(term.name) == folded; });
  return found == variable.terms.end() ? nullptr : &*found;
}

absl::string_view SynonymOf(absl::string_view folded) {
  if (folded == "small") return "low";
  if (folded == "large") return "high";
  return folded == "average" ? "medium" : folded;
}

}  // namespace

Vocabulary::Vocabulary(Space observation, Space info)
    : observation_(std::move(observation)), info_(std::move(info)) {
  for (const Source source : {Source::kObservation, Source::kInfo}) {
    for (int i = 0; i < std::ssize(space(source)); ++i) {
      dimensions_[{source, FoldedName(space(source)[i].name)}].push_back(i);
    }
  }
}

absl::StatusOr<Vocabulary> Vocabulary::Create(Space observation, Space info,
                                              absl::string_view given,
                                              std::span<const Declaration> own) {
  const absl::StatusOr<Program> program = Parse(given, kMaxDeclarationBytes);
  QUARRY_RETURN_IF_ERROR(WithContext(program.status(), "the environment's declarations"));
  Vocabulary vocabulary(std::move(observation), std::move(info));
  vocabulary.Declare(program->declarations);
  vocabulary.Declare(own);
  std::set<std::string> checked;
  for (const Declaration& declaration : own) {
    const auto* term = std::get_if<TermDeclaration>(&declaration);
    const Name& name = term ? term->variable : std::get<VariableDeclaration>(declaration).name;
    if (checked.insert(name.text).second) QUARRY_RETURN_IF_ERROR(vocabulary.Find(name).status());
  }
  return vocabulary;
}

void Vocabulary::Declare(std::span<const Declaration> declarations) {
  for (const Declaration& declaration : declarations) {
    if (const auto* term = std::get_if<TermDeclaration>(&declaration)) {
      entries_[FoldedName(term->variable.text)].terms.push_back(term->term);
      continue;
    }
    const auto& variable = std::get<VariableDeclaration>(declaration);
    Entry& entry = entries_[FoldedName(variable.name.text)];
    if (variable.even_terms > 0 || !variable.peaks.empty()) entry.terms.clear();
    entry.variable = variable;
    entry.order = ++declared_;
  }
}

std::optional<int> Vocabulary::FindDimension(Source source, absl::string_view name) const {
  const auto found = dimensions_.find({source, FoldedName(name)});
  if (found == dimensions_.end()) return std::nullopt;
  if (found->second.size() == 1) return found->second[0];
  for (const int index : found->second) {
    if (space(source)[index].name == name) return index;
  }
  return std::nullopt;
}

std::vector<std::string> Vocabulary::VariableNames() const {
  std::set<std::string> names;
  for (const auto& [folded, entry] : entries_) {
    if (entry.variable) names.insert(entry.variable->name.text);
  }
  for (const Dimension& dimension : observation_) names.insert(dimension.name);
  for (const Dimension& dimension : info_) names.insert(dimension.name);
  return {names.begin(), names.end()};
}

absl::StatusOr<VariableDeclaration> Vocabulary::ImplicitDeclaration(const Name& name) const {
  const std::optional<int> observed = FindDimension(Source::kObservation, name.text);
  const std::optional<int> reported = FindDimension(Source::kInfo, name.text);
  if (observed && reported) {
    const std::string spelling = Spelling(name.text);
    return ErrorAt(name.at, Quoted(name.text), " is in both the observation and the info; declare ",
                   "\"var ", spelling, " = obs.", spelling, ";\" or the same with info");
  }
  if (observed || reported) {
    const Source source = observed ? Source::kObservation : Source::kInfo;
    const int index = observed ? *observed : *reported;
    return VariableDeclaration{
        .name = {space(source)[index].name, name.at}, .source = source, .index = index};
  }
  return ErrorAt(name.at, UnknownName("variable", name.text, VariableNames()).message());
}

absl::StatusOr<Variable> Vocabulary::Build(const VariableDeclaration& declaration) const {
  const Space& dimensions = space(declaration.source);
  const char* const kind = declaration.source == Source::kInfo ? "info" : "observation";
  const std::optional<int> index =
      declaration.index ? declaration.index
                        : FindDimension(declaration.source, declaration.dimension.text);
  if (!index) {
    return ErrorAt(declaration.dimension.at,
                   UnknownName(kind, declaration.dimension.text, Names(dimensions)).message());
  }
  if (*index >= std::ssize(dimensions)) {
    return ErrorAt(declaration.dimension.at, "index ", *index, " is past the ", kind, "'s ",
                   dimensions.size(), " dimensions, which count from 0");
  }
  Variable variable{declaration.name.text, declaration.source, *index, dimensions[*index]};
  variable.bounds = declaration.bounds ? declaration.bounds : BoundsOf(variable.dimension);
  variable.optional = declaration.optional;
  if (declaration.even_terms > 0) {
    QUARRY_RETURN_IF_ERROR(RequireRange(variable, declaration.name.at, ""));
    variable.partition =
        EvenPartition(declaration.even_terms, variable.bounds->low, variable.bounds->high);
  } else if (!declaration.peaks.empty()) {
    variable.partition = PartitionAt(declaration.peaks);
  }
  if (const auto entry = entries_.find(FoldedName(variable.name)); entry != entries_.end()) {
    variable.terms = LatestOfEachName(entry->second.terms);
  }
  variable.terms.insert(variable.terms.end(), variable.partition.begin(), variable.partition.end());
  AddAutomaticTerms(variable, declaration.even_terms > 0);
  return variable;
}

absl::StatusOr<Variable> Vocabulary::Find(const Name& name) const {
  const auto entry = entries_.find(FoldedName(name.text));
  if (entry != entries_.end() && entry->second.variable) return Build(*entry->second.variable);
  QUARRY_ASSIGN_OR_RETURN(const VariableDeclaration declaration, ImplicitDeclaration(name));
  return Build(declaration);
}

std::vector<Variable> Vocabulary::ObservedVariables() const {
  std::vector<Variable> variables;
  variables.reserve(observation_.size());
  for (int i = 0; i < std::ssize(observation_); ++i) {
    variables.push_back(*Build({.name = {observation_[i].name}, .index = i}));
  }
  std::vector<int> orders(variables.size());
  for (const auto& [folded, entry] : entries_) {
    if (!entry.variable || entry.variable->source != Source::kObservation) continue;
    absl::StatusOr<Variable> variable = Build(*entry.variable);
    if (!variable.ok() || entry.order < orders[variable->index]) continue;
    const int index = variable->index;
    orders[index] = entry.order;
    variables[index] = *std::move(variable);
  }
  return variables;
}

absl::StatusOr<Term> FindTerm(const Variable& variable, const ClauseSyntax& clause) {
  if (clause.near) {
    std::string name = absl::StrCat("near ", *clause.near);
    if (clause.within) {
      absl::StrAppend(&name, " within ", *clause.within);
      return Term{name, Term::Shape::kGaussian, {*clause.near, *clause.within}};
    }
    QUARRY_RETURN_IF_ERROR(RequireRange(variable, clause.variable.at,
                                        absl::StrCat(", or write \"", name, " within WIDTH\"")));
    const double width = (variable.bounds->high - variable.bounds->low) * kNearWidthShare;
    return Term{name, Term::Shape::kGaussian, {*clause.near, width}};
  }
  const std::string folded = FoldedName(clause.term.text);
  if (const Term* term = TermNamed(variable, folded)) return *term;
  const absl::string_view synonym = SynonymOf(folded);
  if (const Term* term = TermNamed(variable, synonym)) return *term;
  if (variable.terms.empty() || synonym == "low" || synonym == "medium" || synonym == "high") {
    QUARRY_RETURN_IF_ERROR(RequireRange(variable, clause.variable.at, ""));
  }
  std::vector<std::string> names;
  std::set<absl::string_view> seen;
  for (const Term& term : variable.terms) {
    if (seen.insert(term.name).second) names.push_back(term.name);
  }
  const std::string meant = folded == "zero" ? "near zero" : ClosestName(clause.term.text, names);
  return ErrorAt(
      clause.term.at, Quoted(variable.name), " has no term ", Quoted(clause.term.text),
      meant.empty() ? "; available: " : "; did you mean " + Quoted(meant) + "? Available: ",
      absl::StrJoin(names, ", "), ", near NUMBER");
}

}  // namespace quarry::fuzzy
