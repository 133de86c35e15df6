#include "web/site_check.h"

#include <arpa/inet.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace quarry {
namespace {

// The port is not compared, so that the page works through a tunnel or a published port.
absl::string_view WithoutPort(absl::string_view authority) {
  const size_t colon = authority.find_last_not_of("0123456789");
  return colon != absl::string_view::npos && authority[colon] == ':' ? authority.substr(0, colon)
                                                                     : authority;
}

bool IsNumericHost(absl::string_view host) {
  const bool six = absl::ConsumePrefix(&host, "[");
  if (six && !absl::ConsumeSuffix(&host, "]")) return false;
  in6_addr number{};
  return inet_pton(six ? AF_INET6 : AF_INET, std::string(host).c_str(), &number) == 1;
}

}  // namespace

absl::Status CheckSite(const HttpRequest& request, const std::vector<std::string>& names) {
  const std::string authority = absl::AsciiStrToLower(request.Header("Host"));
  const absl::string_view host = WithoutPort(authority);
  const auto is_host = [&](const std::string& name) {
    return absl::EqualsIgnoreCase(WithoutPort(name), host);
  };
  if (host != "localhost" && !IsNumericHost(host) && std::ranges::none_of(names, is_host)) {
    return absl::PermissionDeniedError(absl::StrCat("this page is not served as ", Quoted(host),
                                                    "; the operator adds a name with --web-host"));
  }

  // Either scheme will do: a proxy in front may be the one that speaks TLS.
  const std::string origin = absl::AsciiStrToLower(request.Header("Origin"));
  const bool foreign_origin =
      !origin.empty() && origin != "http://" + authority && origin != "https://" + authority;
  // A browser sends no Origin for a script or an image, but it does say whose page asked.
  const bool embedded = absl::EndsWith(request.Header("Sec-Fetch-Site"), "-site") &&
                        request.Header("Sec-Fetch-Dest") != "document";
  if (foreign_origin || embedded) {
    return absl::PermissionDeniedError("other sites may link to this page, but not read it");
  }
  return absl::OkStatus();
}

}  // namespace quarry
