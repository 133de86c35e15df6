#pragma once

#include <string>

#include "rpc/security/certificate.h"
#include "rpc/security/token_book.h"

namespace quarry {

// What the operator brings. Each may be empty.
struct GivenSecrets {
  Path certificate;
  Path key;
  Path admin_token;
};

// The security folder of a data folder: the server's certificate and its tokens.
class Keyring {
 public:
  explicit Keyring(const Path& data_folder);

  // For a server: takes what is given and makes the rest.
  absl::Status Prepare(const GivenSecrets& given);
  // For a server, once it knows its port: writes admin.json, if it has never been written.
  absl::Status EnsureAdministrator(const std::string& address);
  // For a server, once it knows its port: accepts the folder's `token` for the role watch, making
  // one if there is none, and keeps `ca.pem` and `credentials.json` beside it. The server's group
  // may read them, and they give away nothing that can change a session.
  absl::Status ShareWithMonitor(const Path& folder, const std::string& address);
  // A new token, and all else that a client needs, as the text of a credentials file. It works
  // before the server's first start, too.
  absl::StatusOr<std::string> IssueCredentials(const Caller& holder, const std::string& address);

  TokenBook& tokens() { return tokens_; }
  Path tokens_folder() const;
  const Certificate& certificate() const { return certificate_; }

 private:
  std::string CredentialsText(const Caller& holder, const std::string& token,
                              const std::string& address) const;
  absl::Status TakeCertificate(const GivenSecrets& given);
  absl::Status LoadCertificate();
  absl::Status EnsureOwnCertificate();

  const Path folder_;
  TokenBook tokens_;
  Certificate certificate_;
  Path certificate_file_;
  bool admin_token_given_ = false;
};

}  // namespace quarry
