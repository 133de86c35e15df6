#pragma once

#include <memory>
#include <string>
#include <vector>

#include "quarry/client/packed.h"
#include "quarry/client/play_link.h"

namespace quarry::client {

// Has a hosted learner play the caller's simulator or rig, in a session that was created with
// `client_env`. A lost link is restored with no step lost or learned twice. If the server is
// restarted, the learner's episodes are cut short and new ones begin where the simulator stands.
// Not thread-safe.
class OwnEnvironment {
 public:
  static absl::StatusOr<std::unique_ptr<OwnEnvironment>> Join(const Client& client,
                                                              const std::string& session,
                                                              CallOptions options = {});
  ~OwnEnvironment() { link_.Leave(); }

  // Starts new episodes, abandoning any in progress. Returns a row of actions for each copy.
  absl::StatusOr<std::vector<float>> Begin(const v1::View& view, int copies = 1);
  // Tells the learner what its actions did, and returns the next. Where an episode ended, `view`
  // starts the next one and `final_view` has a row for the old one.
  absl::StatusOr<std::vector<float>> Report(const v1::Outcome& outcome);
  // The same, but asks for no more actions. Begin comes next.
  absl::Status ReportLast(const v1::Outcome& outcome);

  // Transitions that the session has made in all. A restart takes it back to the last save.
  int64_t steps() const { return response_.steps(); }
  // How many times the server was restarted or gave up on this client.
  int interruptions() const { return interruptions_; }

 private:
  using Link = PlayLink<v1::PlayEnvironmentRequest, v1::PlayEnvironmentResponse>;

  explicit OwnEnvironment(Link link) : link_(std::move(link)) {}

  absl::StatusOr<bool> Send();

  Link link_;
  v1::PlayEnvironmentRequest request_;
  v1::PlayEnvironmentResponse response_;
  int copies_ = 1;
  int interruptions_ = 0;
};

}  // namespace quarry::client
