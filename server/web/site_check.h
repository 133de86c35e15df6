// Keeps other websites from reading the page through a visitor's browser.
#pragma once

#include <string>
#include <vector>

#include "http/http_server.h"

namespace quarry {

// The request's Host must be "localhost", a numeric address or one of `names`, since any other name
// may have been rebound to this server by whoever owns it. No other site may have sent it.
absl::Status CheckSite(const HttpRequest& request, const std::vector<std::string>& names);

}  // namespace quarry
