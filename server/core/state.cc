#include "core/state.h"

#include <xxhash.h>

#include "absl/strings/match.h"

namespace quarry {
namespace {

// A float is infinite or NaN when every bit of its exponent is set.
template <typename Bits>
bool AllFinite(const std::string& bytes, Bits exponent) {
  bool finite = true;
  for (size_t at = 0; at + sizeof(Bits) <= bytes.size(); at += sizeof(Bits)) {
    Bits bits;
    std::memcpy(&bits, bytes.data() + at, sizeof bits);
    finite &= (bits & exponent) != exponent;
  }
  return finite;
}

}  // namespace

std::string Digest(const State& state, absl::string_view prefix) {
  XXH128_hash_t hash{};
  const auto absorb = [&hash](absl::string_view bytes) {
    hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), hash.low64 ^ hash.high64);
  };
  for (auto at = state.lower_bound(prefix);
       at != state.end() && absl::StartsWith(at->first, prefix); ++at) {
    absorb(absl::string_view(at->first).substr(prefix.size()));
    absorb(at->second.bytes);
  }
  return absl::StrCat(absl::Hex(hash.high64, absl::kZeroPad16),
                      absl::Hex(hash.low64, absl::kZeroPad16));
}

StateArchive StateArchive::Part(absl::string_view name) const {
  StateArchive part = *this;
  absl::StrAppend(&part.prefix_, name, "/");
  return part;
}

StateArchive StateArchive::AllowingNonFinite() const {
  StateArchive lenient = *this;
  lenient.finite_only_ = false;
  return lenient;
}

bool StateArchive::Require(bool consistent, absl::string_view field) {
  if (!consistent) {
    status_->Update(absl::DataLossError(
        absl::StrCat("the stored field ", prefix_, field, " does not fit the rest of the state")));
  }
  return ok();
}

void StateArchive::Write(absl::string_view name, std::string type,
                         std::span<const std::byte> bytes) {
  const auto [written, is_new] = target_->try_emplace(absl::StrCat(prefix_, name));
  written->second.type = std::move(type);
  written->second.bytes.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  Require(is_new, name);
  CheckFinite(name, written->second);
}

const std::string* StateArchive::Read(absl::string_view name, absl::string_view type) {
  const auto found = source_->find(absl::StrCat(prefix_, name));
  if (found == source_->end()) {
    status_->Update(
        absl::DataLossError(absl::StrCat("the stored field ", prefix_, name, " is missing")));
    return nullptr;
  }
  const StateArray& array = found->second;
  return Require(array.type == type, name) && CheckFinite(name, array) ? &array.bytes : nullptr;
}

bool StateArchive::CheckFinite(absl::string_view name, const StateArray& array) {
  if (finite_only_ &&
      ((array.type == "f4" && !AllFinite<uint32_t>(array.bytes, 0x7F800000)) ||
       (array.type == "f8" && !AllFinite<uint64_t>(array.bytes, 0x7FF0000000000000)))) {
    status_->Update({loading() ? absl::StatusCode::kDataLoss : absl::StatusCode::kOutOfRange,
                     absl::StrCat(prefix_, name, " holds a value that is not finite")});
  }
  return ok();
}

}  // namespace quarry
