#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "quarry/v1/watch.pb.h"
#include "session/live/outbox.h"
#include "session/session.h"

namespace quarry {

// A session's latest transitions, and the readers that follow them. Every reader shares the same
// messages, and nothing is recorded while nobody reads. The log holds twice as much as a reader may
// fall behind, because a lost link also loses what was sent and had not arrived.
class TransitionLog {
 public:
  using Message = v1::WatchTransitionsResponse;
  using NextReply = Reply<std::shared_ptr<const Message>>;

  TransitionLog(const Session& session, int64_t epoch, Hosting& hosting, Outbox& outbox)
      : session_(session), epoch_(epoch), hosting_(hosting), outbox_(outbox) {}

  void Open(uint64_t id, const v1::WatchTransitionsRequest& request);
  void Next(uint64_t id, NextReply reply);
  void Close(uint64_t id);

  // Call after every step.
  void Record() {
    if (recording_) Append();
  }
  bool recording() const { return recording_; }
  // The session must not step: a reader of every transition is too far behind.
  bool full() const { return held_from_ && written_ - *held_from_ > hosting_.transition_log_bytes; }

  // Answers the readers that are waiting, and cuts off those that have stalled. With an `ending`,
  // a reader that has had everything gets it.
  void Serve(const std::optional<absl::Status>& ending);

 private:
  struct Chunk {
    int64_t first_step;
    // How many bytes were written before it.
    size_t offset;
    std::shared_ptr<Message> message;
  };
  struct Reader {
    bool sampled = false;
    bool greeted = false;
    int64_t next_step = 0;
    absl::Status error;
    NextReply waiting;
    // A complete reader is remembered after it has gone, in case it comes back.
    std::optional<Outbox::Clock::time_point> departed;
  };

  void Append();
  void Trim();
  size_t OffsetOf(const Reader& reader) const;
  void ForgetDeparted();
  void FindSlowest();
  bool WorthRecording() const;
  absl::Status CheckResumable(const v1::WatchTransitionsRequest& request) const;
  void CutOffStalledReaders();
  void ServeReader(Reader& reader, const std::optional<absl::Status>& ending);

  const Session& session_;
  const int64_t epoch_;
  Hosting& hosting_;
  Outbox& outbox_;
  std::map<uint64_t, Reader> readers_;
  // In order. There are gaps where only sampled readers were listening.
  std::deque<Chunk> chunks_;
  // Whether the last chunk may still grow, which ends when a reader takes it.
  bool last_is_open_ = false;
  // After a chunk that filled up, the next is likely to be as large.
  int expected_rows_ = 0;
  size_t written_ = 0;
  // The offset of the slowest reader that the session waits for.
  std::optional<size_t> held_from_;
  bool recording_ = false;

  std::optional<Outbox::Clock::time_point> full_since_;
};

}  // namespace quarry
