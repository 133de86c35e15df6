// Saving and loading. A stateful part lists its fields once, in an Archive method that serves both
// directions, so that the two cannot drift apart.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include "core/random.h"
#include "core/status.h"

namespace quarry {

static_assert(std::endian::native == std::endian::little, "stored arrays are little-endian");

struct StateArray {
  // As NumPy spells it: "f4", "i8", "u1". A random stream is four "u8".
  std::string type;
  std::string bytes;

  bool operator==(const StateArray&) const = default;
};

// Arrays by path, such as "seats/agent/learner/centres".
using State = std::map<std::string, StateArray, std::less<>>;

// A hash of the arrays whose paths start with `prefix`, the prefix left out: 32 hex digits.
std::string Digest(const State& state, absl::string_view prefix = "");

// Fields may be numbers, enums and Random. After the first failure nothing more is read, and
// status() tells what it was; whatever was being loaded must then be thrown away.
class StateArchive {
 public:
  static StateArchive Saving(State& state) { return {&state, &state}; }
  static StateArchive Loading(const State& state) { return {&state, nullptr}; }

  bool loading() const { return target_ == nullptr; }
  bool ok() const { return status_->ok(); }
  const absl::Status& status() const { return *status_; }

  // An archive for a part of the state, whose fields go under "name/". It shares this status.
  StateArchive Part(absl::string_view name) const;
  // The same, but infinities and NaNs pass. Elsewhere they fail both saving and loading.
  StateArchive AllowingNonFinite() const;

  template <typename T>
  void Value(absl::string_view name, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      uint8_t byte = value;
      Value(name, byte);
      value = byte != 0;
    } else {
      Fixed(name, std::span(&value, 1));
    }
  }

  // A contiguous range whose size is already right. A stored array of another size is refused.
  template <typename Range>
  void Fixed(absl::string_view name, Range&& range) {
    const std::span values(range);
    using T = typename decltype(values)::element_type;
    if (!loading()) return Write(name, TypeOf<T>(), std::as_bytes(values));
    const std::string* bytes = Read(name, TypeOf<T>());
    if (bytes == nullptr || !Require(bytes->size() == values.size_bytes(), name)) return;
    if (!values.empty())
      std::memcpy(static_cast<void*>(values.data()), bytes->data(), bytes->size());
  }

  // A vector that takes the stored size, up to `max_size`.
  template <typename Vector>
  void Growing(absl::string_view name, Vector& values, size_t max_size) {
    using T = typename Vector::value_type;
    if (loading()) {
      const std::string* bytes = Read(name, TypeOf<T>());
      if (bytes == nullptr || !Require(bytes->size() / sizeof(T) <= max_size, name)) return;
      values.resize(bytes->size() / sizeof(T));
    }
    Fixed(name, values);
  }

  // Stored bytes are untrusted: require every size, index and count that the code relies on.
  // Returns whether all is well so far.
  bool Require(bool consistent, absl::string_view field);

 private:
  StateArchive(const State* source, State* target) : source_(source), target_(target) {}

  template <typename T>
  static std::string TypeOf() {
    if constexpr (std::is_same_v<T, Random>) {
      return "u8";
    } else if constexpr (std::is_enum_v<T>) {
      return TypeOf<std::underlying_type_t<T>>();
    } else {
      static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool>);
      const char kind = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
      return {kind, static_cast<char>('0' + sizeof(T))};
    }
  }

  void Write(absl::string_view name, std::string type, std::span<const std::byte> bytes);
  const std::string* Read(absl::string_view name, absl::string_view type);
  bool CheckFinite(absl::string_view name, const StateArray& array);

  const State* source_;
  State* target_;
  std::string prefix_;
  bool finite_only_ = true;
  std::shared_ptr<absl::Status> status_ = std::make_shared<absl::Status>();
};

}  // namespace quarry
