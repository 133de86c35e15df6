#include "rpc/security/keyring.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "log/log.h"
#include "session/stored/data_folder.h"

namespace quarry {
namespace {

constexpr char kOwnCertificateFile[] = "own.pem";
// A copy of what the server was last started with, so that issuing credentials needs no flags.
constexpr char kGivenCertificateFile[] = "given.pem";
constexpr char kAdministratorFile[] = "admin.json";
constexpr char kAdministratorName[] = "admin";
constexpr char kMonitorName[] = "monitor";
constexpr size_t kShortestToken = 32;

bool IsMissing(const Path& path) { return absl::IsNotFound(LocalFileSystem().Open(path).status()); }

absl::StatusOr<std::string> ReadToken(const Path& path) {
  QUARRY_ASSIGN_OR_RETURN(const std::string text, ReadFile(LocalFileSystem(), path));
  const absl::string_view token =
      absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF"));
  if (token.size() < kShortestToken || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return InvalidArgument(path.string(), " must hold one token of at least ", kShortestToken,
                           " ASCII characters, with no spaces");
  }
  return std::string(token);
}

// Writes nothing if the file is up to date, so that a server can start on a full disk.
absl::Status WriteIfChanged(const Path& path, const std::string& text) {
  if (ReadFile(LocalFileSystem(), path).value_or("") == text) return absl::OkStatus();
  return WriteAtomically(LocalFileSystem(), path, text);
}

absl::Status ShareWithGroup(const Path& path, const std::string& text) {
  QUARRY_RETURN_IF_ERROR(WriteIfChanged(path, text));
  std::error_code error;
  std::filesystem::permissions(path, std::filesystem::perms::group_read,
                               std::filesystem::perm_options::add, error);
  return error ? absl::ErrnoToStatus(error.value(), path.string()) : absl::OkStatus();
}

}  // namespace

Keyring::Keyring(const Path& data_folder)
    : folder_(data_folder / kSecurityFolder), tokens_(tokens_folder()) {}

Path Keyring::tokens_folder() const { return folder_ / "tokens"; }

absl::Status Keyring::Prepare(const GivenSecrets& given) {
  QUARRY_RETURN_IF_ERROR(EnsureFolder(LocalFileSystem(), tokens_folder()));
  QUARRY_RETURN_IF_ERROR(TakeCertificate(given));
  QUARRY_RETURN_IF_ERROR(LoadCertificate());
  if (!given.admin_token.empty()) {
    QUARRY_ASSIGN_OR_RETURN(const std::string token, ReadToken(given.admin_token));
    tokens_.Accept(token, {kAdministratorName, Role::kAdmin});
    admin_token_given_ = true;
  }
  return tokens_.Reload().status();
}

absl::Status Keyring::EnsureAdministrator(const std::string& address) {
  const Path path = folder_ / kAdministratorFile;
  if (admin_token_given_ || !IsMissing(path)) return absl::OkStatus();
  QUARRY_ASSIGN_OR_RETURN(const std::string credentials,
                          IssueCredentials({kAdministratorName, Role::kAdmin}, address));
  QUARRY_RETURN_IF_ERROR(WriteAtomically(LocalFileSystem(), path, credentials));
  Log(LogLevel::kInfo, "administrator's credentials written", {{"path", path.native()}});
  return tokens_.Reload().status();
}

absl::Status Keyring::ShareWithMonitor(const Path& folder, const std::string& address) {
  const Path token_file = folder / "token";
  if (IsMissing(token_file)) {
    QUARRY_RETURN_IF_ERROR(EnsureFolder(LocalFileSystem(), folder));
    QUARRY_ASSIGN_OR_RETURN(const std::string made, TokenBook::NewToken());
    QUARRY_RETURN_IF_ERROR(ShareWithGroup(token_file, made));
  }
  QUARRY_ASSIGN_OR_RETURN(const std::string token, ReadToken(token_file));
  const Caller monitor{kMonitorName, Role::kWatch};
  tokens_.Accept(token, monitor);
  QUARRY_RETURN_IF_ERROR(ShareWithGroup(folder / "ca.pem", certificate_.chain));
  return ShareWithGroup(folder / "credentials.json", CredentialsText(monitor, token, address));
}

absl::StatusOr<std::string> Keyring::IssueCredentials(const Caller& holder,
                                                      const std::string& address) {
  QUARRY_RETURN_IF_ERROR(LoadCertificate());
  QUARRY_ASSIGN_OR_RETURN(const std::string token, tokens_.Issue(holder));
  return CredentialsText(holder, token, address);
}

std::string Keyring::CredentialsText(const Caller& holder, const std::string& token,
                                     const std::string& address) const {
  return JsonLine({{"address", address},
                   {"name", holder.name},
                   {"role", RoleName(holder.role)},
                   {"session", holder.session},
                   {"seat", holder.seat},
                   {"token", token},
                   {"server_name", certificate_.server_name},
                   {"certificate", certificate_.root}});
}

absl::Status Keyring::TakeCertificate(const GivenSecrets& given) {
  FileSystem& files = LocalFileSystem();
  if (given.certificate.empty()) return files.Remove(folder_ / kGivenCertificateFile);
  QUARRY_ASSIGN_OR_RETURN(const std::string chain, ReadFile(files, given.certificate));
  QUARRY_ASSIGN_OR_RETURN(const std::string key, ReadFile(files, given.key));
  const absl::StatusOr<Certificate> parsed =
      ParseCertificate(given.key == given.certificate ? chain : absl::StrCat(chain, "\n", key));
  QUARRY_RETURN_IF_ERROR(WithContext(parsed.status(), "--tls-cert and --tls-key"));
  return WriteIfChanged(folder_ / kGivenCertificateFile, parsed->key + parsed->chain);
}

absl::Status Keyring::LoadCertificate() {
  certificate_file_ = folder_ / kGivenCertificateFile;
  if (IsMissing(certificate_file_)) {
    certificate_file_ = folder_ / kOwnCertificateFile;
    if (IsMissing(certificate_file_)) QUARRY_RETURN_IF_ERROR(EnsureOwnCertificate());
  }
  QUARRY_ASSIGN_OR_RETURN(const std::string pem, ReadFile(LocalFileSystem(), certificate_file_));
  absl::StatusOr<Certificate> parsed = ParseCertificate(pem);
  QUARRY_RETURN_IF_ERROR(WithContext(parsed.status(), certificate_file_.string()));
  certificate_ = *std::move(parsed);
  return absl::OkStatus();
}

absl::Status Keyring::EnsureOwnCertificate() {
  FileSystem& files = LocalFileSystem();
  QUARRY_RETURN_IF_ERROR(EnsureFolder(files, folder_));
  // A server and a command that start together must not each make their own.
  const auto lock = files.Lock(folder_ / "lock");
  QUARRY_RETURN_IF_ERROR(WithContext(lock.status(), "is another quarryd making the certificate?"));
  if (!IsMissing(certificate_file_)) return absl::OkStatus();
  QUARRY_ASSIGN_OR_RETURN(const std::string pem, GenerateCertificate());
  return WriteAtomically(files, certificate_file_, pem);
}

}  // namespace quarry
