#include "analysis/trained_seat.h"

#include <algorithm>
#include <cmath>

#include "session/evaluation.h"
#include "session/packed.h"

namespace quarry {
namespace {

constexpr int kVisitEpisodes = 50;
constexpr int kStepsBetweenChecks = 16;

// Keeps a uniform sample of a stream whose length is not known.
void Offer(SituationRows& sample, int most, int64_t& offered, const Situation& situation,
           Random& random) {
  if (++offered <= most) return sample.Add(situation);
  if (const int row = random.Below(offered); row < most) sample.Put(row, situation);
}

}  // namespace

absl::StatusOr<TrainedSeat> TrainedSeat::Load(const Snapshot& snapshot, absl::string_view seat,
                                              const SizeLimits& limits) {
  QUARRY_ASSIGN_OR_RETURN(TrainedSeat trained, LoadAny(snapshot, seat, limits));
  if (trained.session().learns(trained.index())) return trained;
  return FailedPrecondition("seat ", trained.spec().name, " is played by ", trained.learner(),
                            ", which learns nothing; choose a seat with a learner");
}

absl::StatusOr<TrainedSeat> TrainedSeat::LoadAny(const Snapshot& snapshot, absl::string_view seat,
                                                 const SizeLimits& limits) {
  QUARRY_ASSIGN_OR_RETURN(std::unique_ptr<Training> training, Training::Restore(snapshot, limits));
  QUARRY_ASSIGN_OR_RETURN(const int index, training->session().FindHostedSeat(seat));
  TrainedSeat trained(std::move(training), index);
  constexpr int kLevelsWithoutValues = 3;
  QUARRY_ASSIGN_OR_RETURN(trained.menu_,
                          trained.has_values()
                              ? *trained.policy_->menu()
                              : ActionMenu::Create(trained.spec().action, kLevelsWithoutValues));
  return trained;
}

TrainedSeat::TrainedSeat(std::unique_ptr<Training> training, int index)
    : training_(std::move(training)), index_(index), policy_(training_->session().Freeze(index)) {}

std::vector<float> TrainedSeat::Action(const Situation& situation) const {
  Random random;
  std::vector<float> action(spec().action.size());
  policy_->Act(situation, random, action);
  return action;
}

std::vector<uint8_t> TrainedSeat::MaskAt(std::span<const float> observation) {
  if (!spec().masked || index_ != 0 || session().environment() == nullptr ||
      !CheckInside("centre", spec().observation, observation).ok() ||
      !training_->session().Place(0, observation)) {
    return {};
  }
  const std::span<const uint8_t> mask = session().frame().seats[index_].mask[0];
  return {mask.begin(), mask.end()};
}

absl::Status TrainedSeat::Step(Evaluation& evaluation) const {
  if (evaluation.session().step_number() % kStepsBetweenChecks == 0) {
    QUARRY_RETURN_IF_ERROR(check_());
  }
  return evaluation.Step();
}

absl::StatusOr<v1::Score> TrainedSeat::Play(const std::shared_ptr<const Policy>& player,
                                            const v1::EvaluationConfig& config) const {
  QUARRY_ASSIGN_OR_RETURN(const auto evaluation,
                          Evaluation::Create(session(), config, session().limits()));
  if (player) evaluation->session().Install(index_, player);
  while (!evaluation->done()) QUARRY_RETURN_IF_ERROR(Step(*evaluation));
  return evaluation->score();
}

absl::StatusOr<SituationRows> TrainedSeat::Visit(const std::shared_ptr<const Policy>& player,
                                                 uint64_t seed, int most) const {
  Random random = Random::Stream(seed, "visit");
  SituationRows sample(spec());
  int64_t offered = 0;
  if (!playable()) {
    for (int row = 0; row < given_.copies(); ++row) {
      Offer(sample, most, offered, {given_[row], {}}, random);
    }
    if (sample.size() == 0) sample = SampleAmongCentres(random, most);
    if (sample.size() > 0) return sample;
    return FailedPrecondition(learner(), " has no centres to draw states around, and the server ",
                              "cannot play its environment; give observations from your own");
  }
  v1::EvaluationConfig config;
  config.set_episodes(kVisitEpisodes);
  config.set_seed(seed);
  QUARRY_ASSIGN_OR_RETURN(const auto evaluation,
                          Evaluation::Create(session(), config, session().limits()));
  if (player) evaluation->session().Install(index_, player);
  while (!evaluation->done()) {
    QUARRY_RETURN_IF_ERROR(Step(*evaluation));
    const StepRecord& step = evaluation->session().record();
    for (int copy = 0; copy < step.copies(); ++copy) {
      if (step.live[copy]) Offer(sample, most, offered, step.before.seats[index_][copy], random);
    }
  }
  return sample;
}

// Each point lies up to a third of the way from one centre to another, both drawn by their use.
SituationRows TrainedSeat::SampleAmongCentres(Random& random, int count) const {
  SituationRows sample(spec());
  const std::vector<Unit> units = policy_->Units();
  std::vector<double> totals;
  totals.reserve(units.size());
  for (const Unit& unit : units)
    totals.push_back((totals.empty() ? 0 : totals.back()) + unit.usage);
  const auto draw = [&]() -> const std::vector<float>& {
    return units[std::ranges::lower_bound(totals, random.Uniform() * totals.back()) -
                 totals.begin()]
        .centre;
  };
  while (!units.empty() && sample.size() < count) {
    std::vector<float> point = draw();
    const std::vector<float>& other = draw();
    const auto share = static_cast<float>(random.Uniform() / 3);
    for (size_t i = 0; i < point.size(); ++i) {
      point[i] = std::lerp(point[i], other[i], share);
      if (spec().observation[i].whole) point[i] = std::round(point[i]);
    }
    sample.Add({point, {}});
  }
  return sample;
}

absl::Status TrainedSeat::GiveObservations(absl::string_view packed) {
  QUARRY_ASSIGN_OR_RETURN(given_, ReadObservations(spec(), packed));
  return absl::OkStatus();
}

absl::StatusOr<Table<float>> ReadObservations(const SeatSpec& seat, absl::string_view packed) {
  const size_t row_bytes = seat.observation.size() * sizeof(float);
  const size_t count = (packed.size() + row_bytes - 1) / row_bytes;
  Table<float> rows(count, seat.observation.size());
  if (!packed.empty()) {
    QUARRY_RETURN_IF_ERROR(UnpackNumbers("observation", seat.observation, packed, rows));
  }
  return rows;
}

}  // namespace quarry
