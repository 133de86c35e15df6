// Learns with no server.
#include <cstdio>

#include "session/training.h"

int main() {
  quarry::v1::SessionConfig config;
  config.set_env("CartPole-v1");
  config.mutable_learner()->set_name("q-learning");
  quarry::v1::Target target;
  target.set_steps(500);
  const auto training = quarry::Training::Create(config);
  if (!training.ok() || !(*training)->SetTarget(target).ok() || !(*training)->Run().ok()) return 1;
  std::puts(quarry::LearnerDigest(*(*training)->Save()).c_str());
}
