// quarry: parses the command line and runs one of the commands that have added themselves.

#include <cstdio>
#include <cstdlib>
#include <map>

#include "CLI/CLI.hpp"
#include "absl/synchronization/mutex.h"
#include "cli/frame/command.h"
#include "cli/frame/settings.h"

namespace quarry::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;
constexpr int kExitInterrupted = 130;

void AddToParser(CLI::App& parser, Argument& argument) {
  CLI::Option* option = argument.kind == Argument::Kind::kFlag
                            ? parser.add_flag(argument.name)
                            : parser.add_option(argument.name)->type_name(argument.value_name);
  option->description(argument.help)->required(argument.required);
  if (argument.kind == Argument::Kind::kRepeated) option->take_all();
  option->each([&argument](const std::string& text) {
    const absl::Status status = argument.take(argument.typed.emplace_back(text));
    if (!status.ok()) throw CLI::ValidationError(std::string(status.message()));
  });
}

// The parser keeps unknown words, so that the error can name the choices.
absl::Status CheckWords(const CLI::App& top, const CLI::App& chosen) {
  const std::vector<std::string> extras = top.remaining(/*recurse=*/true);
  std::vector<std::string> choices;
  if (extras.empty() || extras[0][0] != '-') {
    for (const CLI::App* command : chosen.get_subcommands({}))
      choices.push_back(command->get_name());
    if (!choices.empty()) return UnknownName("command", extras.empty() ? "" : extras[0], choices);
    if (extras.empty()) return absl::OkStatus();
    return InvalidArgument("unexpected argument ", Quoted(extras[0]),
                           "; put a value of several words in quotes, and repeat a flag for each "
                           "of its values");
  }
  for (const CLI::App* parser : {&chosen, &top}) {
    for (const CLI::Option* option : parser->get_options()) {
      if (!option->get_positional()) choices.push_back(option->get_name());
    }
    if (&chosen == &top) break;
  }
  const std::string option = Options::CanonicalName(extras[0].substr(0, extras[0].find('=')));
  if (std::ranges::count(choices, "--set") > 0 && option.starts_with("__") &&
      IsLearnerOption(option.substr(2))) {
    return InvalidArgument("unknown flag ", Quoted(extras[0]),
                           "; a learner's option is given as --set ", option.substr(2), "=VALUE");
  }
  std::ranges::sort(choices, {}, &std::string::size);
  const std::string closest = ClosestName(extras[0], choices);
  return InvalidArgument("unknown flag ", Quoted(extras[0]),
                         closest.empty() ? "; see --help" : "; did you mean " + closest + "?");
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

int Fail(const absl::Status& status, int code) {
  Note(absl::StrCat("quarry: ", status.message()));
  return code;
}

int Main(int argc, char** argv) {
  GlobalFlags flags;
  CLI::App top("Trains, inspects and compares learners on a Quarry server.", "quarry");
  top.fallthrough()->allow_extras()->require_subcommand(0, 1);
  top.footer("Every command takes --json, --server and --credentials.");
  top.set_version_flag("--version", "quarry " QUARRY_VERSION);
  top.add_option("--server", flags.server, "HOST:PORT or unix:PATH [QUARRY_SERVER]")
      ->type_name("ADDRESS");
  top.add_option("--credentials", flags.credentials,
                 "A file from `quarryd credentials` [QUARRY_CREDENTIALS]")
      ->type_name("FILE");
  top.add_flag("--json", flags.json, "Print one JSON object, or one a line for a stream");

  std::map<std::string, CLI::App*> parsers = {{"", &top}};
  std::map<const CLI::App*, Command*> commands;
  for (const auto& [name, entry] : Commands()) {
    const size_t last_word = name.rfind(' ') + 1;
    CLI::App* parent = parsers.at(name.substr(0, last_word));
    CLI::App* parser = parsers[name + " "] =
        parent->add_subcommand(name.substr(last_word), entry.help);
    if (!entry.command) continue;
    commands[parser] = entry.command.get();
    // Declaring every command's flags would be a good part of the time that a short run takes.
    parser->preparse_callback([parser, &command = *entry.command](size_t) {
      for (Argument& argument : command.arguments().all()) AddToParser(*parser, argument);
    });
  }

  // The parser takes the words last first. `quarry help train` is `quarry train --help`.
  std::vector<std::string> words(std::reverse_iterator(argv + argc),
                                 std::reverse_iterator(argv + 1));
  if (!words.empty() && words.back() == "help") {
    words.pop_back();
    words.insert(words.begin(), "--help");
  }
  try {
    top.parse(words);
  } catch (const CLI::ParseError& error) {
    return top.exit(error) == 0 ? 0 : kExitUsage;
  }
  const CLI::App* chosen = &top;
  while (!chosen->get_subcommands().empty()) chosen = chosen->get_subcommands().front();
  if (!commands.contains(chosen) && top.remaining_size(/*recurse=*/true) == 0) {
    Note(top.help());
    return kExitUsage;
  }
  if (absl::Status stray = CheckWords(top, *chosen); !stray.ok()) return Fail(stray, kExitUsage);

  // Either flag sets both variables aside, so that a command never goes half one way.
  if (flags.server.empty() && flags.credentials.empty()) {
    flags.server = Variable("QUARRY_SERVER");
    flags.credentials = Variable("QUARRY_CREDENTIALS");
  }
  Context context(flags);
  const absl::Status status = commands.at(chosen)->Run(context);
  if (Interrupted() && (status.ok() || absl::IsCancelled(status))) return kExitInterrupted;
  if (!status.ok()) return Fail(status, kExitFailure);
  if (std::ferror(stdout)) return Fail(absl::DataLossError("cannot write to stdout"), kExitFailure);
  return 0;
}

}  // namespace
}  // namespace quarry::cli

int main(int argc, char** argv) {
  // Debian's Abseil checks every lock for deadlocks, which slows each step of a stream.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  try {
    return quarry::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "quarry: %s\n", error.what());
    return quarry::cli::kExitFailure;
  }
}
