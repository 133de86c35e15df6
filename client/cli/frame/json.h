#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "nlohmann/json_fwd.hpp"

namespace google::protobuf {
class Message;
}

namespace quarry::cli {

// A value for --json. It keeps the JSON library's header out of every command.
class Json {
 public:
  // NOLINTBEGIN(google-explicit-constructor): values convert, so that objects read as literals.
  Json();  // null
  Json(bool flag);
  Json(int64_t number);
  Json(uint64_t number);
  Json(int number) : Json(int64_t{number}) {}
  // What is not finite becomes null.
  Json(double number);
  Json(float number);
  Json(const std::string& text);
  Json(const char* text) : Json(std::string(text)) {}
  // Every field but bytes, by its name in the proto. Counts are numbers, STATE_PAUSED is "paused",
  // and an unset message or optional field is null.
  Json(const google::protobuf::Message& message);
  template <typename T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  // NOLINTEND(google-explicit-constructor)

  Json(const Json& other);
  Json& operator=(const Json& other);
  ~Json();

  static Json Object(std::initializer_list<std::pair<const char*, Json>> members = {});
  static Json Array();
  template <std::ranges::range Items>
  static Json Array(const Items& items) {
    Json array = Array();
    for (const auto& item : items) array.Push(item);
    return array;
  }
  // Of text that Quarry itself wrote.
  static Json Parse(absl::string_view text);

  Json& Set(const std::string& key, const Json& value);
  // Adds another object's members.
  Json& Merge(const Json& object);
  Json& Push(const Json& item);

  std::string Dump() const;

 private:
  explicit Json(std::unique_ptr<nlohmann::ordered_json> value);

  std::unique_ptr<nlohmann::ordered_json> value_;
};

}  // namespace quarry::cli
