#include "session/stored/crash_blame.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <tuple>
#include <utility>

namespace quarry {
namespace {

thread_local const std::string* blamed_session = nullptr;
std::string sessions_path;

void OnCrash(int signal) {
  if (blamed_session != nullptr) {
    const int sessions = open(sessions_path.c_str(), O_RDONLY);
    const int folder = openat(sessions, blamed_session->c_str(), O_RDONLY | O_NOFOLLOW);
    const int file = openat(folder, kCrashesFile, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0600);
    std::ignore = write(file, "x", 1);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

CrashBlame::CrashBlame(const std::string& session)
    : outer_(std::exchange(blamed_session, &session)) {}

CrashBlame::~CrashBlame() { blamed_session = outer_; }

void RecordCrashes(const std::string& sessions_folder) {
  sessions_path = sessions_folder;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) std::signal(signal, OnCrash);
}

}  // namespace quarry
