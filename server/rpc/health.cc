#include "rpc/health.h"

#include <google/protobuf/wrappers.pb.h>

#include <optional>

#include "rpc/calls.h"

namespace quarry {
namespace {

constexpr char kHealthWatchPath[] = "/grpc.health.v1.Health/Watch";
constexpr std::chrono::milliseconds kWaitForStrangers{100};
constexpr size_t kLongestHealthRequest = 1024;

}  // namespace

class Health::Call final : public grpc::ServerGenericBidiReactor,
                           public std::enable_shared_from_this<Call> {
 public:
  Call(Health& health, grpc::GenericCallbackServerContext& context)
      : health_(health), watches_(context.method() == kHealthWatchPath), unread_(&context) {}

  absl::Status Start(grpc::GenericCallbackServerContext& context) {
    Host& host = health_.host_;
    if (watches_) {
      QUARRY_ASSIGN_OR_RETURN(pass_, host.gate.Admit(context));
    } else if (context.method() != kHealthCheckPath) {
      return absl::UnimplementedError(absl::StrCat("there is no call ", Quoted(context.method())));
    } else if (host.gate.Identify(context).role == Role::kNobody) {
      host.hosting.scheduler->PostAt(Scheduler::Clock::now() + kWaitForStrangers,
                                     [self = shared_from_this()] { self->CancelIfUnread(); });
    }
    StartRead(&buffer_);
    return absl::OkStatus();
  }

  void OnReadDone(bool ok) override {
    {
      const std::lock_guard lock(unread_mutex_);
      unread_ = nullptr;
    }
    using Request = google::protobuf::StringValue;
    Request request;
    if (!ok || buffer_.Length() > kLongestHealthRequest ||
        !grpc::SerializationTraits<Request>::Deserialize(&buffer_, &request).ok()) {
      return Finish(ToGrpc(InvalidArgument("the request is not a HealthCheckRequest")));
    }
    service_ = std::move(*request.mutable_value());
    OnWriteDone(true);
  }

  void OnWriteDone(bool ok) override {
    std::unique_lock lock(health_.mutex_);
    busy_ = false;
    cancelled_ |= !ok;
    Advance(std::move(lock));
  }

  void OnCancel() override {
    std::unique_lock lock(health_.mutex_);
    cancelled_ = true;
    Advance(std::move(lock));
  }

  void OnDone() override {
    pass_.reset();
    const std::shared_ptr<Call> self = shared_from_this();
    const std::lock_guard lock(health_.mutex_);
    health_.calls_.erase(this);
  }

  // Sends what the client has yet to hear. gRPC may react at once, so the lock goes first.
  void Advance(std::unique_lock<std::mutex> lock) {
    if (busy_) return;
    const HealthStatus status = Look();
    const bool ends = cancelled_ || (status == sent_ && health_.shut_down_);
    if (status == sent_ && !ends) return;
    busy_ = true;
    sent_ = status;
    lock.unlock();
    if (ends) return Finish({grpc::UNAVAILABLE, "the server is stopping"});
    if (!watches_ && status == HealthStatus::kUnknownService) {
      return Finish({grpc::NOT_FOUND, "no service has that name"});
    }
    google::protobuf::Int32Value response;
    response.set_value(static_cast<int>(status));
    grpc::Slice bytes(response.SerializeAsString());
    buffer_ = grpc::ByteBuffer(&bytes, 1);
    watches_ ? StartWrite(&buffer_) : StartWriteAndFinish(&buffer_, {}, grpc::Status::OK);
  }

 private:
  // On the wire, the request is one string and the response is one of these numbers.
  enum class HealthStatus : uint8_t { kServing = 1, kNotServing = 2, kUnknownService = 3 };

  HealthStatus Look() const {
    const auto found = health_.serving_.find(service_);
    if (found == health_.serving_.end()) return HealthStatus::kUnknownService;
    return found->second && !health_.shut_down_ ? HealthStatus::kServing
                                                : HealthStatus::kNotServing;
  }

  void CancelIfUnread() {
    const std::lock_guard lock(unread_mutex_);
    if (unread_ != nullptr) unread_->TryCancel();
  }

  Health& health_;
  const bool watches_;
  Gate::Pass pass_;
  grpc::ByteBuffer buffer_;
  std::string service_;
  // Cancelling may end the read on the same thread.
  std::recursive_mutex unread_mutex_;
  Context* unread_;
  // Under the service's lock. It is busy while it reads or writes, and once it has finished.
  bool busy_ = true;
  bool cancelled_ = false;
  std::optional<HealthStatus> sent_;
};

void Health::Set(std::map<std::string, bool> serving) {
  std::unique_lock lock(mutex_);
  serving_ = std::move(serving);
  TellWatchers(std::move(lock));
}

void Health::Shutdown() {
  std::unique_lock lock(mutex_);
  shut_down_ = true;
  TellWatchers(std::move(lock));
}

void Health::TellWatchers(std::unique_lock<std::mutex> lock) {
  const auto calls = calls_;
  lock.unlock();
  for (const auto& [key, call] : calls) call->Advance(std::unique_lock(mutex_));
}

grpc::ServerGenericBidiReactor* Health::CreateReactor(grpc::GenericCallbackServerContext* context) {
  const auto call = std::make_shared<Call>(*this, *context);
  {
    const std::lock_guard lock(mutex_);
    calls_[call.get()] = call;
  }
  if (const absl::Status refusal = call->Start(*context); !refusal.ok()) {
    call->Finish(ToGrpc(refusal));
  }
  return call.get();
}

}  // namespace quarry
