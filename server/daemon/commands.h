// What quarryd does besides serving. Each works on the data folder, whether or not a server is
// using it, and prints JSON on stdout.
#pragma once

#include <string>

#include "session/stored/caller.h"
#include "store/file_system.h"

namespace quarry {

// `address` may leave out the port.
absl::Status PrintCredentials(const Path& data_folder, const Caller& holder, std::string address);
absl::Status RevokeUser(const Path& data_folder, const std::string& name);
absl::Status PrintUsers(const Path& data_folder);
// Backs up or restores. A server that is using `from` saves its sessions first. DATA_LOSS, after
// copying everything, if a checkpoint was damaged.
absl::Status CopyData(const Path& from, const Path& to);

}  // namespace quarry
