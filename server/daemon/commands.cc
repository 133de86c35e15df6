#include "daemon/commands.h"

#include <cstdio>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "log/log.h"
#include "rpc/address.h"
#include "rpc/security/keyring.h"
#include "session/stored/data_folder.h"
#include "session/stored/save_requests.h"

namespace quarry {
namespace {

constexpr char kDefaultPort[] = ":50051";

absl::Status Print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot write the output");
}

}  // namespace

absl::Status PrintCredentials(const Path& data_folder, const Caller& holder, std::string address) {
  if (!absl::StrContains(address, ':') || absl::EndsWith(address, "]")) address += kDefaultPort;
  QUARRY_RETURN_IF_ERROR(WithContext(Address::Parse(address).status(), "--address"));
  if (absl::IsNotFound(LocalFileSystem().List(data_folder / kSessionsFolder).status())) {
    Log(LogLevel::kWarning, "no server has used this folder yet; is --data-dir the server's?",
        {{"data_dir", data_folder.native()}});
  }
  QUARRY_ASSIGN_OR_RETURN(const std::string text,
                          Keyring(data_folder).IssueCredentials(holder, address));
  return Print(text);
}

absl::Status RevokeUser(const Path& data_folder, const std::string& name) {
  QUARRY_ASSIGN_OR_RETURN(const int revoked, Keyring(data_folder).tokens().Revoke(name));
  return Print(JsonLine({{"name", name}, {"revoked", revoked}}));
}

absl::Status PrintUsers(const Path& data_folder) {
  Keyring keyring(data_folder);
  QUARRY_RETURN_IF_ERROR(keyring.tokens().Reload().status());
  for (const Caller& holder : keyring.tokens().holders()) {
    QUARRY_RETURN_IF_ERROR(Print(JsonLine({{"name", holder.name},
                                           {"role", RoleName(holder.role)},
                                           {"session", holder.session},
                                           {"seat", holder.seat}})));
  }
  return absl::OkStatus();
}

absl::Status CopyData(const Path& from, const Path& to) {
  const auto whole = [](const Path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  if (const absl::Status saved = AskServerToSave(LocalFileSystem(), from); !saved.ok()) {
    Log(LogLevel::kWarning, "running sessions are copied as of their newest checkpoints",
        {{"error", saved.message()}});
  }
  QUARRY_ASSIGN_OR_RETURN(const CopyReport report,
                          CopyDataFolder(LocalFileSystem(), whole(from), whole(to)));
  QUARRY_RETURN_IF_ERROR(Print(JsonLine({{"folder", to.native()},
                                         {"sessions", report.sessions},
                                         {"files", report.files},
                                         {"bytes", report.bytes}})));
  if (report.damaged.empty()) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("everything was copied, but these files are damaged: ",
                                          absl::StrJoin(report.damaged, ", ")));
}

}  // namespace quarry
