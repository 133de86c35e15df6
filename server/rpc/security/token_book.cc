#include "rpc/security/token_book.h"

#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "log/log.h"
#include "store/atomic_file.h"

namespace quarry {
namespace {

using Secret = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

std::string InHex(const Secret& bytes) {
  return absl::BytesToHexString({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::string HashToken(absl::string_view token) {
  Secret hash;
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), hash.data());
  return InHex(hash);
}

// A token's file has four lines: name, role, session and seat.
std::string FormatHolder(const Caller& holder) {
  return absl::StrCat(holder.name, "\n", RoleName(holder.role), "\n", holder.session, "\n",
                      holder.seat, "\n");
}

absl::StatusOr<Caller> ReadHolder(const Path& path) {
  QUARRY_ASSIGN_OR_RETURN(const std::string text, ReadFile(LocalFileSystem(), path));
  const std::vector<std::string> lines = absl::StrSplit(text, '\n');
  if (lines.size() != 5) return absl::DataLossError("the file does not have four lines");
  QUARRY_RETURN_IF_ERROR(CheckName("user", lines[0]));
  QUARRY_ASSIGN_OR_RETURN(const Role role, ParseRole(lines[1]));
  return Caller{lines[0], role, lines[2], lines[3]};
}

absl::Status CheckHolder(const Caller& holder) {
  QUARRY_RETURN_IF_ERROR(CheckName("user", holder.name));
  const bool seated = holder.role == Role::kSeat;
  if (holder.session.empty() == seated || holder.seat.empty() == seated) {
    return InvalidArgument(
        "the role seat needs --session and --seat, and no other role takes them");
  }
  if (!seated) return absl::OkStatus();
  QUARRY_RETURN_IF_ERROR(CheckName("session", holder.session));
  return CheckName("seat", holder.seat);
}

}  // namespace

absl::StatusOr<bool> TokenBook::Reload() {
  auto entries = LocalFileSystem().List(folder_);
  if (absl::IsNotFound(entries.status())) entries.emplace();
  QUARRY_RETURN_IF_ERROR(entries.status());
  Holders before = stored();
  Holders now;
  for (const FolderEntry& entry : *entries) {
    if (IsTemporary(entry.name)) continue;
    const auto known = now.insert(before.extract(entry.name));
    // A file that could not be read is tried again, since its owner or mode may have been mended.
    if (known.inserted && known.position->second.role != Role::kNobody) continue;
    const absl::StatusOr<Caller> holder = ReadHolder(folder_ / entry.name);
    if (holder.ok()) {
      now[entry.name] = *holder;
    } else if (!known.inserted && !absl::IsNotFound(holder.status())) {
      now[entry.name] = {.role = Role::kNobody};
      Log(LogLevel::kWarning, "token file ignored", {{"error", holder.status().message()}});
    }
  }
  const std::lock_guard lock(mutex_);
  stored_ = std::move(now);
  return !before.empty();
}

void TokenBook::Accept(absl::string_view token, const Caller& holder) {
  const std::lock_guard lock(mutex_);
  accepted_[HashToken(token)] = holder;
}

Caller TokenBook::Identify(absl::string_view token) const {
  const std::string hash = HashToken(token);
  const std::lock_guard lock(mutex_);
  for (const Holders* holders : {&stored_, &accepted_}) {
    if (const auto found = holders->find(hash); found != holders->end()) return found->second;
  }
  return {.role = Role::kNobody};
}

std::vector<Caller> TokenBook::holders() const {
  std::vector<Caller> all;
  for (const auto& [hash, holder] : stored()) {
    if (holder.role != Role::kNobody) all.push_back(holder);
  }
  std::ranges::stable_sort(all, {}, &Caller::name);
  return all;
}

absl::StatusOr<std::string> TokenBook::NewToken() {
  Secret secret;
  if (RAND_bytes(secret.data(), secret.size()) != 1) {
    return absl::InternalError("the system has no secure random numbers");
  }
  return "quarry_" + InHex(secret);
}

absl::StatusOr<std::string> TokenBook::Issue(const Caller& holder) {
  QUARRY_RETURN_IF_ERROR(CheckHolder(holder));
  QUARRY_ASSIGN_OR_RETURN(std::string token, NewToken());
  QUARRY_RETURN_IF_ERROR(EnsureFolder(LocalFileSystem(), folder_));
  QUARRY_RETURN_IF_ERROR(
      WriteAtomically(LocalFileSystem(), folder_ / HashToken(token), FormatHolder(holder)));
  return token;
}

absl::StatusOr<int> TokenBook::Revoke(absl::string_view name) {
  QUARRY_RETURN_IF_ERROR(Reload().status());
  int revoked = 0;
  std::set<std::string> users;
  for (const auto& [hash, holder] : stored()) {
    if (holder.role == Role::kNobody) continue;
    users.insert(holder.name);
    if (holder.name != name) continue;
    QUARRY_RETURN_IF_ERROR(LocalFileSystem().Remove(folder_ / hash));
    ++revoked;
  }
  if (revoked == 0) return UnknownName("user", name, std::vector(users.begin(), users.end()));
  QUARRY_RETURN_IF_ERROR(LocalFileSystem().SyncFolder(folder_));
  return revoked;
}

TokenBook::Holders TokenBook::stored() const {
  const std::lock_guard lock(mutex_);
  return stored_;
}

}  // namespace quarry
