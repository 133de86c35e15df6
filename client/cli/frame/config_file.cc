#include "cli/frame/config_file.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "cli/frame/settings.h"
#include "text/decode.h"
#include "text/number.h"
#include "yaml-cpp/yaml.h"

namespace quarry::cli {
namespace {

// Aliases let a small file stand for a huge one.
constexpr size_t kMostConfigText = 4 * kLargestConfig;

absl::Status AtLine(const YAML::Node& node, const absl::Status& status) {
  return WithContext(status, absl::StrCat("line ", node.Mark().line + 1));
}

std::string ScalarText(const YAML::Node& node) {
  // Text from a block or in quotes is kept as it is.
  return node.Tag() == "!" ? node.Scalar() : std::string(Trimmed(node.Scalar()));
}

class ConfigReader {
 public:
  absl::Status ReadDocument(const YAML::Node& document, const Arguments& keys) {
    std::vector<std::string> names;
    for (const Argument& argument : keys.all()) names.push_back(argument.key);
    if (!document.IsMap()) {
      return InvalidArgument(
          "expected lines of the form `key: value`, with a space after the colon",
          " and keys among: ", absl::StrJoin(names, ", "));
    }
    QUARRY_RETURN_IF_ERROR(CheckKeys(document));
    for (const auto& entry : document) {
      const auto key = std::ranges::find(
          keys.all(), Options::CanonicalName(ScalarText(entry.first)), &Argument::key);
      if (key == keys.all().end()) {
        return AtLine(entry.first, UnknownName("key", entry.first.Scalar(), names));
      }
      QUARRY_RETURN_IF_ERROR(ReadValue(entry.second, *key));
    }
    return absl::OkStatus();
  }

 private:
  static absl::Status CheckKeys(const YAML::Node& mapping) {
    std::set<std::string> seen;
    for (const auto& entry : mapping) {
      const std::string key = entry.first.IsScalar() ? ScalarText(entry.first) : "";
      if (key.empty() || absl::StrContains(key, '=')) {
        return AtLine(entry.first, InvalidArgument("expected `key: value`"));
      }
      if (!seen.insert(Options::CanonicalName(key)).second) {
        return AtLine(entry.first, InvalidArgument(Quoted(key), " is given twice"));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadValue(const YAML::Node& node, const Argument& argument) {
    if (node.IsNull()) return absl::OkStatus();
    if (node.IsScalar()) return Give(node, argument, ScalarText(node));
    if (argument.kind != Argument::Kind::kRepeated) {
      return AtLine(node, InvalidArgument(argument.key, " takes one value; check the indentation"));
    }
    if (node.IsMap()) return ReadMapping(node, argument, "");
    for (const YAML::Node& item : node) {
      if (item.IsSequence())
        return AtLine(item, InvalidArgument(argument.key, " has a list in a list"));
      QUARRY_RETURN_IF_ERROR(ReadValue(item, argument));
    }
    return absl::OkStatus();
  }

  absl::Status ReadMapping(const YAML::Node& mapping, const Argument& argument,
                           const std::string& outer) {
    QUARRY_RETURN_IF_ERROR(CheckKeys(mapping));
    for (const auto& entry : mapping) {
      const std::string name = outer + ScalarText(entry.first);
      if (entry.second.IsMap() && outer.empty()) {
        QUARRY_RETURN_IF_ERROR(ReadMapping(entry.second, argument, name + "."));
        continue;
      }
      QUARRY_ASSIGN_OR_RETURN(const std::string value, SettingText(entry.first, entry.second));
      QUARRY_RETURN_IF_ERROR(Give(entry.first, argument, absl::StrCat(name, "=", value)));
    }
    return absl::OkStatus();
  }

  static absl::StatusOr<std::string> SettingText(const YAML::Node& name, const YAML::Node& node) {
    if (node.IsScalar()) return ScalarText(node);
    std::string text;
    for (size_t i = 0; node.IsSequence() && i < node.size() && node[i].IsScalar(); ++i) {
      absl::StrAppend(&text, i == 0 ? "" : ", ", ScalarText(node[i]));
      if (i + 1 == node.size() || text.size() > kMostConfigText) return text;
    }
    return AtLine(name, InvalidArgument(Quoted(name.Scalar()), " needs a plain value"));
  }

  absl::Status Give(const YAML::Node& node, const Argument& argument, const std::string& text) {
    given_ += text.size() + 1;
    if (given_ > kMostConfigText) return InvalidArgument("its aliases expand to too much text");
    return AtLine(node, WithContext(argument.take(text), argument.key));
  }

  size_t given_ = 0;
};

std::string YamlScalar(const std::string& text) {
  YAML::Emitter emitter;
  emitter << text;
  return emitter.c_str();
}

}  // namespace

absl::Status ReadConfig(absl::string_view bytes, const Arguments& keys) {
  QUARRY_ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes));
  try {
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    const auto unused = std::ranges::remove_if(documents, &YAML::Node::IsNull);
    const size_t count = unused.begin() - documents.begin();
    if (count == 0) return InvalidArgument("the file is empty");
    if (count > 1) {
      return AtLine(documents[1], InvalidArgument("a second document starts here; keep one"));
    }
    return ConfigReader().ReadDocument(documents[0], keys);
  } catch (const YAML::Exception& error) {
    return InvalidArgument("line ", error.mark.line + 1, ": this is not YAML (", error.msg,
                           "); indent with spaces, start a title or a note with #, and put a value "
                           "that holds \": \" in quotes");
  }
}

absl::Status ReadConfigFile(const std::string& path, const Arguments& keys) {
  const absl::StatusOr<std::string> bytes = ReadUserFile(path, kLargestConfig);
  if (bytes.ok()) return WithContext(ReadConfig(*bytes, keys), path);
  if (absl::EndsWith(path, ".yaml") || absl::EndsWith(path, ".yml")) return bytes.status();
  return InvalidArgument(bytes.status().message(), ". A word with no flag before it is taken for ",
                         "a config file; see --help");
}

void ConfigWriter::Add(const std::vector<std::string>& path, const std::string& value) {
  const size_t shared = std::ranges::mismatch(path, last_path_).in1 - path.begin();
  for (size_t depth = std::min(shared, path.size() - 1); depth < path.size(); ++depth) {
    absl::StrAppend(&text_, std::string(2 * depth, ' '), YamlScalar(path[depth]), ":",
                    depth + 1 == path.size() ? " " + YamlScalar(value) : "", "\n");
  }
  last_path_ = path;
}

}  // namespace quarry::cli
