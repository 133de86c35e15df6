// A read-only HTTP server on one thread, for the metrics and the live page.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/status.h"

struct MHD_Connection;
struct MHD_Daemon;

namespace quarry {

// Valid only while its handler runs. Whatever is absent is empty.
class HttpRequest {
 public:
  HttpRequest(MHD_Connection* connection, const char* path)
      : connection_(connection), path_(path) {}

  absl::string_view path() const { return path_; }
  std::string Header(const char* name) const;
  std::string Parameter(const char* name) const;
  // A bearer token, or the password of basic authentication, which is what a browser can send.
  std::string Token() const;

 private:
  MHD_Connection* connection_;
  const char* path_;
};

struct HttpResponse {
  std::string body;
  std::string type;
};

struct HttpOptions {
  // A name, an IPv4 address or a bracketed IPv6 one. Port 0 takes a free port.
  std::string host;
  int port = 0;
  // As PEM. With them it is HTTPS.
  std::string key;
  std::string chain;
  // For every response.
  std::vector<std::pair<std::string, std::string>> headers;
  // Without one, the owner must call Serve.
  bool own_thread = true;
};

class HttpServer {
 public:
  // Sees only GET and HEAD, one at a time. An error is sent as text, under the matching HTTP
  // status.
  using Handler = std::function<absl::StatusOr<HttpResponse>(const HttpRequest&)>;

  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(HttpOptions options, Handler handler);

  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  int port() const;

  // For a server with no thread of its own. Serve never waits: call it when the descriptor is
  // readable, about once a second besides, and again at once if it returns true.
  int descriptor() const;
  bool Serve();

 private:
  struct Callbacks;

  HttpServer(HttpOptions options, Handler handler)
      : options_(std::move(options)), handler_(std::move(handler)) {}

  const HttpOptions options_;
  const Handler handler_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace quarry
