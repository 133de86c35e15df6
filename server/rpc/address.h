#pragma once

#include <string>

#include "core/status.h"

namespace quarry {

// "HOST:PORT", "[IPV6]:PORT" or "unix:PATH".
struct Address {
  std::string host;
  int port = 0;
  std::string socket_path;

  static absl::StatusOr<Address> Parse(absl::string_view text);

  bool is_unix() const { return !socket_path.empty(); }
  bool is_wildcard() const { return host == "0.0.0.0" || host == "[::]"; }
  // Whether only this machine can reach it. No name but "localhost" is taken to be so.
  bool is_loopback() const;
  // The address by which a client on this machine reaches a listener on this one.
  Address FromThisMachine() const;
  std::string text() const;
};

}  // namespace quarry
