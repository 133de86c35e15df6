// Options, as `envs` and `learners` show them.
#pragma once

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/status.h"
#include "quarry/v1/catalog_service.pb.h"
#include "text/layout.h"

namespace quarry::cli {

using OptionInfos = google::protobuf::RepeatedPtrField<v1::OptionInfo>;

inline std::string OptionDefaults(const OptionInfos& options) {
  return absl::StrJoin(options, " ", [](std::string* text, const v1::OptionInfo& option) {
    absl::StrAppend(text, option.name(), "=", option.default_value());
  });
}

inline std::string OptionTable(const OptionInfos& options) {
  if (options.empty()) return "";
  TextTable table({"option", "default", "meaning"});
  for (const v1::OptionInfo& option : options) {
    table.Add({option.name(), option.default_value(), option.help()});
    table.Add({"", "", "(" + option.allowed() + ")"});
  }
  return "\n" + table.Render("  ");
}

// By name, in any letter case.
template <typename Info>
absl::StatusOr<Info> FindInfo(const google::protobuf::RepeatedPtrField<Info>& infos,
                              absl::string_view kind, const std::string& typed) {
  std::vector<std::string> names;
  for (const Info& info : infos) {
    if (absl::EqualsIgnoreCase(info.name(), typed)) return info;
    if constexpr (requires { info.aliases(); }) {
      for (const std::string& alias : info.aliases()) {
        if (absl::EqualsIgnoreCase(alias, typed)) return info;
      }
    }
    names.push_back(info.name());
  }
  return UnknownName(kind, typed, names);
}

}  // namespace quarry::cli
