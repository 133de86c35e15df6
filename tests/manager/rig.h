// A session manager with the threads that it needs, as a server would have it.
#pragma once

#include <thread>

#include "log/log.h"
#include "session/stored/session_manager.h"
#include "store/faulty_file_system.h"
#include "support/status.h"

namespace quarry {

inline const Path kRoot = "/data";
inline const Caller kAdmin;

inline v1::SessionConfig SmallConfig(const std::string& learner = "q-learning") {
  v1::SessionConfig config;
  config.set_env("FrozenLake-v1");
  config.mutable_learner()->set_name(learner);
  return config;
}

inline v1::Target Steps(int64_t steps) {
  v1::Target target;
  target.set_steps(steps);
  return target;
}

class Rig {
 public:
  explicit Rig(FileSystem& disk, const Quotas& quotas = {}, const Path& root = kRoot) {
    SetLogThreshold(LogLevel::kOff);
    hosting_.scheduler = &scheduler_;
    opened_ = SessionManager::Open(disk, root, quotas, hosting_, work_);
  }

  ~Rig() {
    if (opened_.ok()) (*opened_)->Stop();
    scheduler_.Stop();
  }

  const absl::Status& status() const { return opened_.status(); }

  SessionManager* operator->() {
    Must(status());
    return opened_->get();
  }

  absl::Status Create(const std::string& name, int64_t steps, bool paused = false,
                      const v1::SessionConfig& config = SmallConfig(), const Caller& by = kAdmin) {
    const NewSession request{
        .name = name, .config = &config, .target = Steps(steps), .paused = paused};
    return (*this)->Create(by, request).status();
  }

  absl::StatusOr<NamedCheckpoint> Upload(const std::string& id, absl::string_view bytes,
                                         const Caller& by = kAdmin) {
    QUARRY_ASSIGN_OR_RETURN(const auto upload, (*this)->BeginUpload(by, id));
    QUARRY_RETURN_IF_ERROR(upload->Append(bytes.substr(0, bytes.size() / 2)));
    QUARRY_RETURN_IF_ERROR(upload->Append(bytes.substr(bytes.size() / 2)));
    return upload->Finish();
  }

  // Empty if there is no such session.
  v1::Progress ProgressOf(const std::string& name) {
    const auto kept = (*this)->FindKept(kAdmin, Right::kWatch, name);
    return kept.ok() ? (*kept)->progress() : v1::Progress();
  }

  // Waits until the session has stopped running, and its autosave has been tried.
  void Settle(const std::string& name) {
    while (ProgressOf(name).state() == v1::Progress::STATE_RUNNING) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    (*this)->Autosave();
    work_.Drain();
  }

  std::string DigestOf(const std::string& name) {
    return LearnerDigest(*Must((*this)->Load(kAdmin, name)));
  }

  std::vector<std::string> IdsOf(const std::string& session) {
    std::vector<std::string> ids;
    for (const auto& named : Must((*this)->ListCheckpoints(kAdmin, session, "", 100)).items) {
      ids.push_back(named.file.id);
    }
    return ids;
  }

 private:
  Hosting hosting_;
  Scheduler scheduler_{1};
  WorkQueue work_{3};
  absl::StatusOr<std::unique_ptr<SessionManager>> opened_;
};

inline Snapshot Trained(int64_t steps, const v1::SessionConfig& config = SmallConfig()) {
  const auto training = Must(Training::Create(config));
  Must(training->SetTarget(Steps(steps)));
  Must(training->Run());
  return Must(training->Save());
}

}  // namespace quarry
