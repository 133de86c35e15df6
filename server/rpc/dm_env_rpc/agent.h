#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "dm_env_rpc/v1/environment_service.pb.h"
#include "rpc/dm_env_rpc/tensors.h"
#include "rpc/dm_env_rpc/worlds.h"
#include "session/stored/session_manager.h"

namespace quarry::dm {

// One dm_env_rpc stream, which holds at most one seat. It turns requests into those of a seat link.
class Agent : public std::enable_shared_from_this<Agent> {
 public:
  Agent(Caller caller, Worlds& worlds, SessionManager& sessions, Scheduler& scheduler)
      : caller_(std::move(caller)), worlds_(worlds), sessions_(sessions), scheduler_(scheduler) {}

  // One call at a time. Both messages must live until `done`, which may come on any thread. Only a
  // step is sure to be brief.
  void Answer(const wire::EnvironmentRequest& request, wire::EnvironmentResponse& response,
              std::function<void()> done);
  // From any thread: an Answer that is waiting, or any that comes later, gives up.
  void Cancel();
  // Gives the seat up. Not during an Answer.
  void Close();

 private:
  using SeatAnswer = std::function<absl::Status(const v1::PlaySeatResponse&)>;

  struct Seat {
    // Both null in a session that was not made as a world.
    std::shared_ptr<World> world;
    // Also null, as is the link, from a reset of the world until the next episode.
    std::shared_ptr<Round> round;
    std::string name;
    v1::Joined joined;
    // Whether no other client plays, so that this one may reset.
    bool alone = true;
    wire::Specs specs;
    std::string default_action;

    int64_t sequence = 0;
    int64_t step_number = 0;
    // What to act on next.
    v1::View view;
    bool running = false;
    // Set if `view` is not to start the next episode.
    std::optional<v1::Reset> reset;
  };

  // Each either returns an error or sees to it that Finish is called.
  absl::Status Dispatch();
  absl::Status CreateWorld(const wire::CreateWorldRequest& request);
  absl::Status JoinWorld(const wire::WorldRequest& request);
  absl::Status Step(const wire::StepRequest& request);
  absl::Status Reset(const wire::ResetRequest& request);
  absl::Status ResetWorld(const wire::WorldRequest& request);
  absl::Status LeaveWorld();
  absl::Status DestroyWorld(const wire::WorldRequest& request);
  absl::Status Extend(const wire::Extension& request);
  absl::Status Finish(const absl::Status& status = absl::OkStatus());
  // Does `work` on the scheduler, clear of gRPC's threads and of a session's reply.
  absl::Status Later(absl::Status (Agent::*work)());

  // Sends `seat_request_`, and has `then` go on from the response.
  absl::Status Ask(SeatAnswer then);
  // Joins `session`, or else the world's round.
  absl::Status Sit(std::shared_ptr<LiveSession> session, SeatAnswer then);
  absl::Status Rejoin();
  absl::Status LoseSeat(const absl::Status& reason);
  absl::Status StartEpisode();
  absl::Status Act(const wire::StepRequest& request);
  absl::Status ReportStep(const v1::PlaySeatResponse& response);

  void TakeSeat(const v1::PlaySeatResponse& response);
  void Report(wire::StepResponse::State state, const v1::View& view, float reward);
  void Follow(const v1::PlaySeatResponse& response);
  // Lets go of a round that a reset has ended. Returns whether there was one.
  bool QuitEndedRound();
  void StopAwaitingAgents();
  void Vacate();

  const Caller caller_;
  Worlds& worlds_;
  SessionManager& sessions_;
  Scheduler& scheduler_;

  const wire::EnvironmentRequest* request_ = nullptr;
  wire::EnvironmentResponse* response_ = nullptr;
  std::function<void()> done_;
  std::optional<Seat> seat_;
  std::shared_ptr<SeatLink> link_;
  v1::PlaySeatRequest seat_request_;

  std::mutex cancel_mutex_;
  bool cancelled_ = false;
  // The link, while it owes a response.
  std::shared_ptr<SeatLink> awaited_;
  // Whether some agent has yet to learn of this stream's reset.
  bool awaits_agents_ = false;
};

}  // namespace quarry::dm
