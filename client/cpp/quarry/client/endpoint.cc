#include "quarry/client/endpoint.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "absl/strings/ascii.h"
#include "google/protobuf/struct.pb.h"
#include "google/protobuf/util/json_util.h"
#include "text/decode.h"

namespace quarry::client {

absl::StatusOr<Endpoint> ReadCredentials(const std::string& path) {
  constexpr size_t kLargestFile = 1 << 20;
  std::ifstream file(path, std::ios::binary);
  if (!file) return InvalidArgument("cannot read ", path, ": ", std::strerror(errno));
  std::string bytes(kLargestFile, '\0');
  bytes.resize(file.read(bytes.data(), kLargestFile).gcount());

  // The parser's own message is left out, since it may quote the token.
  google::protobuf::Struct object;
  const absl::StatusOr<std::string> text = DecodeText(bytes);
  if (!text.ok() || !google::protobuf::util::JsonStringToMessage(*text, &object).ok()) {
    return InvalidArgument(path, " is not JSON; use the file as `quarryd credentials` printed it");
  }
  const auto field = [&](const char* key) {
    return (*object.mutable_fields())[key].string_value();
  };
  Endpoint endpoint{field("address"), field("token"), field("certificate"), field("server_name")};
  if (endpoint.address.empty() || endpoint.token.empty() ||
      !std::ranges::all_of(endpoint.token, absl::ascii_isgraph)) {
    return InvalidArgument(path, " needs an address and a token, as `quarryd credentials` prints");
  }
  return endpoint;
}

}  // namespace quarry::client
