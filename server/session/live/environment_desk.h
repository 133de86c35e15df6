#pragma once

#include <optional>

#include "session/live/desk.h"
#include "session/live/roster.h"

namespace quarry {

// Serves the one client whose own environment a hosted learner plays.
class EnvironmentDesk final : public Desk {
 public:
  using Request = v1::PlayEnvironmentRequest;
  using Response = v1::PlayEnvironmentResponse;
  static constexpr char kMisfit[] = "its environment is hosted; join one of its seats instead";

  explicit EnvironmentDesk(DeskContext context);

  void Receive(uint64_t link, const Request& request, Roster<Response>::Answer answer);

  absl::Status Advance(bool may_step) override;
  void Drop(uint64_t link) override { roster_.Drop(link); }
  void DismissAll(const absl::Status& reason) override { roster_.DismissAll(reason); }
  bool empty() const override { return roster_.empty(); }
  bool lacks_players() const override { return !roster_.anyone_connected(); }
  void Report(v1::Progress& progress) const override;

 private:
  absl::StatusOr<std::shared_ptr<const Response>> Join(uint64_t link, const v1::Join& join);
  absl::Status Apply(const Request& request, Response& response);

  DeskContext context_;
  Roster<Response> roster_;
  // The request to apply when the session may step: the link's own during the turn that brought
  // it, and a copy after that, since the link may go.
  const Request* pending_ = nullptr;
  Request held_;
};

}  // namespace quarry
