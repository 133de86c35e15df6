#include "rpc/listener.h"

#include <google/protobuf/descriptor.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/support/server_interceptor.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <semaphore>
#include <utility>

namespace quarry {
namespace {

namespace interception = grpc::experimental;

// Reflection is the one synchronous service.
constexpr int kMostReflectionThreads = 4;
// gRPC's buffers, in all, get a quarter of the sessions' budget within these bounds, but room for
// at least so many of the largest messages.
constexpr uint64_t kLeastBufferBytes = 64 * kMebibyte;
constexpr uint64_t kMostBufferBytes = 512 * kMebibyte;
constexpr uint64_t kBufferedMessages = 4;
constexpr int kHandshakeMilliseconds = 20'000;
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

  // Streams get none, so that a step pays nothing. Nor does Health, which is generic.
  interception::Interceptor* CreateServerInterceptor(interception::ServerRpcInfo* call) override {
    const bool timed = call->type() == interception::ServerRpcInfo::Type::UNARY;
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
  const int keepalive = std::chrono::ceil<std::chrono::milliseconds>(options.keepalive).count();
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, keepalive);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kStreamsPerConnection);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHandshakeMilliseconds);
  builder.SetMaxReceiveMessageSize(options.max_message_bytes);
  // gRPC 1.51 inflates a request whole, to a thousand times its size, before it checks the limit.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 1);
  grpc::ResourceQuota quota;
  quota.Resize(std::max(std::clamp(options.memory_bytes / 4, kLeastBufferBytes, kMostBufferBytes),
                        kBufferedMessages * options.max_message_bytes));
  quota.SetMaxThreads(kMostReflectionThreads);
  builder.SetResourceQuota(quota);
  std::vector<std::unique_ptr<interception::ServerInterceptorFactoryInterface>> interceptors;
  interceptors.push_back(std::make_unique<CallTimers>(options.on_call));
  builder.experimental().SetInterceptorCreators(std::move(interceptors));
}

}  // namespace

// gRPC 1.51's callback threads sleep for 100 ms whenever they have been idle for a second, and a
// client that calls about once a second would wait for them every time. A call from within the
// process keeps one awake.
class Listener::SelfCaller : public std::enable_shared_from_this<SelfCaller> {
 public:
  SelfCaller(grpc::Server& server, Scheduler& scheduler)
      : stub_(server.InProcessChannel({})), scheduler_(scheduler) {}

  void CallSoon() {
    scheduler_.PostAt(Scheduler::Clock::now() + kNudgeInterval, [self = shared_from_this()] {
      if (self->idle_.try_acquire()) self->Call();
    });
  }

  // Waits for a call that is under way, and lets no other begin.
  void Stop() { idle_.acquire(); }

 private:
  void Call() {
    struct Parts {
      grpc::ClientContext context;
      grpc::Slice nothing;
      grpc::ByteBuffer request{&nothing, 1};
      grpc::ByteBuffer response;
    };
    const auto call = std::make_shared<Parts>();
    stub_.UnaryCall(&call->context, kHealthCheckPath, {}, &call->request, &call->response,
                    [call, self = shared_from_this()](const grpc::Status&) {
                      self->idle_.release();
                      self->CallSoon();
                    });
  }

  grpc::GenericStub stub_;
  Scheduler& scheduler_;
  std::binary_semaphore idle_{1};
};

Listener::Listener(Host& host, const ListenerOptions& options)
    : address_(options.address), tcp_(options.most_connections), health_(host) {}

Listener::~Listener() = default;

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(Host& host,
                                                          const ListenerOptions& options) {
  const Address& address = options.address;
  const auto cannot_listen = [&address](absl::string_view why) {
    return absl::UnavailableError(absl::StrCat("cannot listen on ", address.text(), ": ", why,
                                               "; choose another address with --listen"));
  };
  if (address.is_unix() && SocketIsInUse(address.socket_path)) return cannot_listen("it is in use");
  QUARRY_ASSIGN_OR_RETURN(auto rights, CollectRights());

  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(builder, options);
  std::unique_ptr<Listener> listener(new Listener(host, options));
  const auto credentials = Credentials(options.certificate, host.gate, std::move(rights));
  if (address.is_unix()) {
    builder.AddListeningPort(address.text(), credentials);
  } else {
    const absl::StatusOr<int> port = listener->tcp_.Listen(address);
    if (!port.ok()) return cannot_listen(port.status().message());
    listener->address_.port = *port;
    listener->intake_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, credentials);
  }
  for (const ServiceDescriptor* service : Services::All()) {
    builder.RegisterService(listener->services_.emplace_back(service->create(host)).get());
  }
  builder.RegisterCallbackGenericService(&listener->health_);
  listener->SetHealth(true, true);
  listener->server_ = builder.BuildAndStart();
  if (!listener->server_) return cannot_listen("the socket cannot be made there");
  listener->self_caller_ =
      std::make_shared<SelfCaller>(*listener->server_, *host.hosting.scheduler);
  listener->self_caller_->CallSoon();
  return listener;
}

void Listener::Accept() {
  tcp_.Accept([this](int socket, int connection) {
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters given{socket,
                                                                                  connection};
    intake_->HandleNewConnection(&given);
  });
}

void Listener::SetHealth(bool serving, bool storing) {
  std::map<std::string, bool> services = {{"", serving}, {kStorageHealth, storing}};
  for (const std::string& name : Services::Names()) services[name] = serving;
  health_.Set(std::move(services));
}

void Listener::BeginStop() {
  health_.Shutdown();
  tcp_.Close();
}

void Listener::Stop() {
  // A call from within the process to a server that is shutting down crashes gRPC.
  self_caller_->Stop();
  server_->Shutdown(std::chrono::system_clock::now() + kGraceAtStop);
}

}  // namespace quarry
