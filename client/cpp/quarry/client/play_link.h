#pragma once

#include <optional>
#include <random>
#include <string>

#include "quarry/client/client.h"

namespace quarry::client {

// What both play streams share: each request is answered exactly once, across lost links.
template <typename Request, typename Response>
class PlayLink {
 public:
  PlayLink(const Client& client, std::string method, v1::Join join, CallOptions options)
      : channel_(client.channel()), method_(std::move(method)), options_(std::move(options)) {
    if (join.player_id().empty()) join.set_player_id(RandomId());
    *join_.mutable_join() = std::move(join);
  }

  const v1::Joined& joined() const { return joined_; }

  // A server that is not there at all is soon reported.
  absl::Status Open(Response& response) {
    const CallOptions briefly = {.cancelled = options_.cancelled,
                                 .patience = std::chrono::milliseconds(500)};
    Reconnection reconnection(briefly);
    for (absl::Status status; !(status = Join(response)).ok();) {
      QUARRY_RETURN_IF_ERROR(reconnection.AwaitRetry(status));
    }
    sequence_ = joined_.last_sequence();
    return absl::OkStatus();
  }

  // True if `response` answers the request, perhaps with a refusal. False if the server has lost
  // this player, and `response` is that of a new join.
  absl::StatusOr<bool> Exchange(Request& request, Response& response) {
    if (!stream_) return FailedPrecondition("this player has left the session");
    request.set_sequence(++sequence_);
    for (absl::Status status; !(status = Send(request, response)).ok();) {
      const int64_t epoch = joined_.session().progress().epoch();
      Reconnection reconnection(options_);
      do {
        QUARRY_RETURN_IF_ERROR(reconnection.AwaitRetry(status));
      } while (!(status = Join(response)).ok());
      // These tell of a new beginning even if the first answer that announced it was lost.
      const bool in_step =
          joined_.last_sequence() >= sequence_ - 1 && joined_.session().progress().epoch() == epoch;
      if (!joined_.resumed() || !in_step) {
        sequence_ = joined_.last_sequence();
        return false;
      }
    }
    return true;
  }

  // Tries once: if the link is down, the end of the lease does the same.
  void Leave() {
    if (!stream_) return;
    Request request;
    request.set_sequence(++sequence_);
    request.mutable_leave();
    Response response;
    Send(request, response).IgnoreError();
    stream_.reset();
  }

  static absl::Status Refusal(const Response& response) {
    return {static_cast<absl::StatusCode>(response.refusal().code()), response.refusal().message()};
  }

 private:
  absl::Status Send(const Request& request, Response& response) {
    QUARRY_ASSIGN_OR_RETURN(const bool answered, stream_->Exchange(request, response));
    return answered ? absl::OkStatus() : FailedPrecondition("the session has ended");
  }

  absl::Status Join(Response& response) {
    stream_ = channel_.Open(method_, options_);
    QUARRY_RETURN_IF_ERROR(Send(join_, response));
    QUARRY_RETURN_IF_ERROR(Refusal(response));
    joined_ = response.joined();
    // Coming back is to the same session, and never throws out whoever took the seats meanwhile.
    join_.mutable_join()->set_session(joined_.session().name());
    join_.mutable_join()->set_replace(false);
    // A session made anew after a crash must not replay the episodes of the first.
    if (join_.join().has_create()) {
      join_.mutable_join()->mutable_create()->set_seed(std::random_device()());
    }
    return absl::OkStatus();
  }

  Channel channel_;
  std::string method_;
  CallOptions options_;
  Request join_;
  v1::Joined joined_;
  std::optional<Stream> stream_;
  int64_t sequence_ = 0;
};

}  // namespace quarry::client
