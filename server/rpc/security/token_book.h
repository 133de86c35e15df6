#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "session/stored/caller.h"
#include "store/file_system.h"

namespace quarry {

// The tokens that a server accepts. Each is a file named after the token's SHA-256, so the folder
// gives no token away, and commands can change it while a server runs. Thread-safe.
class TokenBook {
 public:
  explicit TokenBook(Path folder) : folder_(std::move(folder)) {}

  // A secret that no book holds yet.
  static absl::StatusOr<std::string> NewToken();

  // Reads the folder again. True if a token has gone.
  absl::StatusOr<bool> Reload();
  // Accepts a token that is kept elsewhere.
  void Accept(absl::string_view token, const Caller& holder);

  // Role::kNobody for a token that is not in the book. Touches no disk.
  Caller Identify(absl::string_view token) const;
  std::vector<Caller> holders() const;

  // Both change only the folder. Revoke takes every token of that user, and says how many.
  absl::StatusOr<std::string> Issue(const Caller& holder);
  absl::StatusOr<int> Revoke(absl::string_view name);

 private:
  using Holders = std::map<std::string, Caller>;

  Holders stored() const;

  const Path folder_;
  mutable std::mutex mutex_;
  // By hash.
  Holders stored_;
  Holders accepted_;
};

}  // namespace quarry
