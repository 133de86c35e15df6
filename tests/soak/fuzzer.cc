// libFuzzer's entry point. Its input is the choices of a Mutator, so coverage guides changes that
// know the messages' structure. FUZZ is "checkpoints" or "requests", and the run ends after
// FUZZ_CPU_SECONDS of processor time.
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "analysis/export.h"
#include "analysis/goal_explanation.h"
#include "analysis/map_rules.h"
#include "analysis/recording/recording_reader.h"
#include "analysis/recording/recording_writer.h"
#include "analysis/studies/study_report.h"
#include "analysis/studies/study_run.h"
#include "analysis/word_rules.h"
#include "manager/fuzz_cases.h"
#include "rpc/dm_env_rpc/tensors.h"
#include "session/client_spec.h"
#include "session/outcomes.h"

namespace quarry::fuzz {
namespace {

void ReadPolicy(const Snapshot& snapshot, Mutator& mutator) {
  constexpr std::array kFormats = {"fll", "json", "c"};
  if (mutator.Below(4) > 0) return;
  absl::StatusOr<TrainedSeat> seat = TrainedSeat::Load(snapshot, "", kLimits);
  if (!seat.ok()) return;
  ListMapRules(*seat, 5).IgnoreError();
  Export(*seat, {mutator.Pick(kFormats)}).IgnoreError();
}

// The requests that go to no running session.
class OtherCases {
 public:
  OtherCases() {
    for (const v1::SessionConfig& config : SoundConfigs()) {
      const auto session = Must(Session::Create(config));
      if (!session->has_learner()) continue;
      Sample& sample = samples_.emplace_back();
      *sample.session.mutable_config() = config;
      *sample.session.mutable_spec() = ToProto(session->spec());
      for (int step = 0; step < 3; ++step) {
        Must(session->Step());
        AppendTransitions(*session, sample.transitions);
      }
    }
  }

  void Run(Mutator& mutator) const {
    constexpr std::array kKinds = {Recording, Rules, Goal, Study, Tensor};
    const auto kind = mutator.Pick(kKinds);
    Sample sample = mutator.Pick(samples_);
    kind(sample, mutator);
  }

 private:
  struct Sample {
    v1::Session session;
    v1::Transitions transitions;
  };

  static void Change(std::string& text, Mutator& mutator) {
    for (size_t changes = mutator.Changes(); changes > 0; --changes) mutator.Mutate(text);
  }

  static void Recording(Sample& sample, Mutator& mutator) {
    const RecordingWriter writer(FromProto(sample.session.spec()),
                                 static_cast<RecordingWriter::Format>(mutator.Below(2)));
    if (!Garble(sample.transitions, mutator)) return;
    const auto rows = writer.Rows(sample.transitions, sample.transitions.count());
    if (!rows.ok()) return;
    std::string file = writer.Header() + *rows;
    Change(file, mutator);
    ReadRecording(file, sample.session).IgnoreError();
  }

  static void Rules(Sample& sample, Mutator& mutator) {
    v1::EnvironmentSpec& given = *sample.session.mutable_spec();
    given.mutable_seats()->DeleteSubrange(1, given.seats_size() - 1);
    std::string text = absl::StrCat("if ", given.seats(0).observation(0).name(),
                                    " is very high then ", mutator.Below(3), ";");
    Change(text, mutator);
    if (!Garble(given, mutator) || !Garble(*sample.transitions.mutable_seats(0), mutator)) return;
    const absl::StatusOr<EnvironmentSpec> spec = ReadClientSpec(given);
    if (!spec.ok()) return;
    const v1::SeatTransitions& rows = sample.transitions.seats(0);
    ApplyRules(*spec, mutator.Below(9), text, rows.observations(), rows.masks()).IgnoreError();
  }

  static void Goal(Sample& sample, Mutator& mutator) {
    const std::string& name = sample.session.spec().seats(0).observation(0).name();
    std::string text = absl::StrCat(name, " is somewhat high or ", name, " is near 0.5 within 1");
    Change(text, mutator);
    v1::SessionConfig& config = *sample.session.mutable_config();
    config.clear_seats();
    config.mutable_goal()->set_text(text);
    if (Garble(config, mutator)) ExplainGoal(config, "", kLimits).IgnoreError();
  }

  static void Study(Sample& sample, Mutator& mutator) {
    v1::Study study;
    *study.add_arms()->mutable_config() = sample.session.config();
    study.mutable_arms(0)->mutable_config()->clear_seats();
    study.set_seeds(2);
    study.add_stages()->set_steps(kStepsPerCase);
    study.mutable_evaluation()->set_episodes(1);
    if (!Garble(study, mutator)) return;
    absl::StatusOr<StudyPlan> plan = StudyPlan::Create(study, kLimits);
    if (!plan.ok()) return;
    absl::StatusOr<StudyRun> run = StudyRun::Create(*plan, 0);
    if (!run.ok()) return;
    run->Advance(Training::Clock::now() + std::chrono::milliseconds(20));
    std::vector<v1::StudyRun> runs(2, run->result());
    runs[1].set_index(1);
    runs[1].set_seed(runs[0].seed() + 1);
    if (!Garble(runs[1], mutator)) return;
    const auto results = StudyResults::Create(*std::move(plan), std::move(runs));
    if (results.ok()) StudyFiles(*results);
  }

  static void Tensor(Sample& sample, Mutator& mutator) {
    const Space space = FromProto(sample.session.spec()).seats[0].action;
    const dm::wire::TensorSpec spec = dm::DescribeSpace("action", space);
    dm::Settings settings;
    dm::wire::Tensor& tensor = settings["action"];
    dm::WriteTensor(spec, sample.transitions.seats(0).actions().substr(0, 4 * space.size()),
                    tensor);
    if (!Garble(tensor, mutator)) return;
    dm::ReadTensor(spec, tensor).IgnoreError();
    dm::ReadSettings(settings).IgnoreError();
  }

  std::vector<Sample> samples_;
};

std::string Setting(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) throw std::invalid_argument(absl::StrCat("set ", name));
  return value;
}

void RunCase(std::span<const uint8_t> choices) {
  static const std::vector<std::string> words = KnownWords();
  Mutator mutator(words, choices);
  if (Setting("FUZZ") == "checkpoints") {
    static const CheckpointCases checkpoints;
    checkpoints.Run(mutator, [&](const Snapshot& snapshot) { ReadPolicy(snapshot, mutator); });
    return;
  }
  static SessionCases sessions;
  static const OtherCases others;
  if (mutator.Below(2) == 0) {
    sessions.Run(mutator);
  } else {
    others.Run(mutator);
  }
}

}  // namespace
}  // namespace quarry::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  quarry::fuzz::RunCase({data, size});
  static const std::clock_t end =
      std::clock() + std::stod(quarry::fuzz::Setting("FUZZ_CPU_SECONDS")) * CLOCKS_PER_SEC;
  // libFuzzer's own limit is on the wall clock. This is its signal to finish.
  if (std::clock() > end) std::raise(SIGUSR1);
  return 0;
}
