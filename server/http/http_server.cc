#include "http/http_server.h"

#include <microhttpd.h>
#include <netdb.h>

#include <cerrno>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace quarry {
namespace {

constexpr unsigned kMostConnections = 512;
constexpr unsigned kIdleSeconds = 20;
// A request's line and headers must fit in this.
constexpr size_t kConnectionBytes = size_t{32} << 10;
constexpr char kPlainText[] = "text/plain; charset=utf-8";

unsigned HttpStatusOf(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return MHD_HTTP_OK;
    case absl::StatusCode::kInvalidArgument:
      return MHD_HTTP_BAD_REQUEST;
    case absl::StatusCode::kUnauthenticated:
      return MHD_HTTP_UNAUTHORIZED;
    case absl::StatusCode::kPermissionDenied:
      return MHD_HTTP_FORBIDDEN;
    case absl::StatusCode::kNotFound:
      return MHD_HTTP_NOT_FOUND;
    case absl::StatusCode::kUnimplemented:
      return MHD_HTTP_METHOD_NOT_ALLOWED;
    case absl::StatusCode::kFailedPrecondition:
      return MHD_HTTP_CONFLICT;
    case absl::StatusCode::kUnavailable:
      return MHD_HTTP_SERVICE_UNAVAILABLE;
    default:
      return MHD_HTTP_INTERNAL_SERVER_ERROR;
  }
}

std::string LookUp(MHD_Connection* connection, MHD_ValueKind kind, const char* name) {
  const char* value = MHD_lookup_connection_value(connection, kind, name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::string HttpRequest::Header(const char* name) const {
  return LookUp(connection_, MHD_HEADER_KIND, name);
}

std::string HttpRequest::Parameter(const char* name) const {
  return LookUp(connection_, MHD_GET_ARGUMENT_KIND, name);
}

std::string HttpRequest::Token() const {
  constexpr absl::string_view kBearer = "Bearer ";
  const std::string authorization = Header(MHD_HTTP_HEADER_AUTHORIZATION);
  if (absl::StartsWithIgnoreCase(authorization, kBearer)) {
    return authorization.substr(kBearer.size());
  }
  char* password = nullptr;
  MHD_free(MHD_basic_auth_get_username_password(connection_, &password));
  std::string token = password == nullptr ? "" : password;
  MHD_free(password);
  return token;
}

struct HttpServer::Callbacks {
  // Called when the headers are in, and again when the request is whole. A refusal goes at the
  // first call, so that no body is read; an answer at the second keeps the connection open.
  static MHD_Result OnRequest(void* context, MHD_Connection* connection, const char* path,
                              const char* method, const char* version, const char* body,
                              size_t* body_bytes, void** seen) {
    const HttpServer& server = *static_cast<HttpServer*>(context);
    if (std::strcmp(method, "GET") != 0 && std::strcmp(method, "HEAD") != 0) {
      return Send(server, connection, absl::UnimplementedError("only GET and HEAD are allowed"));
    }
    if (std::exchange(*seen, context) == nullptr) return MHD_YES;
    if (*body_bytes != 0) return MHD_NO;
    return Send(server, connection, server.handler_(HttpRequest(connection, path)));
  }

  static MHD_Result Send(const HttpServer& server, MHD_Connection* connection,
                         absl::StatusOr<HttpResponse> answer) {
    const unsigned status = HttpStatusOf(answer.status());
    if (!answer.ok()) {
      answer = HttpResponse{absl::StrCat(answer.status().message(), "\n"), kPlainText};
    }
    MHD_Response* response = MHD_create_response_from_buffer(
        answer->body.size(), answer->body.data(), MHD_RESPMEM_MUST_COPY);
    if (response == nullptr) return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, answer->type.c_str());
    for (const auto& [name, value] : server.options_.headers) {
      MHD_add_response_header(response, name.c_str(), value.c_str());
    }
    if (status == MHD_HTTP_UNAUTHORIZED) {
      MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
                              R"(Basic realm="quarryd: any name, and a token as the password")");
    } else if (status == MHD_HTTP_METHOD_NOT_ALLOWED) {
      MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    }
    const MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
  }
};

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(HttpOptions options,
                                                              Handler handler) {
  std::unique_ptr<HttpServer> server(new HttpServer(std::move(options), std::move(handler)));
  const HttpOptions& kept = server->options_;
  const auto refuse = [&](const char* reason) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", kept.host, ":", kept.port, ": ", reason));
  };

  const std::string host(absl::StripSuffix(absl::StripPrefix(kept.host, "["), "]"));
  const bool six = host != kept.host;
  const addrinfo hints{.ai_family = six ? AF_INET6 : AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(host.c_str(), absl::StrCat(kept.port).c_str(), &hints, &found)) {
    return refuse(gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);

  unsigned flags = (kept.own_thread ? MHD_USE_EPOLL_INTERNAL_THREAD : MHD_USE_EPOLL) |
                   (six ? MHD_USE_DUAL_STACK : 0);
  std::vector<MHD_OptionItem> items = {{MHD_OPTION_SOCK_ADDR, 0, address->ai_addr},
                                       {MHD_OPTION_CONNECTION_LIMIT, kMostConnections},
                                       {MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds},
                                       {MHD_OPTION_CONNECTION_MEMORY_LIMIT, kConnectionBytes}};
  if (!kept.key.empty()) {
    flags |= MHD_USE_TLS;
    const auto add = [&](MHD_OPTION option, const char* text) {
      items.push_back({option, 0, const_cast<char*>(text)});
    };
    add(MHD_OPTION_HTTPS_MEM_KEY, kept.key.c_str());
    add(MHD_OPTION_HTTPS_MEM_CERT, kept.chain.c_str());
    add(MHD_OPTION_HTTPS_PRIORITIES, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1");
  }
  items.push_back({MHD_OPTION_END});
  errno = 0;
  server->daemon_ = MHD_start_daemon(flags, 0, nullptr, nullptr, &Callbacks::OnRequest,
                                     server.get(), MHD_OPTION_ARRAY, items.data(), MHD_OPTION_END);
  if (server->daemon_ != nullptr) return server;
  return refuse(errno != 0 ? std::strerror(errno) : "the certificate or its key cannot be used");
}

HttpServer::~HttpServer() {
  if (daemon_ != nullptr) MHD_stop_daemon(daemon_);
}

int HttpServer::port() const {
  return MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port;
}

int HttpServer::descriptor() const {
  return MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

bool HttpServer::Serve() {
  MHD_run(daemon_);
  MHD_UNSIGNED_LONG_LONG milliseconds = 0;
  return MHD_get_timeout(daemon_, &milliseconds) == MHD_YES && milliseconds == 0;
}

}  // namespace quarry
