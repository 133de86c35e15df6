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

class Evaluation;
class SessionRunner;
class Strand;

using SeatLink = Link<v1::PlaySeatRequest, v1::PlaySeatResponse>;
using EnvironmentLink = Link<v1::PlayEnvironmentRequest, v1::PlayEnvironmentResponse>;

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

  ~LiveSession();

  const std::string& name() const { return name_; }
  size_t memory_estimate() const;
  // These are at most one slice old. The description leaves out the contents of files.
  v1::Session Describe() const;
  v1::Progress progress() const;
  // Grows whenever there is something new to save.
  uint64_t version() const;
  // How long it has had work to do and done none. Waiting for a player does not count.
  double stalled_seconds() const;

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

  // These two requests must live until their replies.
  void Predict(const v1::PredictRequest& request, Reply<v1::PredictResponse> reply);
  void Teach(const v1::TeachRequest& request, Reply<v1::TeachResponse> reply);

  std::shared_ptr<SeatLink> LinkSeat();
  std::shared_ptr<EnvironmentLink> LinkEnvironment();

  std::shared_ptr<Feed<v1::WatchMetricsResponse>> WatchMetrics(
      const v1::WatchMetricsRequest& request);
  std::shared_ptr<Feed<v1::WatchTransitionsResponse>> WatchTransitions(
      const v1::WatchTransitionsRequest& request);

  // Leaves it as a failed session, which can be described and no more.
  void Fail(absl::Status error);
  // Stops it for good, and ends its streams and evaluations with `reason`. Save still works.
  void Close(absl::Status reason, Done done);

 private:
  template <typename Readers>
  class ReaderFeed;
  template <typename SomeDesk>
  class DeskLink;

  LiveSession(std::string name, std::unique_ptr<Training> training, bool paused, Hosting& hosting);

  template <typename Event>
  void Turn(const Event& event);
  void EndTurn();
  template <typename Event>
  void RunNow(Event event);
  template <typename Event>
  void RunSoon(Event event);
  template <typename Callback, typename Answer>
  void Ask(Callback reply, Answer answer);
  void ContinueEvaluation(const std::shared_ptr<Evaluation>& evaluation,
                          const std::function<bool()>& cancelled, const Reply<v1::Score>& reply);

  const std::string name_;
  Hosting& hosting_;
  const std::shared_ptr<Strand> strand_;
  const std::unique_ptr<SessionRunner> runner_;
  // Touched only on the strand.
  bool slice_posted_ = false;
  Scheduler::Clock::time_point wake_posted_ = Scheduler::Clock::time_point::max();
};

}  // namespace quarry
