#include "session/live/metrics_watchers.h"

namespace quarry {

void MetricsWatchers::Open(uint64_t id, const v1::WatchMetricsRequest& request) {
  Watcher& watcher = watchers_[id];
  const double seconds = request.interval_seconds() == 0 ? 0.1 : request.interval_seconds();
  if (seconds >= 0.001 && seconds <= 3600) {
    watcher.interval = Scheduler::Seconds(seconds);
  } else {
    watcher.error = InvalidArgument("the interval is ", seconds, " s; choose 0.001 to 3600");
  }
}

void MetricsWatchers::Next(uint64_t id, NextReply reply) {
  const auto found = watchers_.find(id);
  if (found == watchers_.end()) return outbox_.Send(reply, absl::CancelledError());
  found->second.waiting = std::move(reply);
  newly_waiting_.push_back(id);
}

void MetricsWatchers::Close(uint64_t id) {
  if (auto closed = watchers_.extract(id)) {
    outbox_.Send(closed.mapped().waiting, absl::CancelledError());
  }
}

void MetricsWatchers::Serve(const v1::Progress& progress, uint64_t revision,
                            std::span<const v1::CurvePoint> curve,
                            const std::optional<absl::Status>& ending) {
  if (watchers_.empty()) return;
  const Outbox::Clock::time_point now = Outbox::Clock::now();
  const auto serve = [&](Watcher& watcher) {
    if (!watcher.waiting) return;
    if (!watcher.error.ok()) {
      outbox_.Send(watcher.waiting, watcher.error);
    } else if (watcher.sent_revision == revision) {
      if (ending && !ending->ok()) outbox_.Send(watcher.waiting, *ending);
      if (ending) outbox_.Send(watcher.waiting, std::shared_ptr<const Message>());
    } else if (!ending && watcher.sent_state == progress.state() &&
               now < watcher.sent_at + watcher.interval) {
      next_due_ = std::min(next_due_, watcher.sent_at + watcher.interval);
    } else {
      auto message = std::make_shared<Message>();
      *message->mutable_progress() = progress;
      message->mutable_curve()->Assign(curve.begin() + watcher.sent_points, curve.end());
      watcher.sent_at = now;
      watcher.sent_revision = revision;
      watcher.sent_state = progress.state();
      watcher.sent_points = curve.size();
      outbox_.Send(watcher.waiting, std::shared_ptr<const Message>(std::move(message)));
    }
  };
  // Each watcher's Next is a turn, so looking at them all on every turn would be quadratic.
  const std::pair news(revision, ending.has_value());
  if (std::exchange(served_news_, news) != news || now >= next_due_) {
    next_due_ = Outbox::Clock::time_point::max();
    for (auto& [id, watcher] : watchers_) serve(watcher);
  }
  for (const uint64_t id : newly_waiting_) {
    if (const auto found = watchers_.find(id); found != watchers_.end()) serve(found->second);
  }
  newly_waiting_.clear();
  outbox_.WakeBy(next_due_);
}

}  // namespace quarry
