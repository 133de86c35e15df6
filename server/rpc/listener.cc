#include "rpc/listener.h"

#include <google/protobuf/descriptor.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/support/server_interceptor.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <thread>
#include <utility>

namespace quarry {
namespace {

namespace interception = grpc::experimental;

// Reflection is the one synchronous service.
constexpr int kMostReflectionThreads = 4;
// gRPC's buffers, in all, may hold this many of the largest messages.
constexpr size_t kBufferedMessages = 8;
constexpr size_t kLeastBufferBytes = size_t{512} << 20;
constexpr int kStreamsPerConnection = 4096;
constexpr std::chrono::milliseconds kGraceAtStop{10};
constexpr std::chrono::milliseconds kNudgeInterval{500};

class CallTimer : public interception::Interceptor {
 public:
  explicit CallTimer(const decltype(ListenerOptions::on_call)& on_call) : on_call_(on_call) {}

  void Intercept(interception::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(interception::InterceptionHookPoints::PRE_SEND_STATUS)) {
      on_call_(static_cast<absl::StatusCode>(batch->GetSendStatus().error_code()),
               std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
    }
    batch->Proceed();
  }

 private:
  const decltype(ListenerOptions::on_call)& on_call_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class CallTimers : public interception::ServerInterceptorFactoryInterface {
 public:
  explicit CallTimers(decltype(ListenerOptions::on_call) on_call) : on_call_(std::move(on_call)) {}

  // Streams get none, so that a step pays nothing. Health checks would drown the real calls.
  interception::Interceptor* CreateServerInterceptor(interception::ServerRpcInfo* call) override {
    const bool timed = call->type() == interception::ServerRpcInfo::Type::UNARY &&
                       call->method() != absl::string_view(kHealthCheckPath);
    return timed ? new CallTimer(on_call_) : nullptr;
  }

 private:
  const decltype(ListenerOptions::on_call) on_call_;
};

// By path. Every call that a service declares must be listed.
absl::StatusOr<std::map<std::string, Right>> CollectRights() {
  std::map<std::string, Right> rights;
  for (const ServiceDescriptor* service : Services::All()) {
    const auto* declared =
        google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(service->name);
    if (declared == nullptr) return absl::InternalError("no proto declares " + service->name);
    for (int index = 0; index < declared->method_count(); ++index) {
      const std::string call(declared->method(index)->name());
      const std::string path = absl::StrCat("/", service->name, "/", call);
      if (!service->rights.contains(call)) return absl::InternalError(path + " lists no right");
      rights[path] = service->rights.at(call);
    }
  }
  return rights;
}

// gRPC would replace another server's socket without a word.
bool SocketIsInUse(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  const bool answered =
      connect(probe, reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0 ||
      errno == EAGAIN;
  close(probe);
  return answered;
}

std::shared_ptr<grpc::ServerCredentials> Credentials(const Certificate* certificate, Gate& gate,
                                                     std::map<std::string, Right> rights) {
  if (certificate == nullptr) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({certificate->key, certificate->chain});
  auto credentials = grpc::SslServerCredentials(tls);
  credentials->SetAuthMetadataProcessor(gate.Guard(std::move(rights)));
  return credentials;
}

void Configure(grpc::ServerBuilder& builder, const ListenerOptions& options) {
  const int keepalive = static_cast<int>(options.keepalive.count());
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, keepalive);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kStreamsPerConnection);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.SetMaxReceiveMessageSize(options.max_message_bytes);
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 1);
  grpc::ResourceQuota quota;
  quota.Resize(std::max(kLeastBufferBytes, kBufferedMessages * options.max_message_bytes));
  quota.SetMaxThreads(kMostReflectionThreads);
  builder.SetResourceQuota(quota);
  std::vector<std::unique_ptr<interception::ServerInterceptorFactoryInterface>> interceptors;
  interceptors.push_back(std::make_unique<CallTimers>(options.on_call));
  builder.experimental().SetInterceptorCreators(std::move(interceptors));
}

// gRPC 1.51's callback threads sleep for 100 ms whenever they have been idle for a second, and a
// client that calls about once a second would wait for them every time. A call from within the
// process keeps one awake.
void KeepAwake(Scheduler& scheduler, const std::weak_ptr<grpc::GenericStub>& self) {
  struct Call {
    grpc::ClientContext context;
    grpc::Slice nothing;
    grpc::ByteBuffer request{&nothing, 1};
    grpc::ByteBuffer response;
  };
  scheduler.PostAt(Scheduler::Clock::now() + kNudgeInterval, [&scheduler, self] {
    const std::shared_ptr<grpc::GenericStub> stub = self.lock();
    if (!stub) return;
    const auto call = std::make_shared<Call>();
    stub->UnaryCall(&call->context, kHealthCheckPath, {}, &call->request, &call->response,
                    [call, stub](const grpc::Status&) {});
    KeepAwake(scheduler, self);
  });
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(Host& host,
                                                          const ListenerOptions& options) {
  const Address& address = options.address;
  const absl::Status occupied = absl::UnavailableError(
      absl::StrCat("cannot listen on ", address.text(), ": it is in use, or not this machine's to ",
                   "use; choose another address with --listen"));
  if (address.is_unix() && SocketIsInUse(address.socket_path)) return occupied;
  QUARRY_ASSIGN_OR_RETURN(auto rights, CollectRights());

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(builder, options);
  std::unique_ptr<Listener> listener(new Listener(address));
  builder.AddListeningPort(address.text(),
                           Credentials(options.certificate, host.gate, std::move(rights)),
                           &listener->address_.port);
  for (const ServiceDescriptor* service : Services::All()) {
    builder.RegisterService(listener->services_.emplace_back(service->create(host)).get());
  }
  listener->server_ = builder.BuildAndStart();
  if (!listener->server_) return occupied;
  listener->SetHealth(true, true);
  const auto self = std::make_shared<grpc::GenericStub>(listener->server_->InProcessChannel({}));
  listener->own_client_ = self;
  const std::shared_ptr<grpc::GenericStub> lent(self.get(), [](grpc::GenericStub*) {});
  listener->lent_client_ = lent;
  KeepAwake(*host.hosting.scheduler, lent);
  return listener;
}

void Listener::SetHealth(bool serving, bool storing) {
  grpc::HealthCheckServiceInterface& health = *server_->GetHealthCheckService();
  health.SetServingStatus("", serving);
  for (const std::string& name : Services::Names()) health.SetServingStatus(name, serving);
  health.SetServingStatus(kStorageHealth, storing);
}

void Listener::BeginStop() { server_->GetHealthCheckService()->Shutdown(); }

void Listener::Stop() {
  // A call from within the process to a server that is shutting down crashes gRPC.
  const std::weak_ptr<void> lent = std::exchange(lent_client_, nullptr);
  while (!lent.expired()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  server_->Shutdown(std::chrono::system_clock::now() + kGraceAtStop);
}

}  // namespace quarry
