// Random changes to bytes and to messages, biased towards the values that break things.
#pragma once

#include <google/protobuf/message.h>

#include <cstring>
#include <limits>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace quarry {

class Mutator {
 public:
  // A fuzzer's `choices` decide what is changed, and once they are used up, the seed does.
  Mutator(std::span<const std::string> words, std::span<const uint8_t> choices, uint64_t seed = 0)
      : words_(words), choices_(choices), random_(seed) {}

  size_t Below(size_t bound) { return bound == 0 ? 0 : Choose(bound <= 4096 ? 2 : 4) % bound; }

  // How many changes to make: mostly up to two.
  size_t Changes() { return Below(8) > 0 ? Below(3) : Below(12); }

  template <typename Range>
  auto& Pick(Range& range) {
    return *std::next(std::begin(range), Below(std::size(range)));
  }

  void Mutate(std::string& bytes) {
    const size_t at = Below(bytes.size());
    switch (Below(8)) {
      case 0:
        return bytes.resize(Below(2) ? at : at / 8 * 8);
      case 1:
        return bytes.resize(bytes.size() + (size_t{1} << Below(6)), static_cast<char>(Choose(1)));
      case 2:
        bytes.insert(Below(bytes.size()), bytes.substr(at, Below(64)));
        return;
      case 3:
        return Overwrite(bytes, at, static_cast<uint8_t>(Choose(1)));
      case 4:
        return Overwrite(bytes, at, static_cast<int32_t>(Integer()));
      case 5:
        return Overwrite(bytes, at, Integer());
      case 6:
        return Overwrite(bytes, at, Single());
      default:
        return Overwrite(bytes, at, Real());
    }
  }

  // Changes, adds or removes one value, at any depth.
  void Mutate(google::protobuf::Message& message) {
    const auto* type = message.GetDescriptor();
    const auto* reflection = message.GetReflection();
    if (type->field_count() == 0) return;
    std::vector<const Field*> present;
    reflection->ListFields(message, &present);
    const Field* field =
        !present.empty() && Below(3) > 0 ? Pick(present) : type->field(Below(type->field_count()));
    if (Below(12) == 0) return reflection->ClearField(&message, field);
    const int size = field->is_repeated() ? reflection->FieldSize(message, field) : 0;
    if (field->cpp_type() != Field::CPPTYPE_MESSAGE) return SetScalar(message, field);
    if (!field->is_repeated()) return Mutate(*reflection->MutableMessage(&message, field));
    if (size > 0 && Below(4) > 0) {
      return Mutate(*reflection->MutableRepeatedMessage(&message, field, Below(size)));
    }
    google::protobuf::Message& added = *reflection->AddMessage(&message, field);
    if (size > 0) added.CopyFrom(reflection->GetRepeatedMessage(message, field, Below(size)));
    Mutate(added);
  }

 private:
  using Field = google::protobuf::FieldDescriptor;
  using Reflection = google::protobuf::Reflection;

  uint64_t Choose(size_t bytes) {
    if (choices_.size() < bytes) return random_();
    uint64_t value = 0;
    std::memcpy(&value, choices_.data(), bytes);
    choices_ = choices_.subspan(bytes);
    return value;
  }

  int64_t Integer() {
    const uint64_t power = uint64_t{1} << Below(Below(2) ? 18 : 64);
    const uint64_t values[] = {Below(5), Below(300), power, power - 1, ~power + 1, Choose(8)};
    return static_cast<int64_t>(Pick(values));
  }

  template <typename T>
  T Extreme() {
    using Limits = std::numeric_limits<T>;
    const T values[] = {0,
                        0.5,
                        Limits::denorm_min(),
                        Limits::max(),
                        Limits::infinity(),
                        Limits::quiet_NaN(),
                        static_cast<T>(Integer()),
                        1 / static_cast<T>(1 + Below(999))};
    return Below(3) > 0 ? Pick(values) : -Pick(values);
  }

  double Real() { return Extreme<double>(); }
  float Single() { return Extreme<float>(); }

  std::string Text(std::string old) {
    switch (Below(4)) {
      case 0:
        return Pick(words_);
      case 1:
        return std::to_string(Integer());
      case 2:
        return std::to_string(Real());
      default:
        return old.replace(Below(old.size()), Below(3), Pick(words_).substr(0, Below(8)));
    }
  }

  template <typename T>
  static void Overwrite(std::string& bytes, size_t at, T value) {
    at -= at % sizeof(T);
    if (at + sizeof(T) <= bytes.size()) std::memcpy(&bytes[at], &value, sizeof(T));
  }

  void SetScalar(google::protobuf::Message& message, const Field* field) {
    const Reflection& on = *message.GetReflection();
    const bool many = field->is_repeated();
    switch (field->cpp_type()) {
      case Field::CPPTYPE_INT32:
        return many ? on.AddInt32(&message, field, Integer())
                    : on.SetInt32(&message, field, Integer());
      case Field::CPPTYPE_INT64:
        return many ? on.AddInt64(&message, field, Integer())
                    : on.SetInt64(&message, field, Integer());
      case Field::CPPTYPE_UINT32:
        return many ? on.AddUInt32(&message, field, Integer())
                    : on.SetUInt32(&message, field, Integer());
      case Field::CPPTYPE_UINT64:
        return many ? on.AddUInt64(&message, field, Integer())
                    : on.SetUInt64(&message, field, Integer());
      case Field::CPPTYPE_DOUBLE:
        return many ? on.AddDouble(&message, field, Real()) : on.SetDouble(&message, field, Real());
      case Field::CPPTYPE_FLOAT:
        return many ? on.AddFloat(&message, field, Single())
                    : on.SetFloat(&message, field, Single());
      case Field::CPPTYPE_BOOL:
        return many ? on.AddBool(&message, field, Below(2)) : on.SetBool(&message, field, Below(2));
      case Field::CPPTYPE_ENUM:
        return many ? on.AddEnumValue(&message, field, Below(7))
                    : on.SetEnumValue(&message, field, Below(7));
      default:
        return SetString(message, field);
    }
  }

  void SetString(google::protobuf::Message& message, const Field* field) {
    const Reflection& on = *message.GetReflection();
    const bool many = field->is_repeated();
    if (many && (on.FieldSize(message, field) == 0 || Below(4) == 0))
      on.AddString(&message, field, "");
    const int index = many ? Below(on.FieldSize(message, field)) : 0;
    std::string value =
        many ? on.GetRepeatedString(message, field, index) : on.GetString(message, field);
    if (field->type() == Field::TYPE_BYTES) {
      Mutate(value);
    } else {
      value = Text(value);
    }
    many ? on.SetRepeatedString(&message, field, index, value)
         : on.SetString(&message, field, value);
  }

  std::span<const std::string> words_;
  std::span<const uint8_t> choices_;
  std::mt19937_64 random_;
};

}  // namespace quarry
