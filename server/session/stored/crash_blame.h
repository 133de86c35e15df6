// Notes which session a crash happened in, so that one that keeps crashing the server can be left
// stopped at the next start. Being killed from outside blames nobody.
#pragma once

#include <string>

namespace quarry {

// While one exists, a crash on this thread is blamed on the session. The name must outlive it.
class CrashBlame {
 public:
  explicit CrashBlame(const std::string& session);
  CrashBlame(const CrashBlame&) = delete;
  CrashBlame& operator=(const CrashBlame&) = delete;
  ~CrashBlame();

 private:
  const std::string* outer_;
};

inline constexpr char kCrashesFile[] = "crashes";

// From now on, a blamed crash adds one byte to `sessions_folder`/SESSION/crashes.
void RecordCrashes(const std::string& sessions_folder);

}  // namespace quarry
