// A command is one file, which adds itself before main starts:
//
//   const bool kRegistered = AddCommand<PauseCommand>("session pause", "Stop a session");
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "cli/frame/arguments.h"
#include "cli/frame/context.h"

namespace quarry::cli {

class Command {
 public:
  virtual ~Command() = default;

  virtual void Declare(Arguments& arguments) {}
  // An error goes to stderr and makes the exit code 1, or 130 after an interrupt.
  virtual absl::Status Run(Context& context) = 0;

  // As declared, with what was typed for each.
  Arguments& arguments() {
    if (!std::exchange(declared_, true)) Declare(arguments_);
    return arguments_;
  }

 private:
  Arguments arguments_;
  bool declared_ = false;
};

struct CommandEntry {
  std::string help;
  // Null for a word that only groups other commands.
  std::unique_ptr<Command> command;
};

// By name, so a group comes before its members.
inline std::map<std::string, CommandEntry>& Commands() {
  static std::map<std::string, CommandEntry> commands;
  return commands;
}

template <typename T>
bool AddCommand(const std::string& name, const std::string& help) {
  return Commands().try_emplace(name, CommandEntry{help, std::make_unique<T>()}).second;
}

// The "session" of "session pause".
inline bool AddCommandGroup(const std::string& name, const std::string& help) {
  return Commands().try_emplace(name, CommandEntry{help}).second;
}

}  // namespace quarry::cli
