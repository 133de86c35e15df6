// quarryd's flags and subcommands.
#include <sys/stat.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "daemon/commands.h"
#include "daemon/daemon.h"
#include "log/log.h"

namespace quarry {
namespace {

// Adds flags to one group of the help, each with its QUARRY_* variable.
class FlagGroup {
 public:
  FlagGroup(CLI::App& app, std::string title) : app_(app), title_(std::move(title)) {}

  template <typename T>
  CLI::Option* Value(const std::string& flag, T& value, const std::string& help) {
    return File(app_.add_option(flag, value, help)->capture_default_str());
  }

  CLI::Option* Switch(const std::string& flag, bool& value, const std::string& help) {
    return File(app_.add_flag(flag, value, help));
  }

  template <typename T>
  void Count(const std::string& flag, T& value, const std::string& help, int most = 1'000'000) {
    Value(flag, value, help)->check(CLI::Range(1, most).description(""))->type_name("N");
  }

  void Seconds(const std::string& flag, double& value, const std::string& help) {
    const std::map<std::string, double> units = {{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
    Value(flag, value, help)
        ->transform(CLI::AsNumberWithUnit(units).description(""))
        ->check(CLI::Range(1e-3, 1e6).description(""))
        ->type_name("TIME")
        ->default_str(absl::StrCat(value, "s"));
  }

  void Bytes(const std::string& flag, uint64_t& value, const std::string& help,
             uint64_t most = uint64_t{1} << 60) {
    Value(flag, value, help)
        ->transform(CLI::AsSizeValue(false).description(""))
        ->check(CLI::Range(uint64_t{1024}, most).description(""))
        ->type_name("SIZE")
        ->default_str(absl::StrCat(value / kMebibyte, "MiB"));
  }

 private:
  CLI::Option* File(CLI::Option* option) {
    const std::string name = absl::AsciiStrToUpper(option->get_single_name());
    return option->group(title_)->envname("QUARRY_" + absl::StrReplaceAll(name, {{"-", "_"}}));
  }

  CLI::App& app_;
  const std::string title_;
};

void AddServingFlags(CLI::App& app, Settings& settings, std::string& log_level) {
  FlagGroup flags(app, "Serving");
  flags.Value("--listen", settings.listen, "HOST:PORT or unix:PATH; port 0 takes a free one");
  flags.Value("--metrics-listen", settings.metrics_listen, "HOST:PORT for /metrics, or off");
  flags
      .Value("--metrics-sessions", settings.metrics_sessions,
             "How many sessions may have series of their own in /metrics")
      ->check(CLI::Range(0, 1000).description(""))
      ->type_name("N");
  flags.Value("--web-listen", settings.web_listen, "HOST:PORT for the live page, or off");
  flags.Value("--web-host", settings.web_hosts, "Host names under which the page may be opened")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->default_str("")
      ->type_name("NAME,...");
  flags.Value("--data-dir", settings.data_folder, "Where sessions and checkpoints are kept");
  flags.Count("--threads", settings.threads, "Threads that run sessions", 1024);
  flags.Seconds("--autosave", settings.autosave_seconds, "How often changed sessions are saved");
  flags.Seconds("--lease", settings.lease_seconds, "How long a lost client's seats are kept");
  flags.Seconds("--stall-limit", settings.stall_seconds,
                "How long a reader of every transition may hold a session up");
  flags.Seconds("--keepalive", settings.keepalive_seconds,
                "Ping a quiet peer after this long, and wait as long for the answer");
  flags.Seconds("--stop-timeout", settings.stop_seconds, "The longest that stopping may take");
  flags.Switch("--exit-with-stdin", settings.exit_with_stdin, "Save and stop when stdin closes");
  flags.Value("--log-level", log_level, "The least that is logged")
      ->transform(CLI::IsMember({"info", "warning", "error"}, CLI::ignore_case));
}

void AddSecurityFlags(CLI::App& app, Settings& settings) {
  FlagGroup flags(app, "Security (TLS and tokens are always on beyond loopback)");
  flags.Switch("--secure", settings.secure, "Demand TLS and tokens on loopback too");
  flags.Switch("--insecure", settings.insecure, "No TLS and no tokens, for use behind a proxy");
  CLI::Option* certificate = flags.Value("--tls-cert", settings.secrets.certificate,
                                         "Your own certificate chain, as PEM; implies --secure");
  CLI::Option* key = flags.Value("--tls-key", settings.secrets.key, "Its private key, as PEM");
  certificate->needs(key);
  key->needs(certificate);
  flags.Value("--admin-token-file", settings.secrets.admin_token,
              "Holds your own administrator's token; implies --secure");
  flags.Value("--monitor-dir", settings.monitor_folder,
              "Keep a watch token and the certificate here, for Prometheus and health checks");
}

void AddLimitFlags(CLI::App& app, Settings& settings) {
  FlagGroup flags(app, "Limits");
  Quota& server = settings.quotas.server;
  Quota& member = settings.quotas.member;
  flags.Count("--max-sessions", server.sessions, "Sessions, and as many uploads");
  flags.Bytes("--max-memory", server.memory_bytes, "What all sessions may come to hold");
  flags.Bytes("--max-session-memory", settings.session_memory_bytes, "What one may come to hold");
  flags.Bytes("--max-disk", server.disk_bytes, "Checkpoints on disk");
  flags.Count("--max-streams", settings.streams.streams, "Open streams and evaluations");
  flags.Count("--max-connections", settings.connections, "Connections and other open files");
  flags.Bytes("--max-message", settings.message_bytes, "One request", 1024 * kMebibyte);
  flags.Count("--member-sessions", member.sessions, "Each member's sessions, and as many uploads");
  flags.Bytes("--member-memory", member.memory_bytes, "Each member's share of --max-memory");
  flags.Bytes("--member-disk", member.disk_bytes, "Each member's share of --max-disk");
  flags.Count("--user-streams", settings.streams.user_streams,
              "Streams of each user who is not an administrator");
}

// What the subcommands take, and which of them to run.
struct Commands {
  Caller holder;
  std::string role;
  std::string address;
  Path other_folder;
  std::function<absl::Status(const Path& data_folder)> chosen;

  void AddTo(CLI::App& app) {
    const auto add = [&](const char* name, const char* help, const decltype(chosen)& run) {
      return app.add_subcommand(name, help)
          ->fallthrough()
          ->footer("--data-dir or QUARRY_DATA_DIR names the server's data folder.")
          ->callback([this, run] { chosen = run; });
    };
    CLI::App* credentials =
        add("credentials", "Print a new credentials file for a client", [this](const Path& data) {
          QUARRY_ASSIGN_OR_RETURN(holder.role, ParseRole(role));
          return PrintCredentials(data, holder, address);
        });
    credentials->add_option("--address", address, "HOST or HOST:PORT, as the client reaches it")
        ->required();
    credentials->add_option("--name", holder.name, "The user")->required();
    credentials->add_option("--role", role, "admin, member, seat or watch")->required();
    credentials->add_option("--session", holder.session, "For the role seat: its session");
    credentials->add_option("--seat", holder.seat, "For the role seat: the seat");
    add("revoke", "Revoke every token of a user, at once",
        [this](const Path& data) { return RevokeUser(data, holder.name); })
        ->add_option("user,--name", holder.name, "The user")
        ->required();
    add("users", "List who holds a token", PrintUsers);
    add("backup", "Copy the data folder, even while a server uses it",
        [this](const Path& data) { return CopyData(data, other_folder); })
        ->add_option("folder", other_folder, "A new or empty folder")
        ->required();
    add("restore", "Copy a backup into an empty data folder",
        [this](const Path& data) { return CopyData(other_folder, data); })
        ->add_option("backup", other_folder, "The folder that `quarryd backup` made")
        ->required();
    app.require_subcommand(0, 1);
  }
};

absl::Status Run(Settings& settings, const Commands& commands) {
  if (settings.data_folder.empty()) {
    return InvalidArgument("there is no data folder; give --data-dir, or set HOME");
  }
  if (commands.chosen) return commands.chosen(settings.data_folder);
  settings.secure |= !settings.secrets.certificate.empty() || !settings.secrets.admin_token.empty();
  if (settings.secure && settings.insecure) {
    return InvalidArgument("--insecure excludes --secure, --tls-cert and --admin-token-file");
  }
  Serve(settings);
}

}  // namespace
}  // namespace quarry

int main(int argc, char** argv) try {
  using quarry::LogLevel;
  // The data folder holds keys, and a Unix socket needs no token.
  umask(077);
  quarry::Settings settings{.version = QUARRY_VERSION};
  std::string log_level = "info";
  quarry::Commands commands;
  CLI::App app("Hosts reinforcement-learning environments and learners.", "quarryd");
  app.set_version_flag("--version", "quarryd " + settings.version);
  app.footer("A TIME is like 500ms, 30s or 5m. A SIZE is like 64MiB or 4GiB.");
  quarry::AddServingFlags(app, settings, log_level);
  quarry::AddSecurityFlags(app, settings);
  quarry::AddLimitFlags(app, settings);
  commands.AddTo(app);
  CLI11_PARSE(app, argc, argv);
  quarry::SetLogThreshold(log_level == "info"      ? LogLevel::kInfo
                          : log_level == "warning" ? LogLevel::kWarning
                                                   : LogLevel::kError);
  const absl::Status status = quarry::Run(settings, commands);
  if (!status.ok()) std::cerr << "quarryd: " << status.message() << "\n";
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "quarryd: " << error.what() << "\n";
  return EXIT_FAILURE;
}
