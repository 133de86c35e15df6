// Arrays as they cross the wire: little-endian values, row after row.
#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <vector>

namespace quarry::client {

static_assert(std::endian::native == std::endian::little);

template <typename T = float>
std::string Pack(std::type_identity_t<std::span<const T>> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <typename T = float>
std::vector<T> Unpack(const std::string& packed) {
  std::vector<T> values(packed.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), packed.data(), values.size() * sizeof(T));
  return values;
}

// One copy's flag, from an array that may have been left empty.
inline bool FlagAt(const std::string& flags, int copy) {
  return !flags.empty() && flags[copy] != 0;
}

}  // namespace quarry::client
