// A read-only page on a server's sessions. It loads nothing from anywhere else.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "http/http_server.h"
#include "session/stored/session_manager.h"

namespace quarry {

struct LivePageOptions {
  HttpOptions http;
  // What browsers may call this server, beside "localhost" and numeric addresses.
  std::vector<std::string> host_names;
  // Unset, no token is needed and everyone sees everything.
  TokenReader identify;
};

// `sessions` and `work` must outlive the server.
absl::StatusOr<std::unique_ptr<HttpServer>> ServeLivePage(const SessionManager& sessions,
                                                          WorkQueue& work, LivePageOptions options);

}  // namespace quarry
