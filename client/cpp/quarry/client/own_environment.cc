#include "quarry/client/own_environment.h"

namespace quarry::client {

absl::StatusOr<std::unique_ptr<OwnEnvironment>> OwnEnvironment::Join(const Client& client,
                                                                     const std::string& session,
                                                                     CallOptions options) {
  v1::Join join;
  join.set_session(session);
  Link link(client, "PlayService/PlayEnvironment", std::move(join), std::move(options));
  v1::PlayEnvironmentResponse response;
  QUARRY_RETURN_IF_ERROR(link.Open(response));
  std::unique_ptr<OwnEnvironment> environment(new OwnEnvironment(std::move(link)));
  environment->response_ = std::move(response);
  return environment;
}

absl::StatusOr<std::vector<float>> OwnEnvironment::Begin(const v1::View& view, int copies) {
  request_.Clear();
  v1::Begin& begin = *request_.mutable_begin();
  *begin.mutable_view() = view;
  begin.set_copies(copies);
  begin.set_restart(v1::RESTART_SAME_STEP);
  for (bool answered = false; !answered;) {
    QUARRY_ASSIGN_OR_RETURN(answered, Send());
  }
  copies_ = copies;
  return Unpack(response_.actions());
}

absl::StatusOr<std::vector<float>> OwnEnvironment::Report(const v1::Outcome& outcome) {
  *request_.mutable_outcome() = outcome;
  request_.set_last(false);
  QUARRY_ASSIGN_OR_RETURN(const bool answered, Send());
  if (!answered) return Begin(outcome.view(), copies_);
  return Unpack(response_.actions());
}

absl::Status OwnEnvironment::ReportLast(const v1::Outcome& outcome) {
  *request_.mutable_outcome() = outcome;
  request_.set_last(true);
  return Send().status();
}

absl::StatusOr<bool> OwnEnvironment::Send() {
  QUARRY_ASSIGN_OR_RETURN(const bool answered, link_.Exchange(request_, response_));
  QUARRY_RETURN_IF_ERROR(Link::Refusal(response_));
  interruptions_ += !answered;
  return answered;
}

}  // namespace quarry::client
