// Has a hosted learner find a thermostat for a room that this program simulates.
//
//   example_own_environment [ADDRESS [STEPS]]

#include "quarry/client/own_environment.h"

#include <cmath>
#include <cstdio>

namespace client = quarry::client;
namespace v1 = quarry::v1;

constexpr float kWanted = 21;
constexpr int kEpisodeSteps = 50;

// A minute of a room that leaks heat to a cold day.
float NextTemperature(float temperature, float heater) {
  return temperature + 0.05F * (10 - temperature) + heater;
}

v1::View ViewOf(float temperature) {
  v1::View view;
  view.set_observations(client::Pack({&temperature, 1}));
  return view;
}

absl::StatusOr<v1::Session> CreateLearner(const client::Client& server) {
  v1::CreateSessionRequest request;
  request.set_name("thermostat");
  request.mutable_config()->mutable_learner()->set_name("fuzzy-qmap");
  v1::SeatSpec& seat = *request.mutable_config()->mutable_client_env()->add_seats();
  v1::Dimension& temperature = *seat.add_observation();
  temperature.set_name("temperature");
  temperature.set_low(10);
  temperature.set_high(30);
  v1::Dimension& heater = *seat.add_action();
  heater.set_name("heater");
  heater.set_high(1);
  heater.set_whole(true);
  return server.CreateSession(request);
}

absl::Status Learn(const client::Client& server, const std::string& session, int steps) {
  QUARRY_ASSIGN_OR_RETURN(const auto room, client::OwnEnvironment::Join(server, session));
  float temperature = 15;
  QUARRY_ASSIGN_OR_RETURN(std::vector<float> action, room->Begin(ViewOf(temperature)));
  for (int step = 1; step <= steps; ++step) {
    temperature = NextTemperature(temperature, action[0]);
    const float reward = -std::abs(temperature - kWanted);
    v1::Outcome outcome;
    outcome.set_rewards(client::Pack({&reward, 1}));
    if (step % kEpisodeSteps == 0) {
      outcome.set_truncated(std::string(1, 1));
      *outcome.mutable_final_view() = ViewOf(temperature);
      temperature = 12 + step / kEpisodeSteps * 7 % 17;
    }
    *outcome.mutable_view() = ViewOf(temperature);
    if (step == steps) {
      QUARRY_RETURN_IF_ERROR(room->ReportLast(outcome));
    } else {
      QUARRY_ASSIGN_OR_RETURN(action, room->Report(outcome));
    }
  }
  std::printf("learned from %lld steps, through %d restarts\n",
              static_cast<long long>(room->steps()), room->interruptions());
  return absl::OkStatus();
}

absl::Status Run(const client::Client& server, int steps) {
  QUARRY_ASSIGN_OR_RETURN(const v1::Session session, CreateLearner(server));
  QUARRY_RETURN_IF_ERROR(Learn(server, session.name(), steps));
  v1::PredictRequest request;
  request.set_session(session.name());
  for (const float temperature : {17.0F, 25.0F}) {
    *request.mutable_view() = ViewOf(temperature);
    QUARRY_ASSIGN_OR_RETURN(const v1::PredictResponse greedy, server.Predict(request));
    std::printf("at %g the heater is %s\n", temperature,
                client::Unpack(greedy.actions())[0] > 0 ? "on" : "off");
  }
  return absl::OkStatus();
}

int main(int argc, char** argv) {
  const client::Client server({.address = argc > 1 ? argv[1] : client::kDefaultAddress});
  const absl::Status status = Run(server, argc > 2 ? std::atoi(argv[2]) : 2000);
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
