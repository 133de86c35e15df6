#include "daemon/daemon.h"

#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <optional>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "daemon/events.h"
#include "log/log.h"
#include "metrics/server_metrics.h"
#include "rpc/listener.h"
#include "session/stored/crash_blame.h"
#include "session/stored/data_folder.h"
#include "session/stored/save_requests.h"
#include "web/live_page.h"

namespace quarry {
namespace {

using Clock = std::chrono::steady_clock;

constexpr char kMetricsFlag[] = "--metrics-listen";
constexpr char kPageFlag[] = "--web-listen";
constexpr int kWorkThreads = 4;
constexpr int kMostMemoryArenas = 4;
constexpr std::chrono::seconds kTick{1};
// The server is unhealthy if no scheduler thread has been free for this long.
constexpr std::chrono::seconds kStuckAfter{30};
constexpr std::chrono::milliseconds kWaitForStreamsAtStop{200};

void PrepareProcess() {
  // A closed log or a file-size limit is then an error from one write, not the end of the server.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  // Each arena keeps what was freed in it, and takes 64 MiB of address space.
  mallopt(M_ARENA_MAX, kMostMemoryArenas);
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

absl::StatusOr<Address> ParseFlag(const char* flag, const std::string& text) {
  absl::StatusOr<Address> address = Address::Parse(text);
  QUARRY_RETURN_IF_ERROR(WithContext(address.status(), flag));
  return address;
}

absl::StatusOr<std::optional<Address>> ParseHttpFlag(const char* flag, const std::string& text) {
  if (text == kOff) return std::nullopt;
  QUARRY_ASSIGN_OR_RETURN(const Address address, ParseFlag(flag, text));
  if (address.is_unix()) return InvalidArgument(flag, " takes HOST:PORT or off, not a Unix socket");
  return address;
}

absl::Status AdviseOnAddress(const absl::Status& status, const char* flag) {
  if (status.ok()) return status;
  return {status.code(),
          absl::StrCat(status.message(), "; choose another address, or off, with ", flag)};
}

// The parts of a running server, in the order in which they depend on each other.
class Daemon {
 public:
  explicit Daemon(const Settings& settings)
      : settings_(settings),
        events_(settings.exit_with_stdin),
        scheduler_(settings.threads),
        work_(kWorkThreads),
        keyring_(settings.data_folder),
        save_requests_(LocalFileSystem(), settings.data_folder) {
    hosting_.scheduler = &scheduler_;
    hosting_.limits.memory_bytes = settings.session_memory_bytes;
    hosting_.lease = Scheduler::Seconds(settings.lease_seconds);
    hosting_.stall_limit = Scheduler::Seconds(settings.stall_seconds);
  }

  absl::Status Start() {
    QUARRY_RETURN_IF_ERROR(ParseAddresses());
    RecordCrashes(settings_.data_folder / kSessionsFolder);
    QUARRY_ASSIGN_OR_RETURN(
        sessions_, SessionManager::Open(LocalFileSystem(), settings_.data_folder, settings_.quotas,
                                        hosting_, work_));
    if (uses_keyring()) {
      QUARRY_RETURN_IF_ERROR(keyring_.Prepare(settings_.secrets));
      events_.WatchFolder(keyring_.tokens_folder());
    }
    gate_.emplace(IsProtected(listen_) ? &keyring_.tokens() : nullptr, settings_.streams);
    host_.emplace(Host{*sessions_, hosting_, work_, *gate_});
    QUARRY_RETURN_IF_ERROR(AdviseOnAddress(StartMetrics(), kMetricsFlag));
    QUARRY_RETURN_IF_ERROR(AdviseOnAddress(StartPage(), kPageFlag));
    QUARRY_RETURN_IF_ERROR(StartListener());
    if (uses_keyring() && !settings_.monitor_folder.empty()) {
      QUARRY_RETURN_IF_ERROR(WithContext(
          keyring_.ShareWithMonitor(settings_.monitor_folder, listen_.FromThisMachine().text()),
          "--monitor-dir"));
    }
    save_requests_.Serve(*sessions_);
    Announce();
    return absl::OkStatus();
  }

  // Returns the reason to stop.
  const char* Run() {
    const auto interval = Scheduler::Seconds(settings_.autosave_seconds);
    Clock::time_point next_autosave = started_ + interval;
    while (true) {
      const bool more_to_serve = scrapes_ && scrapes_->Serve();
      const Clock::time_point wake = more_to_serve ? Clock::now() : Clock::now() + kTick;
      if (const char* reason = events_.Wait(std::min(next_autosave, wake))) return reason;
      listener_->Accept();
      if (Clock::now() >= next_autosave) {
        next_autosave = Clock::now() + interval;
        sessions_->Autosave();
      }
      if (uses_keyring() && keyring_.tokens().Reload().value_or(false)) gate_->CancelRevoked();
      save_requests_.Serve(*sessions_);
      CheckHealth();
    }
  }

  // False if something could not be saved.
  bool Stop() {
    std::thread([limit = Scheduler::Seconds(settings_.stop_seconds)] {
      std::this_thread::sleep_for(limit);
      Log(LogLevel::kError, "gave up stopping cleanly at --stop-timeout");
      std::_Exit(EXIT_FAILURE);
    }).detach();
    listener_->BeginStop();
    const bool saved = sessions_->Stop();
    gate_->AwaitNoStreams(kWaitForStreamsAtStop);
    listener_->Stop();
    return saved;
  }

 private:
  absl::Status ParseAddresses() {
    QUARRY_ASSIGN_OR_RETURN(listen_, ParseFlag("--listen", settings_.listen));
    QUARRY_ASSIGN_OR_RETURN(metrics_listen_, ParseHttpFlag(kMetricsFlag, settings_.metrics_listen));
    QUARRY_ASSIGN_OR_RETURN(web_listen_, ParseHttpFlag(kPageFlag, settings_.web_listen));
    return absl::OkStatus();
  }

  bool IsProtected(const Address& address) const {
    return !settings_.insecure && (settings_.secure || !address.is_loopback());
  }

  bool uses_keyring() const {
    return IsProtected(listen_) || (metrics_listen_ && IsProtected(*metrics_listen_)) ||
           (web_listen_ && IsProtected(*web_listen_));
  }

  HttpOptions HttpOptionsFor(const Address& address) const {
    if (!IsProtected(address)) return {address.host, address.port};
    return {address.host, address.port, keyring_.certificate().key, keyring_.certificate().chain};
  }

  TokenReader TokenReaderFor(const Address& address) {
    if (!IsProtected(address)) return nullptr;
    return std::bind_front(&TokenBook::Identify, &keyring_.tokens());
  }

  absl::Status StartMetrics() {
    metrics_.emplace(MetricSources{.sessions = *sessions_,
                                   .hosting = hosting_.counters,
                                   .open_streams = [this] { return gate_->open_streams(); },
                                   .refused_tokens = [this] { return gate_->refusals(); },
                                   .data_folder = settings_.data_folder,
                                   .version = settings_.version,
                                   .certificate_expiry = keyring_.certificate().expiry,
                                   .labelled_sessions = settings_.metrics_sessions});
    if (!metrics_listen_) return absl::OkStatus();
    // The main thread has little else to do, so it answers the scrapes.
    HttpOptions options = HttpOptionsFor(*metrics_listen_);
    options.own_thread = false;
    QUARRY_ASSIGN_OR_RETURN(scrapes_, metrics_->Expose(options, TokenReaderFor(*metrics_listen_)));
    events_.WatchDescriptor(scrapes_->descriptor());
    metrics_listen_->port = scrapes_->port();
    return absl::OkStatus();
  }

  absl::Status StartPage() {
    if (!web_listen_) return absl::OkStatus();
    QUARRY_ASSIGN_OR_RETURN(page_, ServeLivePage(*sessions_, work_,
                                                 {.http = HttpOptionsFor(*web_listen_),
                                                  .host_names = settings_.web_hosts,
                                                  .identify = TokenReaderFor(*web_listen_)}));
    web_listen_->port = page_->port();
    return absl::OkStatus();
  }

  absl::Status StartListener() {
    const ListenerOptions options{
        .address = listen_,
        .certificate = IsProtected(listen_) ? &keyring_.certificate() : nullptr,
        .max_message_bytes = static_cast<int>(settings_.message_bytes),
        .memory_bytes = settings_.quotas.server.memory_bytes,
        .most_connections = settings_.connections,
        .keepalive = Scheduler::Seconds(settings_.keepalive_seconds),
        .on_call = std::bind_front(&ServerMetrics::CountCall, &*metrics_)};
    QUARRY_ASSIGN_OR_RETURN(listener_, Listener::Start(*host_, options));
    listen_ = listener_->address();
    for (const int socket : listener_->sockets()) events_.WatchDescriptor(socket);
    if (!IsProtected(listen_)) return absl::OkStatus();
    return keyring_.EnsureAdministrator(listen_.FromThisMachine().text());
  }

  void Announce() const {
    const std::string listen = listen_.text();
    const std::string metrics = metrics_listen_ ? metrics_listen_->text() : kOff;
    const std::string web = web_listen_ ? web_listen_->text() : kOff;
    if (settings_.insecure) {
      Log(LogLevel::kWarning, "--insecure: whoever can reach the server controls it");
    }
    Log(LogLevel::kInfo, "serving",
        {{"version", settings_.version},
         {"listen", listen},
         {"authentication", IsProtected(listen_) ? "on" : kOff},
         {"metrics_listen", metrics},
         {"web_listen", web},
         {"data_dir", settings_.data_folder.native()},
         {"threads", settings_.threads},
         {"sessions", static_cast<int64_t>(sessions_->TakeCensus().usage.sessions)}});
    std::fputs(
        JsonLine({{"listen", listen}, {"metrics_listen", metrics}, {"web_listen", web}}).c_str(),
        stdout);
    std::fflush(stdout);
  }

  void CheckHealth() {
    if (pulse_answered_.exchange(false)) {
      pulse_sent_ = Clock::now();
      scheduler_.Post([this] { pulse_answered_ = true; });
    }
    const std::pair health(Clock::now() - pulse_sent_ < kStuckAfter,
                           !sessions_->counters().failing);
    if (std::exchange(health_, health) != health) listener_->SetHealth(health.first, health.second);
  }

  const Settings& settings_;
  // Sessions run from the moment that each comes back, so the first interval counts from here.
  const Clock::time_point started_ = Clock::now();
  Address listen_;
  std::optional<Address> metrics_listen_;
  std::optional<Address> web_listen_;
  Events events_;
  Hosting hosting_;
  Scheduler scheduler_;
  WorkQueue work_;
  Keyring keyring_;
  SaveRequests save_requests_;
  std::unique_ptr<SessionManager> sessions_;
  std::optional<Gate> gate_;
  std::optional<Host> host_;
  std::optional<ServerMetrics> metrics_;
  std::unique_ptr<HttpServer> scrapes_;
  std::unique_ptr<HttpServer> page_;
  std::unique_ptr<Listener> listener_;
  std::atomic<bool> pulse_answered_ = true;
  Clock::time_point pulse_sent_;
  // Whether it is serving, and whether saving works.
  std::pair<bool, bool> health_{true, true};
};

}  // namespace

// The parts are never destroyed: gRPC's threads take up to two seconds to notice,
// and by then everything is on disk.
void Serve(const Settings& settings) {
  PrepareProcess();
  Daemon daemon(settings);
  if (const absl::Status started = daemon.Start(); !started.ok()) {
    Log(LogLevel::kError, "cannot start", {{"error", started.message()}});
    std::_Exit(EXIT_FAILURE);
  }
  Log(LogLevel::kInfo, "stopping", {{"reason", daemon.Run()}});
  const bool saved = daemon.Stop();
  Log(saved ? LogLevel::kInfo : LogLevel::kError,
      saved ? "stopped" : "stopped with sessions unsaved");
  std::_Exit(saved ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace quarry
