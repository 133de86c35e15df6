// The floor under a game of four remote hunters: four bare gRPC streams in lockstep.
//
//   hunt_speed_bench ADDRESS         answers each round when all four have asked, until stdin
//   closes hunt_speed_bench ADDRESS ROUNDS  is one of the four, and prints its rounds a second
#include <grpcpp/grpcpp.h>

#include <chrono>
#include <iostream>
#include <limits>
#include <mutex>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "quarry/v1/play_service.grpc.pb.h"

namespace quarry::bench {
namespace {

constexpr size_t kStreams = 4;
// About the size of a hunter's outcome.
constexpr size_t kAnswerBytes = 56;

using Reactor = grpc::ServerBidiReactor<v1::PlaySeatRequest, v1::PlaySeatResponse>;

class Lockstep : public v1::PlayService::CallbackService {
 public:
  Lockstep() { answer_.add_views()->mutable_observations()->resize(kAnswerBytes); }

  Reactor* PlaySeat(grpc::CallbackServerContext*) override { return new Stream(*this); }

 private:
  class Stream : public Reactor {
   public:
    explicit Stream(Lockstep& service) : service_(service) { StartRead(&request_); }

    void OnReadDone(bool ok) override { ok ? service_.Arrive(this) : Finish(grpc::Status::OK); }
    void OnWriteDone(bool ok) override {
      ok ? StartRead(&request_) : Finish(grpc::Status::CANCELLED);
    }
    void OnDone() override { delete this; }

   private:
    Lockstep& service_;
    v1::PlaySeatRequest request_;
  };

  void Arrive(Reactor* stream) {
    std::vector<Reactor*> round;
    {
      const std::lock_guard lock(mutex_);
      waiting_.push_back(stream);
      if (waiting_.size() == kStreams) round.swap(waiting_);
    }
    for (Reactor* waiting : round) waiting->StartWrite(&answer_);
  }

  v1::PlaySeatResponse answer_;
  std::mutex mutex_;
  std::vector<Reactor*> waiting_;
};

int Serve(const std::string& address) {
  Lockstep service;
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort(address, grpc::InsecureServerCredentials())
                          .RegisterService(&service)
                          .BuildAndStart();
  if (!server) return 1;
  std::cout << address << "\n" << std::flush;
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
  server->Shutdown(std::chrono::system_clock::now());
  return 0;
}

int Play(const std::string& address, int rounds) {
  const auto channel = grpc::CreateChannel(address, grpc::InsecureChannelCredentials());
  grpc::ClientContext context;
  const auto stream = v1::PlayService::NewStub(channel)->PlaySeat(&context);
  v1::PlaySeatRequest request;
  request.mutable_act()->add_actions("move");
  v1::PlaySeatResponse response;
  // The first round waits for the other three to start.
  bool ok = stream->Write(request) && stream->Read(&response);
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; ok && round < rounds; ++round) {
    ok = stream->Write(request) && stream->Read(&response);
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << rounds / elapsed.count() << "\n";
  return ok && stream->WritesDone() && stream->Finish().ok() ? 0 : 1;
}

}  // namespace
}  // namespace quarry::bench

int main(int argc, char** argv) {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  if (argc == 2) return quarry::bench::Serve(argv[1]);
  return argc == 3 ? quarry::bench::Play(argv[1], std::stoi(argv[2])) : 2;
}
