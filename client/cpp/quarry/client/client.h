#pragma once

#include <functional>
#include <string>
#include <vector>

#include "quarry/client/channel.h"
#include "quarry/v1/catalog_service.pb.h"
#include "quarry/v1/checkpoint_service.pb.h"
#include "quarry/v1/play_service.pb.h"
#include "quarry/v1/session_service.pb.h"

namespace quarry::client {

// Text that nobody can guess, for player and request ids.
std::string RandomId();

// A server's calls, each of which blocks until it is answered. Cheap to copy, and thread-safe.
// To take part in a session, see RemoteSeat and OwnEnvironment.
class Client {
 public:
  // Sees each message of a stream. An error ends the stream and is passed on.
  template <typename Message>
  using Watcher = std::function<absl::Status(const Message&)>;

  explicit Client(Endpoint endpoint = {}) : channel_(std::move(endpoint)) {}

  // For calls that have no method here.
  const Channel& channel() const { return channel_; }

  // OK if the server says that it is serving.
  absl::Status CheckHealth() const;

  absl::StatusOr<v1::ListEnvironmentsResponse> ListEnvironments() const;
  absl::StatusOr<v1::ListLearnersResponse> ListLearners() const;

  absl::StatusOr<v1::Session> CreateSession(const v1::CreateSessionRequest& request) const;
  absl::StatusOr<v1::Session> GetSession(const std::string& name) const;
  absl::StatusOr<std::vector<v1::Session>> ListSessions() const;
  absl::Status DeleteSession(const std::string& name) const;
  absl::StatusOr<v1::Session> PauseSession(const std::string& name) const;
  // A null target keeps the present one.
  absl::StatusOr<v1::Session> ResumeSession(const std::string& name,
                                            const v1::Target* target = nullptr) const;
  absl::StatusOr<v1::Score> EvaluateSession(const std::string& name,
                                            const v1::EvaluationConfig& config = {},
                                            const CallOptions& options = {}) const;
  absl::StatusOr<v1::Scene> DrawSession(const std::string& name, int copy = 0) const;

  // Both run until the session finishes, fails or is deleted, and go on after a lost link with
  // nothing repeated. Transitions end with ABORTED if the server was restarted meanwhile.
  absl::Status WatchMetrics(const v1::WatchMetricsRequest& request,
                            const Watcher<v1::WatchMetricsResponse>& watcher,
                            const CallOptions& options = {}) const;
  absl::Status WatchTransitions(v1::WatchTransitionsRequest request,
                                const Watcher<v1::WatchTransitionsResponse>& watcher,
                                const CallOptions& options = {}) const;

  absl::StatusOr<v1::PredictResponse> Predict(const v1::PredictRequest& request) const;
  absl::StatusOr<v1::TeachResponse> Teach(const v1::TeachRequest& request) const;

  // An empty id is made up by the server.
  absl::StatusOr<v1::Checkpoint> SaveCheckpoint(const std::string& session,
                                                const std::string& id = "") const;
  // Of one session, or of all.
  absl::StatusOr<std::vector<v1::Checkpoint>> ListCheckpoints(
      const std::string& session = "") const;
  absl::Status DeleteCheckpoint(const std::string& name) const;
  // The bytes of a checkpoint file. "sessions/SESSION" is that session as it stands.
  absl::StatusOr<std::string> DownloadCheckpoint(const std::string& name) const;
  absl::StatusOr<v1::Checkpoint> UploadCheckpoint(absl::string_view file,
                                                  const std::string& id = "") const;

 private:
  Channel channel_;
};

}  // namespace quarry::client
