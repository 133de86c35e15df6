// Plays a hosted MountainCar from this program, pushing whichever way the car already moves.
//
//   example_remote_seat [ADDRESS [STEPS]]

#include "quarry/client/remote_seat.h"

#include <cstdio>

namespace client = quarry::client;
namespace v1 = quarry::v1;

absl::Status Play(const client::Client& server, int steps) {
  v1::SessionConfig config;
  config.set_env("MountainCar-v0");
  config.set_seed(1);
  QUARRY_ASSIGN_OR_RETURN(const auto seat, client::RemoteSeat::Make(server, config));

  float total = 0;
  for (int step = 0; step < steps; ++step) {
    const float velocity = client::Unpack(seat->view().observations())[1];
    const float push = velocity < 0 ? 0 : 2;
    // If the link is lost, this waits for it. If the server restarts, the episode is truncated.
    QUARRY_RETURN_IF_ERROR(seat->Act({&push, 1}).status());

    const v1::Outcome& outcome = seat->outcome();
    total += client::Unpack(outcome.rewards())[0];
    const bool arrived = client::FlagAt(outcome.terminated(), 0);
    if (arrived || client::FlagAt(outcome.truncated(), 0)) {
      std::printf("%s with return %g\n", arrived ? "arrived" : "truncated", total);
      std::fflush(stdout);
      total = 0;
    }
  }
  return absl::OkStatus();
}

int main(int argc, char** argv) {
  const client::Client server({.address = argc > 1 ? argv[1] : client::kDefaultAddress});
  const absl::Status status = Play(server, argc > 2 ? std::atoi(argv[2]) : 1000);
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
