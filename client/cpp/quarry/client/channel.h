// Blocking calls to a server, with gRPC's headers kept out of sight.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "core/status.h"
#include "google/protobuf/message_lite.h"
#include "quarry/client/endpoint.h"

namespace grpc {
class Channel;
}

namespace quarry::client {

struct CallOptions {
  // For the whole call; zero for none.
  std::chrono::milliseconds timeout{0};
  // Asked every few hundredths of a second while the call waits. True ends it with CANCELLED.
  std::function<bool()> cancelled;
  // How long a stream that reconnects by itself keeps trying.
  std::chrono::milliseconds patience{std::chrono::minutes(2)};
};

// One call of any kind. Destroying it cancels the call. Not thread-safe.
class Stream {
 public:
  using Message = google::protobuf::MessageLite;

  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  ~Stream();

  // Says nothing of a failure: the next Read does.
  bool Write(const Message& request);
  void WriteLast(const Message& request);
  // False at the stream's proper end.
  absl::StatusOr<bool> Read(Message& response);
  // Write and Read, in one wait.
  absl::StatusOr<bool> Exchange(const Message& request, Message& response);
  // Reads the only response.
  absl::Status ReadLast(Message& response);

 private:
  friend class Channel;
  class Call;
  explicit Stream(std::unique_ptr<Call> call);

  std::unique_ptr<Call> call_;
};

// Connects on first use, and again whenever the link is lost. Cheap to copy, and thread-safe.
class Channel {
 public:
  explicit Channel(Endpoint endpoint);

  const std::string& address() const { return endpoint_.address; }

  // Connects now, and waits at most this long for it. If that fails, the next call says why.
  void AwaitServer(std::chrono::milliseconds patience) const;

  // `method` is "SessionService/GetSession", or a whole path that starts with "/".
  Stream Open(absl::string_view method, const CallOptions& options = {}) const;

  template <typename Response>
  absl::StatusOr<Response> Call(absl::string_view method, const Stream::Message& request,
                                const CallOptions& options = {}) const {
    Stream stream = Open(method, options);
    stream.WriteLast(request);
    Response response;
    QUARRY_RETURN_IF_ERROR(stream.ReadLast(response));
    return response;
  }

 private:
  Endpoint endpoint_;
  std::shared_ptr<grpc::Channel> channel_;
};

// Paces the attempts to get a lost link back.
class Reconnection {
 public:
  explicit Reconnection(const CallOptions& options) : options_(options) {}

  // Pauses and returns OK if `failure` is a lost link and there is patience left. Otherwise returns
  // the error to give up with.
  absl::Status AwaitRetry(const absl::Status& failure);

 private:
  const CallOptions& options_;
  std::chrono::steady_clock::time_point first_failure_;
  int failures_ = 0;
};

}  // namespace quarry::client
