#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "quarry/v1/watch.pb.h"
#include "session/live/outbox.h"

namespace quarry {

// The readers of a session's progress. Each gets the latest whenever it is ready for more.
class MetricsWatchers {
 public:
  using Message = v1::WatchMetricsResponse;
  using NextReply = Reply<std::shared_ptr<const Message>>;

  explicit MetricsWatchers(Outbox& outbox) : outbox_(outbox) {}

  void Open(uint64_t id, const v1::WatchMetricsRequest& request);
  void Next(uint64_t id, NextReply reply);
  void Close(uint64_t id);

  // `revision` changes whenever the progress does. With an `ending`, a reader that has had the
  // latest progress gets it.
  void Serve(const v1::Progress& progress, uint64_t revision, std::span<const v1::CurvePoint> curve,
             const std::optional<absl::Status>& ending);

 private:
  struct Watcher {
    absl::Status error;
    Outbox::Clock::duration interval{};
    Outbox::Clock::time_point sent_at;
    std::optional<uint64_t> sent_revision;
    v1::Progress::State sent_state = v1::Progress::STATE_UNSPECIFIED;
    size_t sent_points = 0;
    NextReply waiting;
  };

  Outbox& outbox_;
  std::map<uint64_t, Watcher> watchers_;
  std::vector<uint64_t> newly_waiting_;
  // The revision, and whether it had ended, when every watcher was last looked at.
  std::pair<uint64_t, bool> served_news_;
  Outbox::Clock::time_point next_due_;
};

}  // namespace quarry
