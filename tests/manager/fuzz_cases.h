// Mutated checkpoints and requests, as the server would take them. A case passes if it neither
// crashes nor upsets a sanitizer. Each Run returns whether its input got past validation.
#pragma once

#include "manager/mutator.h"
#include "manager/rig.h"
#include "session/describe.h"
#include "store/envelope.h"

namespace quarry::fuzz {

inline const SizeLimits kLimits{.memory_bytes = 512 << 20};
inline constexpr int kStepsPerCase = 20;

template <typename Descriptor>
void CollectWords(std::vector<std::string>& words) {
  for (const Descriptor* descriptor : Registry<Descriptor>::All()) {
    if (descriptor->name.starts_with("test-")) continue;
    words.push_back(descriptor->name);
    for (const OptionSpec& option : descriptor->options) {
      words.insert(words.end(), {option.name, option.default_value});
      words.insert(words.end(), option.choices.begin(), option.choices.end());
    }
  }
}

// Names that mean something to the server.
inline std::vector<std::string> KnownWords() {
  std::vector<std::string> words = {"remote", "random", "agent", "hunter_0", "prey", "*", "é"};
  CollectWords<EnvironmentDescriptor>(words);
  CollectWords<LearnerDescriptor>(words);
  return words;
}

inline void StepAWhile(Session& session) {
  if (session.environment() == nullptr || session.copies() > 64) return;
  for (int step = 0; step < kStepsPerCase && session.Step().ok();) ++step;
}

// Environments with learners that take them, and with remote players.
inline std::vector<v1::SessionConfig> SoundConfigs() {
  std::vector<std::string> players = Learners::Names();
  players.emplace_back(kRemotePlayer);
  std::vector<v1::SessionConfig> configs;
  size_t turn = 0;
  for (const std::string& env : Environments::Names()) {
    for (const std::string& player : players) {
      // A quarter of the pairs reach every environment and learner.
      if (player.starts_with("test-") || (player != kRemotePlayer && ++turn % 4 != 0)) continue;
      v1::SessionConfig config = SmallConfig(player);
      config.set_env(env);
      config.set_copies(1 + turn % 3);
      config.set_checks(v1::CHECKS_NONE);
      if (const auto session = Session::Create(config, kLimits); session.ok()) {
        configs.push_back((*session)->config());
      }
    }
    ++turn;
  }
  return configs;
}

inline std::vector<Snapshot> SoundSnapshots() {
  std::vector<Snapshot> snapshots;
  for (const v1::SessionConfig& config : SoundConfigs()) snapshots.push_back(Trained(120, config));
  return snapshots;
}

// Mutated parts under good checksums, which random damage alone would never get past.
inline std::string Reseal(const std::string& bytes, Mutator& mutator) {
  const MemoryFile file(bytes);
  const EnvelopeReader reader = Must(EnvelopeReader::Open(file));
  std::vector<std::string> parts;
  for (size_t part = 0; part < reader.part_count(); ++part)
    parts.push_back(Must(reader.Read(part)));
  mutator.Mutate(parts[mutator.Below(2)]);
  if (mutator.Below(4) == 0) parts.resize(mutator.Below(parts.size() + 2));
  std::string sealed = EnvelopeHeader(std::vector<absl::string_view>(parts.begin(), parts.end()));
  for (const std::string& part : parts) sealed += part;
  return sealed;
}

inline std::string MutatedFile(Snapshot snapshot, Mutator& mutator) {
  const size_t kind = mutator.Below(10);
  for (size_t changes = 1 + mutator.Changes(); kind > 1 && changes > 0; --changes) {
    StateArray& array = mutator.Pick(snapshot.state).second;
    kind > 3 ? mutator.Mutate(array.bytes) : mutator.Mutate(snapshot.record);
  }
  std::string bytes = EncodeCheckpoint(snapshot);
  if (kind == 0) mutator.Mutate(bytes);
  return kind == 1 ? Reseal(bytes, mutator) : bytes;
}

// Through the wire format, as a server gets it. False if Protobuf would refuse it.
template <typename Message>
bool Garble(Message& message, Mutator& mutator) {
  for (size_t changes = mutator.Changes(); changes > 0; --changes) mutator.Mutate(message);
  std::string bytes = message.SerializeAsString();
  if (mutator.Below(10) == 0) mutator.Mutate(bytes);
  return message.ParseFromString(bytes);
}

// Rows that are of the right shape for the first seat, to be mutated.
struct SoundRows {
  SoundRows(const v1::Session& session, int count) {
    const v1::SeatSpec& seat = session.spec().seats(0);
    view.set_observations(Pack(seat.observation(), count));
    view.set_info(Pack(session.spec().info(), count));
    actions = Pack(seat.action(), count);
    if (seat.masked()) {
      size_t points = count;
      for (const v1::Dimension& action : seat.action()) points *= action.high() - action.low() + 1;
      view.mutable_masks()->assign(points, 1);
    }
    rewards.assign(count * sizeof(float), 0);
  }

  template <typename Dimensions>
  static std::string Pack(const Dimensions& dimensions, int count) {
    std::string packed;
    for (int row = 0; row < count; ++row) {
      for (const v1::Dimension& dimension : dimensions) {
        const float value = std::clamp(0.0F, dimension.low(), dimension.high());
        packed.append(reinterpret_cast<const char*>(&value), sizeof(value));
      }
    }
    return packed;
  }

  v1::View view;
  std::string actions;
  std::string rewards;
};

// One client that sends a session garbled requests of every kind.
class Pesterer {
 public:
  Pesterer(LiveSession& live, Mutator& mutator)
      : live_(live),
        mutator_(mutator),
        session_(live.Describe()),
        rows_(session_, session_.config().copies()) {}

  void Run() {
    session_.config().has_client_env() ? Play(*live_.LinkEnvironment()) : Play(*live_.LinkSeat());
    Predict();
    Teach();
    Evaluate();
  }

 private:
  template <typename Request, typename Response>
  void Play(Link<Request, Response>& link) {
    using Result = absl::StatusOr<std::shared_ptr<const Response>>;
    Request request;
    request.mutable_join()->set_player_id("a player of sixteen letters");
    for (int sequence = 1; sequence <= kStepsPerCase; ++sequence) {
      const auto promise = std::make_shared<std::promise<Result>>();
      std::future<Result> answer = promise->get_future();
      link.Send(request, [promise](Result result) { promise->set_value(std::move(result)); });
      // It may be waiting, rightly, for a player who will never come.
      if (answer.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) link.Drop();
      const Result response = answer.get();
      if (!response.ok()) break;
      request = Next(**response, sequence);
      request.set_sequence(sequence);
      if (!Garble(request, mutator_)) break;
    }
    link.Drop();
  }

  v1::PlaySeatRequest Next(const v1::PlaySeatResponse& last, int sequence) {
    v1::PlaySeatRequest request;
    if (sequence % 5 == 0) {
      (*request.mutable_reset()->mutable_options())[mutator_.Below(2) ? "low" : "high"] = 0;
      return request;
    }
    request.mutable_act()->set_step_number(last.step_number());
    for (const v1::SeatStatus& seat : session_.progress().seats()) {
      if (seat.player() == kRemotePlayer) request.mutable_act()->add_actions(rows_.actions);
    }
    return request;
  }

  v1::PlayEnvironmentRequest Next(const v1::PlayEnvironmentResponse&, int sequence) {
    v1::PlayEnvironmentRequest request;
    if (sequence % 5 == 1) {
      *request.mutable_begin()->mutable_view() = rows_.view;
      request.mutable_begin()->set_copies(session_.config().copies());
    } else {
      *request.mutable_outcome()->mutable_view() = rows_.view;
      request.mutable_outcome()->set_rewards(rows_.rewards);
    }
    return request;
  }

  void Predict() {
    v1::PredictRequest request;
    *request.mutable_view() = rows_.view;
    if (!Garble(request, mutator_)) return;
    AwaitReply<absl::StatusOr<v1::PredictResponse>>([&](auto reply) {
      live_.Predict(request, reply);
    }).IgnoreError();
  }

  void Teach() {
    v1::TeachRequest request;
    request.mutable_transitions()->set_count(session_.config().copies());
    v1::SeatTransitions& seat = *request.mutable_transitions()->add_seats();
    seat.set_observations(rows_.view.observations());
    seat.set_next_observations(rows_.view.observations());
    seat.set_actions(rows_.actions);
    seat.set_rewards(rows_.rewards);
    if (!Garble(request, mutator_)) return;
    AwaitReply<absl::StatusOr<v1::TeachResponse>>([&](auto reply) {
      live_.Teach(request, reply);
    }).IgnoreError();
  }

  void Evaluate() {
    v1::EvaluationConfig config;
    config.set_episodes(1);
    if (!Garble(config, mutator_)) return;
    const auto cancelled = [asked = 0]() mutable { return ++asked > 1; };
    live_.Evaluate(config, cancelled, [](const absl::StatusOr<v1::Score>&) {});
  }

  LiveSession& live_;
  Mutator& mutator_;
  const v1::Session session_;
  const SoundRows rows_;
};

inline v1::SessionConfig AsClientsOwn(const v1::SessionConfig& hosted) {
  const auto session = Must(Session::Create(hosted));
  v1::SessionConfig config;
  *config.mutable_client_env() = ToProto(session->spec());
  config.mutable_client_env()->mutable_seats()->DeleteSubrange(1, session->seat_count() - 1);
  *config.mutable_learner() = session->player(0);
  return config;
}

class CheckpointCases {
 public:
  // `read` gets each checkpoint that a session could be made from.
  bool Run(Mutator& mutator, const std::function<void(const Snapshot&)>& read = {}) const {
    const std::string bytes = MutatedFile(mutator.Pick(sound_), mutator);
    const absl::StatusOr<Snapshot> snapshot = DecodeCheckpoint(bytes);
    const absl::Status verified = VerifyCheckpoint(MemoryFile(bytes)).status();
    if (!snapshot.ok()) return false;
    Must(verified);
    const auto training = mutator.Below(8) > 0 ? Training::Restore(*snapshot, kLimits)
                                               : Training::AdoptLearner(*snapshot, "", kLimits);
    if (!training.ok()) return false;
    Session& session = (*training)->session();
    session.Draw(0).IgnoreError();
    (*training)->progress();
    if (const auto seat = session.FindHostedSeat(""); seat.ok()) session.Freeze(*seat)->Model();
    StepAWhile(session);
    (*training)->Save().IgnoreError();
    if (read) read(*snapshot);
    return true;
  }

 private:
  const std::vector<Snapshot> sound_ = SoundSnapshots();
};

class SessionCases {
 public:
  SessionCases() {
    for (const v1::SessionConfig& config : SoundConfigs()) {
      const v1::SessionConfig own = AsClientsOwn(config);
      sound_.insert(sound_.end(), {config, own.learner().name() == kRemotePlayer ? config : own});
    }
    hosting_.scheduler = &scheduler_;
  }

  bool Run(Mutator& mutator) {
    v1::SessionConfig config = mutator.Pick(sound_);
    if (!Garble(config, mutator)) return false;
    auto training = Training::Create(config, kLimits);
    if (!training.ok()) return false;
    if ((*training)->session().copies() > 64) return true;
    Must((*training)->SetTarget(Steps(kStepsPerCase)));
    const auto live = LiveSession::Start("fuzzed", *std::move(training), false, hosting_);
    Pesterer(*live, mutator).Run();
    Must(AwaitReply<absl::Status>(
        [&](Done done) { live->Close(absl::CancelledError(), std::move(done)); }));
    return true;
  }

 private:
  std::vector<v1::SessionConfig> sound_;
  Hosting hosting_;
  Scheduler scheduler_{1};
};

}  // namespace quarry::fuzz
