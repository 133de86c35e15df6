#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "session/stored/caller.h"

namespace grpc {
class AuthMetadataProcessor;
class CallbackServerContext;
}  // namespace grpc

namespace quarry {

class TokenBook;

// The one call that needs no token: probes carry none, and learn only whether the server is
// serving.
inline constexpr char kHealthCheckPath[] = "/grpc.health.v1.Health/Check";

struct StreamLimits {
  int streams = 10'000;
  // For each user who is not an administrator.
  int user_streams = 256;
};

// Knows who is calling, and keeps count of the calls that last.
class Gate {
 public:
  // An open stream's place within the limits. While it is held, revoking the token cancels the
  // call. Let go of it no later than the reactor's OnDone.
  using Pass = std::shared_ptr<const Caller>;

  // Without tokens, everyone is an administrator.
  Gate(const TokenBook* tokens, StreamLimits limits) : tokens_(tokens), limits_(limits) {}

  Caller Identify(const grpc::CallbackServerContext& context) const;
  // For a stream or another long call. RESOURCE_EXHAUSTED past a limit.
  absl::StatusOr<Pass> Admit(grpc::CallbackServerContext& context);

  // Refuses, before its request is read, any call whose token lacks the right listed for its path.
  std::shared_ptr<grpc::AuthMetadataProcessor> Guard(std::map<std::string, Right> rights);
  void CancelRevoked();
  void AwaitNoStreams(std::chrono::milliseconds at_most);

  int open_streams() const;
  int64_t refusals() const { return refusals_; }

 private:
  class TokenGuard;

  struct Stream {
    grpc::CallbackServerContext* context;
    Caller caller;
    bool cancelled = false;
  };

  void Release(std::list<Stream>::iterator stream);

  const TokenBook* const tokens_;
  const StreamLimits limits_;
  std::atomic<int64_t> refusals_{0};
  mutable std::recursive_mutex mutex_;
  std::condition_variable_any emptied_;
  std::list<Stream> streams_;
  std::map<std::string, int> streams_by_user_;
};

}  // namespace quarry
