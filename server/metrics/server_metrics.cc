#include "metrics/server_metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "metrics/session_series.h"

namespace quarry {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;

class Families {
 public:
  void Counter(const char* name, const char* help, double value) {
    Open(name, help, MetricType::Counter).emplace_back().counter.value = value;
  }

  void Gauge(const char* name, const char* help, double value,
             std::vector<ClientMetric::Label> labels = {}) {
    ClientMetric& series = Open(name, help, MetricType::Gauge).emplace_back();
    series.gauge.value = value;
    series.label = std::move(labels);
  }

  std::vector<MetricFamily> Take() { return std::move(families_); }

 private:
  std::vector<ClientMetric>& Open(const char* name, const char* help, MetricType type) {
    if (families_.empty() || families_.back().name != name) families_.push_back({name, help, type});
    return families_.back().metric;
  }

  std::vector<MetricFamily> families_;
};

// Values that are counted elsewhere, and read only when Prometheus asks.
class Readings : public prometheus::Collectable {
 public:
  explicit Readings(MetricSources sources) : sources_(std::move(sources)) {}

  std::vector<MetricFamily> Collect() const override {
    Families out;
    SessionManager::Census census = sources_.sessions.TakeCensus();
    ReadSessions(census, out);
    ReadStorage(census.usage, out);
    ReadServer(out);
    ReadProcess(out);
    std::vector<MetricFamily> families = out.Take();
    std::ranges::move(CollectSessionSeries(sources_.sessions, sources_.labelled_sessions),
                      std::back_inserter(families));
    return families;
  }

 private:
  void ReadSessions(SessionManager::Census& census, Families& out) const {
    for (int number = v1::Progress::STATE_RUNNING; number <= v1::Progress::State_MAX; ++number) {
      const auto state = static_cast<v1::Progress::State>(number);
      const std::string name = absl::AsciiStrToLower(v1::Progress::State_Name(state));
      out.Gauge("quarry_sessions", "Sessions, by state.", census.sessions[state],
                {{"state", std::string(absl::StripPrefix(name, "state_"))}});
    }
    const HostingCounters& counters = sources_.hosting;
    out.Counter("quarry_env_steps_total", "Environment steps, summed over copies.", counters.steps);
    out.Counter("quarry_episodes_total", "Episodes that ended.", counters.episodes);
    out.Counter("quarry_missed_deadlines_total", "Steps that a remote seat did not answer in time.",
                counters.missed_deadlines);
    out.Counter("quarry_watchers_cut_off_total", "Readers of transitions cut off for stalling.",
                counters.watchers_cut_off);
    out.Counter("quarry_session_failures_total", "Sessions that failed.", counters.sessions_failed);
    out.Gauge("quarry_memory_reserved_bytes", "The most memory that the sessions may come to hold.",
              census.usage.memory_bytes);
    out.Gauge("quarry_memory_limit_bytes", "The memory budget for sessions.",
              sources_.sessions.quotas().server.memory_bytes);
  }

  void ReadStorage(const Usage& usage, Families& out) const {
    const StorageCounters& counters = sources_.sessions.counters();
    out.Counter("quarry_saves_total", "Checkpoints written.", counters.saves);
    out.Counter("quarry_saved_bytes_total", "Bytes of checkpoints written.", counters.saved_bytes);
    out.Counter("quarry_save_seconds_total", "Time spent writing checkpoints.",
                counters.save_microseconds * 1e-6);
    out.Counter("quarry_save_failures_total", "Saves that failed, as on a full disk.",
                counters.save_failures);
    out.Counter("quarry_damaged_checkpoints_total", "Damaged checkpoints set aside at start-up.",
                counters.damaged_checkpoints);
    out.Gauge("quarry_stored_bytes", "Bytes of checkpoints on disk.", usage.disk_bytes);
    out.Gauge("quarry_stored_limit_bytes", "The limit on checkpoints on disk.",
              sources_.sessions.quotas().server.disk_bytes);
    std::error_code error;
    const std::filesystem::space_info space = std::filesystem::space(sources_.data_folder, error);
    out.Gauge("quarry_disk_free_bytes", "Free space on the data folder's disk.",
              error ? 0 : space.available);
  }

  void ReadServer(Families& out) const {
    out.Gauge("quarry_streams", "Open streams and evaluations.", sources_.open_streams());
    out.Counter("quarry_token_refusals_total", "Calls with a missing, wrong or too weak token.",
                sources_.refused_tokens());
    if (sources_.certificate_expiry != 0) {
      out.Gauge("quarry_certificate_expiry_timestamp_seconds", "When the TLS certificate expires.",
                sources_.certificate_expiry);
    }
    out.Gauge("quarry_build_info", "Always 1.", 1, {{"version", sources_.version}});
    out.Gauge("quarry_start_timestamp_seconds", "When the server started.", started_);
  }

  static void ReadProcess(Families& out) {
    out.Counter("quarry_process_cpu_seconds_total", "Processor time used.",
                static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
    int64_t pages = 0;
    int64_t resident_pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> resident_pages;
    out.Gauge("quarry_process_resident_bytes", "Memory in use.", resident_pages * getpagesize());
    out.Gauge("quarry_process_threads", "Threads.", CountEntries("/proc/self/task"));
    out.Gauge("quarry_process_descriptors", "Open files and sockets.",
              CountEntries("/proc/self/fd"));
  }

  static double CountEntries(const Path& folder) {
    std::error_code error;
    return std::distance(std::filesystem::directory_iterator(folder, error), {});
  }

  const MetricSources sources_;
  const std::time_t started_ = std::time(nullptr);
};

}  // namespace

ServerMetrics::ServerMetrics(MetricSources sources)
    : registry_(std::make_shared<prometheus::Registry>()),
      readings_(std::make_shared<Readings>(std::move(sources))) {
  auto& calls = prometheus::BuildCounter()
                    .Name("quarry_calls_total")
                    .Help("Unary calls answered, by status code.")
                    .Register(*registry_);
  for (int code = 0; code <= static_cast<int>(absl::StatusCode::kUnauthenticated); ++code) {
    calls_.push_back(
        &calls.Add({{"code", absl::StatusCodeToString(static_cast<absl::StatusCode>(code))}}));
  }
  call_seconds_ = &prometheus::BuildHistogram()
                       .Name("quarry_call_duration_seconds")
                       .Help("Time taken to answer a unary call.")
                       .Register(*registry_)
                       .Add({}, std::vector{0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1.0, 10.0});
}

ServerMetrics::~ServerMetrics() = default;

void ServerMetrics::CountCall(absl::StatusCode code, double seconds) {
  if (static_cast<size_t>(code) < calls_.size()) calls_[static_cast<size_t>(code)]->Increment();
  call_seconds_->Observe(seconds);
}

absl::StatusOr<std::unique_ptr<HttpServer>> ServerMetrics::Expose(HttpOptions options,
                                                                  TokenReader identify) const {
  const auto scrape = [this, identify = std::move(identify)](
                          const HttpRequest& request) -> absl::StatusOr<HttpResponse> {
    const Caller caller = identify ? identify(request.Token()) : Caller();
    QUARRY_RETURN_IF_ERROR(caller.Require(Right::kWatch));
    if (caller.role != Role::kWatch && caller.role != Role::kAdmin) {
      return absl::PermissionDeniedError("the metrics need the role watch or admin");
    }
    if (request.path() != "/metrics") return absl::NotFoundError("the metrics are at /metrics");
    const prometheus::TextSerializer text;
    return HttpResponse{text.Serialize(readings_->Collect()) + text.Serialize(registry_->Collect()),
                        "text/plain; version=0.0.4; charset=utf-8"};
  };
  return HttpServer::Start(std::move(options), scrape);
}

}  // namespace quarry
