#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "session/stored/session_manager.h"

namespace prometheus {
class Collectable;
class Counter;
class Exposer;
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
};

struct ScrapeProtection {
  // Holds the key and the chain.
  Path certificate_file;
  std::function<bool(const std::string& token)> accepts;
};

// The server's Prometheus families. The set of series is fixed: none is for one session or user.
class ServerMetrics {
 public:
  explicit ServerMetrics(MetricSources sources);
  ~ServerMetrics();

  void CountCall(absl::StatusCode code, double seconds);

  // Serves /metrics on "HOST:PORT", and returns the real port. With `protection` it is HTTPS, and
  // wants a token as the password of basic authentication.
  absl::StatusOr<int> Expose(const std::string& address, const ScrapeProtection* protection);

 private:
  std::shared_ptr<prometheus::Registry> registry_;
  std::shared_ptr<prometheus::Collectable> readings_;
  // By status code.
  std::vector<prometheus::Counter*> calls_;
  prometheus::Histogram* call_seconds_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

}  // namespace quarry
