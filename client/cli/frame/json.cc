#include "cli/frame/json.h"

#include <charconv>
#include <map>

#include "absl/strings/ascii.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "nlohmann/json.hpp"

namespace quarry::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using JsonValue = nlohmann::ordered_json;

// The double that is spelt like the float, so that 0.07f is not 0.07000000029802322.
double AsSpelt(float number) {
  char text[32];
  double wide = number;
  std::from_chars(text, std::to_chars(text, text + sizeof text, number).ptr, wide);
  return wide;
}

// Every name in an enum starts as its zero value, PREFIX_UNSPECIFIED, does.
Json EnumWord(const google::protobuf::EnumValueDescriptor& value) {
  if (value.number() == 0) return {};
  const size_t prefix = value.type()->value(0)->name().rfind('_') + 1;
  return absl::AsciiStrToLower(std::string(value.name().substr(prefix)));
}

// `index` is -1 unless the field is repeated.
Json FieldItem(const Message& message, const FieldDescriptor* field, int index) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
#define QUARRY_FIELD(Type)                          \
  (index < 0 ? reflection.Get##Type(message, field) \
             : reflection.GetRepeated##Type(message, field, index))
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return QUARRY_FIELD(Int32);
    case FieldDescriptor::CPPTYPE_INT64:
      return QUARRY_FIELD(Int64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return uint64_t{QUARRY_FIELD(UInt32)};
    case FieldDescriptor::CPPTYPE_UINT64:
      return QUARRY_FIELD(UInt64);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return QUARRY_FIELD(Double);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return QUARRY_FIELD(Float);
    case FieldDescriptor::CPPTYPE_BOOL:
      return QUARRY_FIELD(Bool);
    case FieldDescriptor::CPPTYPE_ENUM:
      return EnumWord(*QUARRY_FIELD(Enum));
    case FieldDescriptor::CPPTYPE_STRING:
      return QUARRY_FIELD(String);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
  return QUARRY_FIELD(Message);
#undef QUARRY_FIELD
}

// In order of key, since a map's own order changes from run to run.
Json MapField(const Message& message, const FieldDescriptor* field) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  const FieldDescriptor* key = field->message_type()->map_key();
  std::map<std::string, Json> sorted;
  for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
    const Message& entry = reflection.GetRepeatedMessage(message, field, i);
    sorted[key->type() == FieldDescriptor::TYPE_STRING
               ? entry.GetReflection()->GetString(entry, key)
               : FieldItem(entry, key, -1).Dump()] =
        FieldItem(entry, field->message_type()->map_value(), -1);
  }
  Json object = Json::Object();
  for (const auto& [name, value] : sorted) object.Set(name, value);
  return object;
}

Json WholeField(const Message& message, const FieldDescriptor* field) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (field->is_map()) return MapField(message, field);
  if (field->is_repeated()) {
    Json array = Json::Array();
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      array.Push(FieldItem(message, field, i));
    }
    return array;
  }
  if (field->has_presence() && !reflection.HasField(message, field)) return {};
  return FieldItem(message, field, -1);
}

}  // namespace

Json::Json(std::unique_ptr<JsonValue> value) : value_(std::move(value)) {}
Json::Json() : Json(std::make_unique<JsonValue>()) {}
Json::Json(bool flag) : Json(std::make_unique<JsonValue>(flag)) {}
Json::Json(int64_t number) : Json(std::make_unique<JsonValue>(number)) {}
Json::Json(uint64_t number) : Json(std::make_unique<JsonValue>(number)) {}
Json::Json(double number) : Json(std::make_unique<JsonValue>(number)) {}
Json::Json(float number) : Json(AsSpelt(number)) {}
Json::Json(const std::string& text) : Json(std::make_unique<JsonValue>(text)) {}
Json::Json(const Json& other) : Json(std::make_unique<JsonValue>(*other.value_)) {}
Json::~Json() = default;

Json::Json(const Message& message) : Json(Object()) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    const FieldDescriptor* item = field->is_map() ? field->message_type()->map_value() : field;
    if (item->type() == FieldDescriptor::TYPE_BYTES) continue;
    Set(std::string(field->name()), WholeField(message, field));
  }
}

Json& Json::operator=(const Json& other) {
  if (this != &other) *value_ = *other.value_;
  return *this;
}

Json Json::Object(std::initializer_list<std::pair<const char*, Json>> members) {
  Json object(std::make_unique<JsonValue>(JsonValue::object()));
  for (const auto& [key, value] : members) object.Set(key, value);
  return object;
}

Json Json::Array() { return Json(std::make_unique<JsonValue>(JsonValue::array())); }

Json Json::Parse(absl::string_view text) {
  return Json(std::make_unique<JsonValue>(JsonValue::parse(text)));
}

Json& Json::Set(const std::string& key, const Json& value) {
  (*value_)[key] = *value.value_;
  return *this;
}

Json& Json::Merge(const Json& object) {
  value_->update(*object.value_);
  return *this;
}

Json& Json::Push(const Json& item) {
  value_->push_back(*item.value_);
  return *this;
}

std::string Json::Dump() const {
  return value_->dump(-1, ' ', /*ensure_ascii=*/false, JsonValue::error_handler_t::replace);
}

}  // namespace quarry::cli
