#pragma once

#include <string>

#include "core/status.h"

namespace quarry::client {

inline constexpr char kDefaultAddress[] = "127.0.0.1:50051";

// Where a server is, and how to be let in.
struct Endpoint {
  // "HOST:PORT" or "unix:PATH".
  std::string address = kDefaultAddress;
  // With a token the link uses TLS.
  std::string token;
  // The roots to trust, in PEM; empty for the system's.
  std::string certificate;
  // The name that the server's certificate must bear, if it is not the host's.
  std::string server_name;
};

// Reads a file that `quarryd credentials` printed.
absl::StatusOr<Endpoint> ReadCredentials(const std::string& path);

}  // namespace quarry::client
