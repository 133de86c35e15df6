#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "http/http_server.h"
#include "session/stored/session_manager.h"

namespace prometheus {
class Collectable;
class Counter;
class Histogram;
class Registry;
}  // namespace prometheus

namespace quarry {

// What is read at each scrape. All of it must outlive the metrics.
struct MetricSources {
  const SessionManager& sessions;
  const HostingCounters& hosting;
  std::function<int64_t()> open_streams;
  std::function<int64_t()> refused_tokens;
  Path data_folder;
  std::string version;
  // Seconds since 1970; 0 without TLS.
  int64_t certificate_expiry = 0;
  // How many sessions may have series of their own.
  int labelled_sessions = 0;
};

// The server's Prometheus families. The series are a fixed set, and a few for each of a bounded
// number of sessions.
class ServerMetrics {
 public:
  explicit ServerMetrics(MetricSources sources);
  ~ServerMetrics();

  void CountCall(absl::StatusCode code, double seconds);

  // Serves /metrics while the result lives. If `identify` is set, a scrape needs the token of
  // someone who may watch every session.
  absl::StatusOr<std::unique_ptr<HttpServer>> Expose(HttpOptions options,
                                                     TokenReader identify) const;

 private:
  std::shared_ptr<prometheus::Registry> registry_;
  std::shared_ptr<prometheus::Collectable> readings_;
  // By status code.
  std::vector<prometheus::Counter*> calls_;
  prometheus::Histogram* call_seconds_;
};

}  // namespace quarry
