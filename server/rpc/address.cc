#include "rpc/address.h"

#include <arpa/inet.h>
#include <sys/un.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace quarry {

absl::StatusOr<Address> Address::Parse(absl::string_view text) {
  if (absl::string_view path = text; absl::ConsumePrefix(&path, "unix:")) {
    absl::ConsumePrefix(&path, "//");
    constexpr size_t kLongestPath = sizeof(sockaddr_un::sun_path) - 1;
    if (path.empty() || path.size() > kLongestPath) {
      return InvalidArgument("the path of a Unix socket must have 1 to ", kLongestPath, " bytes");
    }
    return Address{.socket_path = std::string(path)};
  }
  const size_t colon = text.rfind(':');
  Address address{.host = std::string(text.substr(0, colon))};
  const bool bracketed = absl::StartsWith(address.host, "[") && absl::EndsWith(address.host, "]");
  if (colon == absl::string_view::npos || address.host.empty() ||
      address.host.find_first_of(bracketed ? "/, " : "/, :") != std::string::npos ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > 65535) {
    return InvalidArgument(Quoted(text), " is not an address; write HOST:PORT, such as ",
                           "127.0.0.1:50051 or [::1]:50051, or unix:PATH");
  }
  return address;
}

bool Address::is_loopback() const {
  if (is_unix() || absl::EqualsIgnoreCase(host, "localhost") || host == "[::1]") return true;
  in_addr number{};
  return inet_pton(AF_INET, host.c_str(), &number) == 1 && ntohl(number.s_addr) >> 24 == 127;
}

Address Address::FromThisMachine() const {
  return is_wildcard() ? Address{"localhost", port} : *this;
}

std::string Address::text() const {
  return is_unix() ? "unix:" + socket_path : absl::StrCat(host, ":", port);
}

}  // namespace quarry
