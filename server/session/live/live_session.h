#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "quarry/v1/play.pb.h"
#include "quarry/v1/session.pb.h"
#include "quarry/v1/watch.pb.h"
#include "session/live/hosting.h"
#include "session/training.h"

namespace quarry {

// A session as a server runs it: in slices on the scheduler, among clients and watchers. Every
// method may be called from any thread and returns at once; the work is done between two steps.
class LiveSession : public std::enable_shared_from_this<LiveSession> {
 public:
  struct Saved {
    // Its progress has the state and the target, so a restored session can take them up.
    std::shared_ptr<const Snapshot> latest;
    // Null until a check has been made, and the same object until a better one is.
    std::shared_ptr<const Snapshot> best;
    uint64_t version = 0;
  };

  // A session whose target is already reached starts as finished.
  static std::shared_ptr<LiveSession> Start(std::string name, std::unique_ptr<Training> training,
                                            bool paused, Hosting& hosting);

  const std::string& name() const;
  size_t memory_estimate() const;
  // These are at most one slice old. The description leaves out the contents of files.
  v1::Session Describe() const;
  v1::Progress progress() const;
  // Grows whenever there is something new to save.
  uint64_t version() const;

  void Pause(Done done);
  void Resume(std::optional<v1::Target> target, Done done);
  // A state that is not finite fails the session and gives an error, as does a failed session.
  void Save(Reply<Saved> reply);
  // Gives up once `cancelled` returns true. It is never called after the reply.
  void Evaluate(v1::EvaluationConfig config, std::function<bool()> cancelled,
                Reply<v1::Score> reply);
  void Draw(int copy, Reply<v1::Scene> reply);
  // Runs `read` between two steps. It should copy what it needs, or freeze a policy, and return.
  void Inspect(std::function<void(const Training&)> read);

  std::shared_ptr<Feed<v1::WatchMetricsResponse>> WatchMetrics(
      const v1::WatchMetricsRequest& request);
  std::shared_ptr<Feed<v1::WatchTransitionsResponse>> WatchTransitions(
      const v1::WatchTransitionsRequest& request);

  // Stops it for good, and ends its streams and evaluations with `reason`. Save still works.
  void Close(absl::Status reason, Done done);
};

}  // namespace quarry
