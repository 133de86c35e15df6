#include "session/stored/save_requests.h"

#include <chrono>
#include <thread>

namespace quarry {
namespace {

constexpr char kRequestsFolder[] = "requests";
constexpr char kServerLock[] = "lock";
// A request is an empty file, whose extension goes from the first of these to one of the last two.
constexpr char kAsked[] = ".asked";
constexpr char kTaken[] = ".taken";
constexpr char kSaved[] = ".saved";
constexpr char kFailed[] = ".failed";
constexpr std::chrono::minutes kLongestWait{5};
constexpr std::chrono::milliseconds kBetweenLooks{20};

Path AtStage(Path request, const char* stage) { return request.replace_extension(stage); }

bool FileExists(FileSystem& files, const Path& path) { return files.Open(path).ok(); }

bool HasServer(FileSystem& files, const Path& folder) {
  return FileExists(files, folder / kServerLock) &&
         absl::IsUnavailable(files.Lock(folder / kServerLock).status());
}

absl::Status AwaitAnswer(FileSystem& files, const Path& request) {
  const auto end = std::chrono::steady_clock::now() + kLongestWait;
  while (!FileExists(files, AtStage(request, kSaved)) && HasServer(files, request.parent_path())) {
    if (FileExists(files, AtStage(request, kFailed))) {
      return absl::UnavailableError("the server could not save every session; see its log");
    }
    if (std::chrono::steady_clock::now() > end) {
      return absl::DeadlineExceededError("the server did not finish saving in five minutes");
    }
    std::this_thread::sleep_for(kBetweenLooks);
  }
  return absl::OkStatus();
}

}  // namespace

SaveRequests::SaveRequests(FileSystem& files, const Path& root)
    : files_(files), folder_(root / kRequestsFolder) {}

void SaveRequests::Serve(SessionManager& sessions) {
  if (!lock_) {
    files_.CreateFolder(folder_).IgnoreError();
    lock_ = files_.Lock(folder_ / kServerLock).value_or(nullptr);
  }
  for (const FolderEntry& entry : files_.List(folder_).value_or(std::vector<FolderEntry>())) {
    const Path request = folder_ / entry.name;
    if (request.extension() != kAsked || !files_.Rename(request, AtStage(request, kTaken)).ok())
      continue;
    sessions.SaveAll([&files = files_, request](bool saved) {
      files.Rename(AtStage(request, kTaken), AtStage(request, saved ? kSaved : kFailed))
          .IgnoreError();
    });
  }
}

absl::Status AskServerToSave(FileSystem& files, const Path& root) {
  if (!HasServer(files, root / kRequestsFolder)) return absl::OkStatus();
  const Path request = root / kRequestsFolder / RandomSuffix();
  QUARRY_RETURN_IF_ERROR(files.Create(AtStage(request, kAsked)).status());
  absl::Status answer = AwaitAnswer(files, request);
  for (const char* stage : {kAsked, kTaken, kSaved, kFailed}) {
    files.Remove(AtStage(request, stage)).IgnoreError();
  }
  return answer;
}

}  // namespace quarry
