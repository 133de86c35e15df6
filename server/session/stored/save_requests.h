// How a backup has a running server save its sessions first. It goes through files in the data
// folder, so it needs no address or token, and works from another container.
#pragma once

#include <memory>

#include "session/stored/session_manager.h"

namespace quarry {

// The server's side.
class SaveRequests {
 public:
  SaveRequests(FileSystem& files, const Path& root);

  // Takes up the requests that have come, and answers them in the background. From the first call
  // on, askers know that there is a server to wait for.
  void Serve(SessionManager& sessions);

 private:
  FileSystem& files_;
  const Path folder_;
  std::unique_ptr<FileLock> lock_;
};

// Waits until the server that uses `root` has saved every session. With no server it does nothing.
absl::Status AskServerToSave(FileSystem& files, const Path& root);

}  // namespace quarry
