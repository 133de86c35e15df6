#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "session/lesson.h"
#include "session/live/desk.h"
#include "session/live/live_session.h"
#include "session/live/metrics_watchers.h"
#include "session/live/transition_log.h"

namespace quarry {

// The inside of a LiveSession. Everything here but the published values is touched only on the
// session's turn, and each turn ends with Settle.
class SessionRunner {
 public:
  SessionRunner(std::string name, std::unique_ptr<Training> training, bool paused,
                Hosting& hosting);

  // What the owner has to do after a turn.
  struct Wants {
    bool slice = false;
    Scheduler::Clock::time_point wake;
    bool report_stopped = false;
    bool report_deserted = false;
    bool report_resized = false;
  };

  // Steps what the clients' inputs allow, publishes progress, and serves the watchers.
  Wants Settle();
  // Trains, or teaches, for one slice of time.
  void RunSlice();

  absl::Status Pause();
  absl::Status Resume(const std::optional<v1::Target>& target);
  absl::StatusOr<LiveSession::Saved> Save();
  absl::StatusOr<std::shared_ptr<const Policy>> LatestPolicy(int seat);
  void Teach(const v1::TeachRequest& request, Reply<v1::TeachResponse> reply);
  void Fail(const absl::Status& error);
  void Close(const absl::Status& reason);
  // Why it takes no more requests, if it has failed or is closed.
  absl::Status CheckOpen() const;
  // A join that is refused must not leave a session that was made for it behind.
  void NoteVisitor() { had_players_ = true; }

  const Training& training() const { return *training_; }
  Outbox& outbox() { return outbox_; }
  // Null if no client takes part.
  Desk* desk() { return desk_.get(); }
  TransitionLog& transitions() { return transitions_; }
  MetricsWatchers& metrics() { return metrics_; }

  // Published: any thread may ask.
  v1::Session Describe() const;
  v1::Progress progress() const;
  uint64_t version() const { return version_; }
  double stalled_seconds() const;
  size_t memory_estimate() const { return memory_estimate_; }
  bool closed() const { return closed_flag_; }
  // Whether a step is too short to be worth handing to another thread.
  bool steps_are_brief() const { return steps_are_brief_; }

 private:
  struct PendingLesson {
    Lesson lesson;
    int seat;
    std::string request_id;
    Reply<v1::TeachResponse> reply;
  };

  v1::Progress::State state() const;
  bool may_step() const;
  void Publish();
  void DismissClients();
  void AdvanceLesson(Scheduler::Clock::time_point until);
  void FinishLesson(const absl::Status& status);

  std::unique_ptr<Training> training_;
  Session& session_;
  Hosting& hosting_;
  const int64_t epoch_;
  Outbox outbox_;
  TransitionLog transitions_;
  MetricsWatchers metrics_;
  std::unique_ptr<Desk> desk_;
  const bool steps_are_brief_;

  bool paused_;
  absl::Status failure_;
  absl::Status closed_;
  bool was_stopped_ = false;
  bool had_players_ = false;
  size_t reported_memory_ = session_.memory_estimate();
  std::deque<PendingLesson> lessons_;
  struct {
    int seat = -1;
    uint64_t version = 0;
    std::shared_ptr<const Policy> policy;
  } frozen_;

  std::atomic<uint64_t> version_{0};
  std::atomic<size_t> memory_estimate_{0};
  std::atomic<bool> closed_flag_{false};
  // Written under the lock, on the session's turn, which may therefore read it without.
  mutable std::mutex published_mutex_;
  v1::Session published_;
  // When it last got on, if it is up to the server to take it further, and its version then.
  std::optional<Scheduler::Clock::time_point> advanced_at_;
  uint64_t advanced_version_ = 0;
};

}  // namespace quarry
