// `quarry rules` and `quarry export`, which choose a policy or a list in words in the same way.
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "analysis/export.h"
#include "analysis/map_rules.h"
#include "analysis/word_rules.h"
#include "cli/frame/checkpoint_argument.h"
#include "cli/frame/command.h"
#include "cli/frame/reports.h"
#include "cli/frame/session_draft.h"
#include "store/atomic_file.h"
#include "text/decode.h"
#include "text/layout.h"

namespace quarry::cli::rules_command {
namespace {

constexpr int kListedByDefault = 20;

struct PolicyChoice {
  void Declare(Arguments& arguments, const std::string& max_rules_help) {
    arguments.Add("CHECKPOINT", checkpoint, kCheckpointHelp).Required();
    arguments.Add("--seat SEAT", seat, "In a game, whose policy [the first learner's]");
    arguments.Add("--words", words, "Distil a short list of rules in words from the policy");
    arguments.Add("--max-rules N", max_rules, max_rules_help);
    arguments.Add("--list FILE", list, "Use this list of rules in words instead of distilling one");
  }

  bool in_words() const { return words || !list.empty(); }

  absl::StatusOr<TrainedSeat> Load(const Context& context) const {
    if (max_rules == 0) return InvalidArgument("--max-rules is 0; choose 1 or more");
    if (max_rules && !list.empty()) {
      return InvalidArgument("--list is used as it is written; leave out --max-rules");
    }
    QUARRY_ASSIGN_OR_RETURN(const Snapshot snapshot, LoadCheckpoint(context, checkpoint));
    return TrainedSeat::Load(snapshot, seat);
  }

  absl::StatusOr<std::string> Words(const TrainedSeat& trained) const {
    if (list.empty()) {
      Note("searching for a list of rules, which takes some seconds");
      return DistilRules(trained, max_rules.value_or(0));
    }
    QUARRY_ASSIGN_OR_RETURN(const std::string bytes,
                            ReadUserFile(list, fuzzy::kMaxDeclarationBytes));
    QUARRY_ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes));
    QUARRY_RETURN_IF_ERROR(CompileRules(trained, text).status());
    return text;
  }

  std::string checkpoint;
  std::string seat;
  bool words = false;
  std::optional<int> max_rules;
  std::string list;
};

// A list may have been edited by hand since it was written, so replacing a file is asked for.
struct OutputFile {
  void Declare(Arguments& arguments, const std::string& help) {
    arguments.Add("--out FILE", path, help);
    arguments.Add("--force", force, "Replace that file if it exists");
  }

  absl::Status Check() const {
    std::error_code ignored;
    if (force || !std::filesystem::exists(path, ignored)) return absl::OkStatus();
    return InvalidArgument(Quoted(path), " exists; choose another name, or add --force");
  }

  absl::Status Save(absl::string_view text) const {
    return WriteAtomically(LocalFileSystem(), path, text);
  }

  std::string path;
  bool force = false;
};

std::string MapRulesText(const v1::MapRules& map) {
  const bool in_words = !map.rules(0).words().empty();
  std::vector<std::string> headings = {"use"};
  if (in_words) headings.emplace_back("if");
  for (const v1::Dimension& dimension : map.observation()) {
    const std::string unit = dimension.unit().empty() ? "" : " (" + dimension.unit() + ")";
    if (!in_words) headings.push_back(dimension.name() + unit);
  }
  headings.insert(headings.end(), {"then", "lead"});
  TextTable table(headings);
  double shown = 0;
  for (const v1::MapRule& rule : map.rules()) {
    std::vector<std::string> row = {absl::StrFormat("%.1f%%", 100 * rule.share())};
    if (in_words) row.push_back(rule.words());
    for (int i = 0; i < rule.centre_size() && !in_words; ++i) {
      const v1::Dimension& dimension = map.observation(i);
      const float label = rule.centre(i) - dimension.low();
      const bool labelled =
          label >= 0 && label < dimension.labels_size() && label == std::floor(label);
      row.push_back(labelled ? dimension.labels(label) : FormatNumber(rule.centre(i)));
    }
    row.insert(row.end(),
               {rule.action_label(), rule.has_margin() ? FormatNumber(rule.margin()) : ""});
    table.Add(std::move(row));
    shown += rule.share();
  }
  std::string text = absl::StrCat(map.learner(), " has ", FormatCount(map.total()),
                                  " rules, most used first. Each gives what the ", "policy does ",
                                  in_words ? "in a state" : "near a state",
                                  ",\nand the lead in value of that action over the next best.\n\n",
                                  table.Render());
  if (map.rules_size() == map.total()) return text;
  return absl::StrCat(absl::StripSuffix(text, "\n"), "\n\nThese ", map.rules_size(), " hold ",
                      FormatShare(shown),
                      " of the experience. --all lists the rest; --words distils a few in words.");
}

std::string WordRulesText(const v1::WordRules& list) {
  std::string text;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripTrailingAsciiWhitespace(list.text()), '\n')) {
    absl::StrAppend(&text, Printable(line), "\n");
  }
  // As comments, so that all that is printed is itself a list.
  absl::StrAppend(&text, "\n# ", list.rules_size(), list.rules_size() == 1 ? " rule" : " rules",
                  ", with the policy's action in ", FormatShare(list.agreement()),
                  " of its states.");
  if (!list.has_score()) {
    return text + "\n# Not scored: the checkpoint's episodes need a client to play them.";
  }
  return absl::StrCat(text, "\n# The rules:  ", FormatScore(list.score()),
                      list.solved() ? " (solved)" : "",
                      "\n# The policy: ", FormatScore(list.policy_score()));
}

class Rules : public Command {
  void Declare(Arguments& arguments) override {
    policy_.Declare(arguments, "At most this many [20; with --words, 12; with --json, all]");
    arguments.Add("--all", all_, "List every rule of the map");
    evaluation_.Declare(arguments);
    out_.Declare(arguments, "Save the list in words here");
  }

  absl::Status Run(Context& context) override {
    QUARRY_RETURN_IF_ERROR(out_.Check());
    QUARRY_ASSIGN_OR_RETURN(TrainedSeat seat, policy_.Load(context));
    if (policy_.in_words()) return ShowWords(context, seat);
    if (!out_.path.empty()) {
      return InvalidArgument("--out saves a list in words; add --words, or use `quarry export`");
    }
    const int most = all_ ? 0 : policy_.max_rules.value_or(context.json() ? 0 : kListedByDefault);
    QUARRY_ASSIGN_OR_RETURN(const v1::MapRules map, ListMapRules(seat, most));
    context.Print(map, MapRulesText(map));
    return absl::OkStatus();
  }

  absl::Status ShowWords(const Context& context, const TrainedSeat& seat) const {
    QUARRY_ASSIGN_OR_RETURN(const auto config, evaluation_.Build(seat.session().config().env()));
    QUARRY_ASSIGN_OR_RETURN(const std::string text, policy_.Words(seat));
    QUARRY_ASSIGN_OR_RETURN(const v1::WordRules list, EvaluateRules(seat, text, config));
    if (!out_.path.empty()) QUARRY_RETURN_IF_ERROR(out_.Save(text));
    context.Print(list, WordRulesText(list));
    return absl::OkStatus();
  }

  PolicyChoice policy_;
  bool all_ = false;
  EvaluationDraft evaluation_;
  OutputFile out_;
};

class ExportPolicy : public Command {
  void Declare(Arguments& arguments) override {
    policy_.Declare(arguments, "Distil at most this many rules in words [12]");
    arguments
        .Add("--format fll|json|c", request_.format,
             "For fuzzylite, any program, or a C99 compiler")
        .Required();
    arguments.Add("--name NAME", request_.name, "Starts every name in the C header [policy]");
    out_.Declare(arguments, "Write here instead of to stdout");
  }

  absl::Status Run(Context& context) override {
    QUARRY_RETURN_IF_ERROR(CheckExportRequest(request_));
    QUARRY_RETURN_IF_ERROR(out_.Check());
    QUARRY_ASSIGN_OR_RETURN(const TrainedSeat seat, policy_.Load(context));
    if (policy_.in_words() || policy_.max_rules) {
      QUARRY_ASSIGN_OR_RETURN(request_.rules, policy_.Words(seat));
    }
    QUARRY_ASSIGN_OR_RETURN(const std::string text, Export(seat, request_));
    Json result = Json::Object({{"format", request_.format}, {"bytes", uint64_t{text.size()}}});
    if (!out_.path.empty()) {
      QUARRY_RETURN_IF_ERROR(out_.Save(text));
      context.Print(
          result.Set("file", out_.path),
          absl::StrCat("Wrote ", Printable(out_.path), " (", FormatBytes(text.size()), ")"));
    } else if (context.json() && !absl::EqualsIgnoreCase(request_.format, "json")) {
      context.Print(result.Set("text", text), "");
    } else {
      Write(text);
    }
    return absl::OkStatus();
  }

  PolicyChoice policy_;
  ExportRequest request_;
  OutputFile out_;
};

const bool kRegistered =
    AddCommand<Rules>("rules", "Show a checkpoint's map as rules, or distil a few in words") &&
    AddCommand<ExportPolicy>("export", "Write a policy as FLL, JSON or a C header");

}  // namespace
}  // namespace quarry::cli::rules_command
