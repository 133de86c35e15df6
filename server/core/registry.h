#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "core/status.h"

namespace quarry {

// The environments or learners that are linked into this program. Each adds itself from its own
// file, before main starts:
//
//   const bool kRegistered = Environments::Add({.name = "CartPole-v1", ...});
template <typename Descriptor>
class Registry {
 public:
  static bool Add(const Descriptor& descriptor) {
    return Entries().try_emplace(descriptor.name, descriptor).second;
  }

  // In order of name.
  static std::vector<const Descriptor*> All() {
    std::vector<const Descriptor*> all;
    for (const auto& [name, descriptor] : Entries()) all.push_back(&descriptor);
    return all;
  }

  static std::vector<std::string> Names() {
    std::vector<std::string> names;
    for (const auto& [name, descriptor] : Entries()) names.push_back(name);
    return names;
  }

  // By name or alias, in any letter case.
  static absl::StatusOr<const Descriptor*> Find(absl::string_view typed) {
    const auto matches = [typed](const std::string& name) {
      return absl::EqualsIgnoreCase(name, typed);
    };
    for (const auto& [name, descriptor] : Entries()) {
      if (matches(name) || std::ranges::any_of(descriptor.aliases, matches)) return &descriptor;
    }
    return UnknownName(Descriptor::kKind, typed, Names());
  }

 private:
  static std::map<std::string, Descriptor>& Entries() {
    static std::map<std::string, Descriptor> entries;
    return entries;
  }
};

}  // namespace quarry
