#include "rpc/gate.h"

#include <grpcpp/security/auth_metadata_processor.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "rpc/calls.h"
#include "rpc/security/token_book.h"

namespace quarry {
namespace {

using Metadata = std::multimap<grpc::string_ref, grpc::string_ref>;

absl::string_view HeaderOf(const Metadata& metadata, const char* key) {
  const auto found = metadata.find(key);
  if (found == metadata.end()) return {};
  return {found->second.data(), found->second.size()};
}

Caller Bearer(const TokenBook& tokens, const Metadata& metadata) {
  constexpr absl::string_view kScheme = "Bearer ";
  const absl::string_view header = HeaderOf(metadata, "authorization");
  if (!absl::StartsWithIgnoreCase(header, kScheme)) return {.role = Role::kNobody};
  return tokens.Identify(header.substr(kScheme.size()));
}

absl::Status TooManyStreams(absl::string_view whose, int limit, absl::string_view flag) {
  return absl::ResourceExhaustedError(absl::StrCat(
      whose, " may have ", limit, " streams and evaluations open at once (", flag, ")"));
}

}  // namespace

class Gate::TokenGuard : public grpc::AuthMetadataProcessor {
 public:
  TokenGuard(Gate& gate, std::map<std::string, Right> rights)
      : gate_(gate), rights_(std::move(rights)) {}

  bool IsBlocking() const override { return false; }

  // The AuthContext is shared by a connection's calls, so handlers look the token up again.
  grpc::Status Process(const InputMetadata& metadata, grpc::AuthContext*, OutputMetadata*,
                       OutputMetadata*) override {
    const std::string path(HeaderOf(metadata, ":path"));
    if (path == kHealthCheckPath) return grpc::Status::OK;
    const absl::Status allowed = Bearer(*gate_.tokens_, metadata).Require(RightFor(path));
    gate_.refusals_ += !allowed.ok();
    return ToGrpc(allowed);
  }

 private:
  Right RightFor(const std::string& path) const {
    if (const auto listed = rights_.find(path); listed != rights_.end()) return listed->second;
    // gRPC's own services are reflection and health.
    return absl::StartsWith(path, "/grpc.") ? Right::kWatch : Right::kMember;
  }

  Gate& gate_;
  const std::map<std::string, Right> rights_;
};

Caller Gate::Identify(const grpc::CallbackServerContext& context) const {
  return tokens_ == nullptr ? Caller{} : Bearer(*tokens_, context.client_metadata());
}

absl::StatusOr<Gate::Pass> Gate::Admit(grpc::CallbackServerContext& context) {
  const std::lock_guard lock(mutex_);
  Caller caller = Identify(context);
  QUARRY_RETURN_IF_ERROR(caller.Require(Right::kWatch));
  if (streams_.size() >= limits_.streams) {
    return TooManyStreams("this server", limits_.streams, "--max-streams");
  }
  int& own_streams = streams_by_user_[caller.name];
  if (caller.role != Role::kAdmin && own_streams >= limits_.user_streams) {
    return TooManyStreams("a user", limits_.user_streams, "--user-streams");
  }
  ++own_streams;
  const auto stream = streams_.insert(streams_.end(), {&context, std::move(caller)});
  return Pass(&stream->caller, [this, stream](const Caller*) { Release(stream); });
}

std::shared_ptr<grpc::AuthMetadataProcessor> Gate::Guard(std::map<std::string, Right> rights) {
  return std::make_shared<TokenGuard>(*this, std::move(rights));
}

void Gate::CancelRevoked() {
  const auto revoked = [this](const Stream& stream) {
    return !stream.cancelled && Identify(*stream.context).role == Role::kNobody;
  };
  const std::lock_guard lock(mutex_);
  // Cancelling may end the call on this thread, and so change the list.
  for (auto stream = std::ranges::find_if(streams_, revoked); stream != streams_.end();
       stream = std::ranges::find_if(streams_, revoked)) {
    stream->cancelled = true;
    stream->context->TryCancel();
  }
}

void Gate::AwaitNoStreams(std::chrono::milliseconds at_most) {
  std::unique_lock lock(mutex_);
  emptied_.wait_for(lock, at_most, [this] { return streams_.empty(); });
}

int Gate::open_streams() const {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(streams_.size());
}

void Gate::Release(std::list<Stream>::iterator stream) {
  const std::lock_guard lock(mutex_);
  --streams_by_user_[stream->caller.name];
  streams_.erase(stream);
  if (streams_.empty()) emptied_.notify_all();
}

}  // namespace quarry
