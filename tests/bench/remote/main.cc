// The C++ sides of the remote benchmarks, which `run` pairs with the others:
//
//   remote_bench serve ADDRESS                  a bare echo server
//   remote_bench step ADDRESS                   CartPole steps a second through the client library
//   remote_bench watch ADDRESS SESSION          bytes a second of a complete transition stream
//   remote_bench echo|flood ADDRESS BYTES       the same from the echo server, with plain stubs
#include <grpcpp/grpcpp.h>

#include <chrono>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "bench/paired.h"
#include "bench/remote/echo_server.h"
#include "core/status.h"
#include "quarry/client/remote_seat.h"
#include "quarry/v1/play_service.grpc.pb.h"

namespace quarry::bench {
namespace {

using Clock = std::chrono::steady_clock;
constexpr double kSeconds = 0.2;

double WarmRate(const std::function<double()>& work) {
  Rate(work, kSeconds / 4);
  return Rate(work, kSeconds);
}

absl::StatusOr<double> StepRate(const std::string& address) {
  v1::SessionConfig config;
  config.set_env("CartPole-v1");
  QUARRY_ASSIGN_OR_RETURN(const auto seat,
                          client::RemoteSeat::Make(client::Client({.address = address}), config));
  std::minstd_rand random;
  absl::Status status;
  const double rate = WarmRate([&] {
    const float action[] = {static_cast<float>(random() % 2)};
    status.Update(seat->Act(action).status());
    return 1;
  });
  QUARRY_RETURN_IF_ERROR(status);
  return rate;
}

absl::StatusOr<double> WatchRate(const std::string& address, const std::string& session) {
  v1::WatchTransitionsRequest request;
  request.set_name(session);
  const auto start = Clock::now() + std::chrono::duration<double>(kSeconds / 4);
  double bytes = 0;
  double seconds = 0;
  const absl::Status status =
      client::Client({.address = address}).WatchTransitions(request, [&](const auto& response) {
        seconds = std::chrono::duration<double>(Clock::now() - start).count();
        if (seconds > 0) bytes += static_cast<double>(response.ByteSizeLong());
        return seconds < kSeconds ? absl::OkStatus() : absl::AbortedError("enough");
      });
  if (seconds < kSeconds) return WithContext(status, "the stream ended early");
  return bytes / seconds;
}

absl::StatusOr<double> BareRate(const std::string& address, const std::string& bytes, bool flood) {
  const auto channel = grpc::CreateChannel(address, grpc::InsecureChannelCredentials());
  grpc::ClientContext context;
  context.AddMetadata(kAnswerBytesKey, bytes);
  if (flood) context.AddMetadata(kEndlessKey, "yes");
  const auto stream = v1::PlayService::NewStub(channel)->PlaySeat(&context);
  v1::PlaySeatRequest request;
  request.mutable_act()->add_actions("1");
  v1::PlaySeatResponse response;
  bool ok = !flood || stream->Write(request);
  const double rate = WarmRate([&] {
    ok = ok && (flood || stream->Write(request)) && stream->Read(&response);
    return flood ? static_cast<double>(response.ByteSizeLong()) : 1;
  });
  context.TryCancel();
  if (!ok) return absl::UnavailableError("the echo server did not answer");
  return rate;
}

absl::StatusOr<double> Measure(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "step") return StepRate(words[1]);
  if (words.size() == 3 && words[0] == "watch") return WatchRate(words[1], words[2]);
  if (words.size() == 3) return BareRate(words[1], words[2], words[0] == "flood");
  return InvalidArgument("this program is for `./dev bench remote` to run");
}

}  // namespace
}  // namespace quarry::bench

int main(int argc, char** argv) {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 2 && words[0] == "serve") {
    quarry::bench::ServeEcho(words[1]);
    return 0;
  }
  const absl::StatusOr<double> rate = quarry::bench::Measure(words);
  if (!rate.ok()) {
    std::cerr << rate.status() << "\n";
    return 1;
  }
  std::cout << *rate << "\n";
}
