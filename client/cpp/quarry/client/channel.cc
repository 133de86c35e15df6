#include "quarry/client/channel.h"

#include <algorithm>
#include <optional>
#include <thread>

#include "absl/strings/match.h"
#include "grpc/grpc.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "grpcpp/security/credentials.h"

namespace quarry::client {
namespace {

constexpr std::chrono::milliseconds kCancelPoll{25};
constexpr std::chrono::milliseconds kConnectWait{200};
constexpr int kLargestResponse = 256 << 20;

absl::Status Interrupted() { return absl::CancelledError("interrupted"); }

bool IsLoopback(absl::string_view address) {
  return absl::StartsWith(address, "127.") || absl::StartsWith(address, "localhost:") ||
         absl::StartsWith(address, "[::1]");
}

std::shared_ptr<grpc::Channel> Dial(const Endpoint& endpoint) {
  // Never undone: shutting gRPC down with the last channel waits some milliseconds for its threads.
  [[maybe_unused]] static const bool kStarted = (grpc_init(), true);
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kLargestResponse);
  // Streams repeat their own requests, so gRPC need not keep copies.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (IsLoopback(endpoint.address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (!endpoint.server_name.empty()) arguments.SetSslTargetNameOverride(endpoint.server_name);
  return grpc::CreateCustomChannel(
      endpoint.address,
      endpoint.token.empty() ? grpc::InsecureChannelCredentials()
                             : grpc::SslCredentials({.pem_root_certs = endpoint.certificate}),
      arguments);
}

}  // namespace

// Each operation is awaited before its method returns, so none is pending between calls.
class Stream::Call {
 public:
  Call(const std::shared_ptr<grpc::Channel>& channel, const Endpoint& endpoint,
       const std::string& path, const CallOptions& options)
      : address_(endpoint.address), cancelled_(options.cancelled) {
    if (options.timeout.count() > 0) {
      context_.set_deadline(std::chrono::system_clock::now() + options.timeout);
    }
    if (!endpoint.token.empty()) context_.AddMetadata("authorization", "Bearer " + endpoint.token);
    rpc_ =
        grpc::TemplatedGenericStub<Message, Message>(channel).PrepareCall(&context_, path, &queue_);
    rpc_->StartCall(&writable_);
    Await(1);
  }

  ~Call() {
    if (!ending_) context_.TryCancel();
    Finish().IgnoreError();
    queue_.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue_.Next(&tag, &ok);) {
    }
  }

  bool Write(const Message& request, bool last) {
    if (!writable_) return false;
    grpc::WriteOptions options;
    if (last) options.set_last_message();
    rpc_->Write(request, options, &writable_);
    Await(1);
    return writable_;
  }

  absl::StatusOr<bool> Read(const Message* request, Message& response) {
    if (!ending_) {
      const bool writes = request != nullptr && writable_;
      bool read = false;
      // In this order, the window update that is owed shares the request's packet.
      if (writes) rpc_->Write(*request, &writable_);
      rpc_->Read(&response, &read);
      Await(writes ? 2 : 1);
      if (read) return true;
    }
    QUARRY_RETURN_IF_ERROR(Finish());
    return false;
  }

  absl::Status Finish() {
    if (ending_) return *ending_;
    grpc::Status status;
    bool finished = false;
    rpc_->Finish(&status, &finished);
    Await(1);
    writable_ = false;
    ending_ =
        absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
    if (absl::IsUnavailable(*ending_) || absl::IsDeadlineExceeded(*ending_)) {
      ending_ = WithContext(*ending_, "no answer from a server at " + address_);
    }
    if (interrupted_) ending_ = Interrupted();
    return *ending_;
  }

 private:
  // An operation's tag is the flag that learns whether it went well.
  void Await(int operations) {
    while (operations > 0) {
      const auto until = cancelled_ && !interrupted_
                             ? std::chrono::system_clock::now() + kCancelPoll
                             : std::chrono::system_clock::time_point::max();
      void* tag = nullptr;
      bool ok = false;
      if (queue_.AsyncNext(&tag, &ok, until) == grpc::CompletionQueue::GOT_EVENT) {
        *static_cast<bool*>(tag) = ok;
        --operations;
      } else if (cancelled_()) {
        interrupted_ = true;
        context_.TryCancel();
      }
    }
  }

  std::string address_;
  std::function<bool()> cancelled_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<Message, Message>> rpc_;
  bool writable_ = false;
  bool interrupted_ = false;
  std::optional<absl::Status> ending_;
};

Stream::Stream(std::unique_ptr<Call> call) : call_(std::move(call)) {}
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

bool Stream::Write(const Message& request) { return call_->Write(request, /*last=*/false); }
void Stream::WriteLast(const Message& request) { call_->Write(request, /*last=*/true); }
absl::StatusOr<bool> Stream::Read(Message& response) { return call_->Read(nullptr, response); }

absl::StatusOr<bool> Stream::Exchange(const Message& request, Message& response) {
  return call_->Read(&request, response);
}

absl::Status Stream::ReadLast(Message& response) {
  QUARRY_ASSIGN_OR_RETURN(const bool answered, Read(response));
  return answered ? call_->Finish() : absl::InternalError("the server sent no response");
}

Channel::Channel(Endpoint endpoint) : endpoint_(std::move(endpoint)), channel_(Dial(endpoint_)) {}

void Channel::AwaitServer(std::chrono::milliseconds patience) const {
  channel_->WaitForConnected(std::chrono::system_clock::now() + patience);
}

Stream Channel::Open(absl::string_view method, const CallOptions& options) const {
  // gRPC fails calls at once in this state, and gets on with connecting only while someone waits.
  if (channel_->GetState(/*try_to_connect=*/false) == GRPC_CHANNEL_TRANSIENT_FAILURE) {
    AwaitServer(kConnectWait);
  }
  const std::string path = absl::StrCat(absl::StartsWith(method, "/") ? "" : "/quarry.v1.", method);
  return Stream(std::make_unique<Stream::Call>(channel_, endpoint_, path, options));
}

absl::Status Reconnection::AwaitRetry(const absl::Status& failure) {
  if (options_.cancelled && options_.cancelled()) return Interrupted();
  // gRPC reports a broken link in each of these ways, depending on when it broke.
  if (!absl::IsUnavailable(failure) && !absl::IsCancelled(failure) && !absl::IsUnknown(failure)) {
    return failure;
  }
  const auto now = std::chrono::steady_clock::now();
  if (failures_ == 0) first_failure_ = now;
  if (now - first_failure_ >= options_.patience) return failure;
  std::this_thread::sleep_for(std::chrono::milliseconds(std::min(failures_++ * 5, 100)));
  return absl::OkStatus();
}

}  // namespace quarry::client
