// A list is first annealed to imitate the policy, in the states that the policy and then the list
// itself run into (DAgger: Ross, Gordon and Bagnell). Where episodes can be played, it is then
// tuned on what it earns.
#include "analysis/word_rules.h"

#include <cmath>
#include <optional>

#include "analysis/rule_draft.h"
#include "session/evaluation.h"
#include "session/packed.h"

namespace quarry {
namespace {

// Terms for each dimension, in each fresh start. Those after the first few are made only while
// the best list falls short of the policy.
constexpr int kStartTerms[] = {3, 3, 3, 5, 5, 3, 5, 5, 3, 5};
constexpr int kLeastStarts = 3;
constexpr int kImitationRounds = 3;
constexpr int kAnnealingMoves = 5000;
// In the units of Lessons::losses: what a clause must save, and the first temperature.
constexpr double kClauseLoss = 0.001;
constexpr double kFirstTemperature = 0.003;

constexpr uint64_t kFittingSeed = uint64_t{1} << 44;
constexpr int kScreeningEpisodes = 16;
constexpr int kFittingEpisodes = 100;
constexpr int kTuningMoves = 8000;
constexpr double kTuningSteps = 8e6;
// What a clause must earn, as a share of the policy's merit.
constexpr double kClauseMerit = 0.001;
// A list within this share of the policy's merit needs no longer search.
constexpr double kGoodShortfall = 0.02;

void Anneal(RuleDraft& draft, const Lessons& lessons, Random& random) {
  const auto cost_of = [&](const RuleDraft& list) {
    return list.Loss(lessons) + kClauseLoss * list.length();
  };
  double cost = cost_of(draft);
  RuleDraft trial = draft;
  for (int move = 0; move < kAnnealingMoves; ++move) {
    const double temperature = kFirstTemperature * std::pow(0.01, 1.0 * move / kAnnealingMoves);
    trial = draft;
    do {
      trial.Mutate(lessons, random);
    } while (random.Chance(0.3));
    const double trial_cost = cost_of(trial);
    if (trial_cost - cost > -temperature * std::log1p(-random.Uniform())) continue;
    cost = trial_cost;
    std::swap(draft, trial);
  }
}

class Distiller {
 public:
  Distiller(const TrainedSeat& seat, int max_rules) : seat_(seat), max_rules_(max_rules) {}

  absl::StatusOr<std::string> Run() {
    QUARRY_ASSIGN_OR_RETURN(const SituationRows states,
                            seat_.Visit(nullptr, kFittingSeed, 4 * Lessons::kSize));
    const Lessons lessons(seat_, {&states, 1}, random_);
    if (seat_.playable()) {
      QUARRY_ASSIGN_OR_RETURN(const double merit, Earnings(nullptr, kFittingEpisodes));
      clause_merit_ = kClauseMerit * std::max(std::abs(merit), 1e-6);
      good_merit_ = merit - kGoodShortfall * std::abs(merit);
    }
    for (int start = 0; start < std::ssize(kStartTerms) && (start < kLeastStarts || !good());
         ++start) {
      QUARRY_RETURN_IF_ERROR(Imitate(states, lessons, kStartTerms[start]));
    }
    if (seat_.playable()) QUARRY_RETURN_IF_ERROR(Tune(lessons));
    return TextOf(*best_);
  }

 private:
  bool good() const { return best_merit_ >= good_merit_; }

  std::string TextOf(const RuleDraft& draft) const {
    return draft.Text(seat_.spec().observation, seat_.menu());
  }

  absl::StatusOr<double> Earnings(const std::shared_ptr<const Policy>& player, int episodes) {
    v1::EvaluationConfig config;
    config.set_episodes(episodes);
    config.set_seed(kFittingSeed);
    QUARRY_ASSIGN_OR_RETURN(const v1::Score score, seat_.Play(player, config));
    // Each evaluation reads the environment's files anew, which takes about a step a byte.
    steps_ += score.mean_length() * episodes;
    for (const auto& [name, file] : seat_.session().config().env_files()) steps_ += file.size();
    return score.has_mean_degree() ? score.success_rate() + score.mean_degree()
                                   : score.mean_return();
  }

  absl::StatusOr<double> Merit(const RuleDraft& draft, int episodes) {
    QUARRY_ASSIGN_OR_RETURN(const auto list, CompileRules(seat_, TextOf(draft)));
    QUARRY_ASSIGN_OR_RETURN(const double earnings, Earnings(list, episodes));
    return earnings - clause_merit_ * draft.length();
  }

  bool KeepIfBest(const RuleDraft& draft, double merit) {
    if (best_ && merit <= best_merit_) return false;
    best_ = draft;
    best_merit_ = merit;
    return true;
  }

  absl::Status Imitate(const SituationRows& states, const Lessons& policy_lessons, int terms) {
    std::vector<SituationRows> samples = {states};
    RuleDraft draft(seat_.spec().observation, policy_lessons, terms, max_rules_, random_);
    for (int round = 0; round < kImitationRounds; ++round) {
      QUARRY_RETURN_IF_ERROR(seat_.CheckWanted());
      Anneal(draft, Lessons(seat_, samples, random_), random_);
      if (!seat_.playable()) {
        KeepIfBest(draft, -draft.Loss(policy_lessons) - kClauseLoss * draft.length());
        continue;
      }
      QUARRY_ASSIGN_OR_RETURN(const double merit, Merit(draft, kFittingEpisodes));
      KeepIfBest(draft, merit);
      QUARRY_ASSIGN_OR_RETURN(const auto list, CompileRules(seat_, TextOf(draft)));
      QUARRY_ASSIGN_OR_RETURN(SituationRows met, seat_.Visit(list, kFittingSeed, Lessons::kSize));
      samples.push_back(std::move(met));
    }
    return absl::OkStatus();
  }

  // Hill climbing. A change must do well on a few episodes before it is tried on them all.
  absl::Status Tune(const Lessons& lessons) {
    steps_ = 0;
    QUARRY_ASSIGN_OR_RETURN(double screen, Merit(*best_, kScreeningEpisodes));
    for (int move = 0; move < kTuningMoves && steps_ < (good() ? 1 : 3) * kTuningSteps; ++move) {
      RuleDraft trial = *best_;
      do {
        trial.Mutate(lessons, random_);
      } while (random_.Chance(0.3));
      QUARRY_ASSIGN_OR_RETURN(const double trial_screen, Merit(trial, kScreeningEpisodes));
      if (trial_screen <= screen) continue;
      QUARRY_ASSIGN_OR_RETURN(const double merit, Merit(trial, kFittingEpisodes));
      if (KeepIfBest(trial, merit)) screen = trial_screen;
    }
    return absl::OkStatus();
  }

  const TrainedSeat& seat_;
  int max_rules_;
  Random random_ = Random::Stream(0, "distil");
  double clause_merit_ = 0;
  double good_merit_ = 0;
  double steps_ = 0;
  std::optional<RuleDraft> best_;
  double best_merit_ = 0;
};

}  // namespace

absl::StatusOr<std::string> DistilRules(const TrainedSeat& seat, int max_rules) {
  if (max_rules < 0 || max_rules > kMostWordRules) {
    return InvalidArgument("max_rules is ", max_rules, "; choose 1 to ", kMostWordRules);
  }
  return Distiller(seat, max_rules == 0 ? kDefaultWordRules : max_rules).Run();
}

absl::StatusOr<std::shared_ptr<const fuzzy::RuleList>> CompileRules(const TrainedSeat& seat,
                                                                    absl::string_view text) {
  auto list = fuzzy::RuleList::Compile(text, seat.session().spec(), seat.index(), seat.menu());
  QUARRY_RETURN_IF_ERROR(WithContext(list.status(), "rules"));
  return list;
}

absl::StatusOr<v1::WordRules> EvaluateRules(const TrainedSeat& seat, const std::string& text,
                                            const v1::EvaluationConfig& config) {
  constexpr int kComparedStates = 10'000;
  QUARRY_ASSIGN_OR_RETURN(const auto list, CompileRules(seat, text));
  v1::WordRules result;
  result.set_text(text);
  for (const fuzzy::RuleList::Rule& rule : list->rules()) result.add_rules(list->Words(rule));

  QUARRY_ASSIGN_OR_RETURN(const SituationRows states,
                          seat.Visit(nullptr, config.seed(), kComparedStates));
  int agreed = 0;
  for (int i = 0; i < states.size(); ++i)
    agreed += list->Choose(states[i]) == seat.Choice(states[i]);
  result.set_agreement(1.0 * agreed / states.size());
  if (!seat.playable()) return result;

  QUARRY_ASSIGN_OR_RETURN(*result.mutable_score(), seat.Play(list, config));
  QUARRY_ASSIGN_OR_RETURN(*result.mutable_policy_score(), seat.Play(nullptr, config));
  const EnvironmentSpec& spec = seat.session().spec();
  if (spec.solved_return || spec.solved_success_rate)
    result.set_solved(Solves(result.score(), spec));
  return result;
}

absl::StatusOr<std::string> ApplyRules(const EnvironmentSpec& spec, int action_levels,
                                       absl::string_view text, absl::string_view observations,
                                       absl::string_view masks) {
  const SeatSpec& seat = spec.seats[0];
  if (action_levels < 2)
    return InvalidArgument("action_levels is ", action_levels, "; choose 2 or more");
  QUARRY_ASSIGN_OR_RETURN(const ActionMenu menu, ActionMenu::Create(seat.action, action_levels));
  QUARRY_ASSIGN_OR_RETURN(const auto list, fuzzy::RuleList::Compile(text, spec, 0, menu));
  QUARRY_ASSIGN_OR_RETURN(const Table<float> rows, ReadObservations(seat, observations));
  if (rows.copies() > kMaxCopies) {
    return InvalidArgument("there are ", rows.copies(), " observations; give at most ", kMaxCopies,
                           " at a time");
  }
  Table<uint8_t> allowed(rows.copies(), seat.mask_width());
  QUARRY_RETURN_IF_ERROR(UnpackMasks(masks, allowed));
  std::string actions;
  for (int row = 0; row < rows.copies(); ++row) {
    AppendBytes(menu[list->Choose({rows[row], allowed[row]})], actions);
  }
  return actions;
}

}  // namespace quarry
