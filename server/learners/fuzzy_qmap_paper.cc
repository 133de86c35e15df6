// Lee and Chung, "Function Approximation for Accelerating Learning Speed in Reinforcement
// Learning". docs/learners.md lists the misprints, and how they are read here.
#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "learners/common_options.h"
#include "learners/exploration.h"
#include "learners/fuzzy_c_means.h"
#include "learners/greedy_policy.h"
#include "learners/membership.h"
#include "learners/ranges.h"
#include "learners/warm_up.h"

namespace quarry::fuzzy_qmap_paper {
namespace {

constexpr int kMaxDimensions = 64;

// A cluster's values: its best, then one for each action, then zeros to fill a group.
constexpr int Columns(int actions) {
  return (actions + Membership::kGroup) / Membership::kGroup * Membership::kGroup;
}

// In the unit cube.
using Coordinates = std::array<float, kMaxDimensions>;

// The map as seen from one point. Sums are by weight, and not yet divided by the total.
struct View {
  Coordinates point;
  Membership::Totals totals;
  std::array<float, Columns(ActionMenu::kMaxSize)> sums;
};

struct Map {
  UnitCube cube;
  Membership membership;
  int actions;
  Centres centres;
  UnitTable values;
  std::vector<double> wins;
  // The goal cluster has a membership, and one value for every action, but never wins.
  bool has_goal = false;
  Coordinates goal{};
  float goal_value = 0;

  template <typename Coordinate>
  float SquaredDistance(const Coordinates& point, const Coordinate& coordinate) const {
    float sum = Membership::kFloor;
    for (int i = 0; i < centres.width(); ++i) {
      const float gap = point[i] - coordinate(i);
      sum += gap * gap;
    }
    return sum;
  }

  float SquaredDistanceTo(int cluster, const Coordinates& point) const {
    return SquaredDistance(point, [&](int i) { return centres.at(cluster, i); });
  }

  // Equations 19, 21 and 22.
  void Look(std::span<const float> observation, View& view) const {
    cube.Scale(observation, view.point);
    view.totals = membership.Blend(centres, values, view.point, view.sums);
    if (!has_goal) return;
    const float weight =
        membership.Weight(SquaredDistance(view.point, [this](int i) { return goal[i]; }));
    view.totals.weight += weight;
    for (int column = 0; column <= actions; ++column) view.sums[column] += weight * goal_value;
  }

  void LookWithout(int cluster, std::span<const float> observation, View& view) {
    const float place = std::exchange(centres.at(cluster, 0), Centres::kFarAway);
    Look(observation, view);
    centres.at(cluster, 0) = place;
  }

  void Include(int cluster, View& view) const {
    const float distance = SquaredDistanceTo(cluster, view.point);
    const float weight = membership.Weight(distance);
    view.totals.weight += weight;
    for (int column = 0; column <= actions; ++column) {
      view.sums[column] += weight * values.at(cluster, column);
    }
    if (distance < view.totals.nearest.squared_distance) view.totals.nearest = {cluster, distance};
  }

  void ActionValues(const View& view, std::span<float> result) const {
    const float scale = 1 / view.totals.weight;
    for (int action = 0; action < actions; ++action) result[action] = view.sums[1 + action] * scale;
  }
};

class MapPolicy final : public GreedyPolicy {
 public:
  MapPolicy(Map map, ActionMenu menu) : GreedyPolicy(std::move(menu)), map_(std::move(map)) {}

  void Values(std::span<const float> observation, std::span<float> values) const override {
    View view;
    map_.Look(observation, view);
    map_.ActionValues(view, values);
  }

  std::vector<Unit> Units() const override {
    std::vector<Unit> units(map_.centres.size());
    for (int cluster = 0; Unit & unit : units) {
      for (int i = 0; i < map_.centres.width(); ++i) {
        unit.centre.push_back(map_.cube.Unscale(i, map_.centres.at(cluster, i)));
      }
      unit.usage = map_.wins[cluster++];
    }
    return units;
  }

  std::optional<MapModel> Model() const override {
    if (!map_.membership.is_inverse_square()) return std::nullopt;
    MapModel model;
    map_.cube.Describe(model);
    MapModel::Layer& layer = model.layers.emplace_back();
    layer.membership = MapModel::Membership::kInverseDistance;
    layer.centres = map_.centres.Rows();
    for (int cluster = 0; cluster < map_.centres.size(); ++cluster) {
      for (int action = 0; action < map_.actions; ++action) {
        layer.values.push_back(map_.values.at(cluster, 1 + action));
      }
    }
    if (map_.has_goal) {
      std::copy_n(map_.goal.begin(), map_.centres.width(), std::back_inserter(layer.centres));
      layer.values.insert(layer.values.end(), map_.actions, map_.goal_value);
    }
    layer.sharpness.assign(layer.values.size() / map_.actions, 1);
    return model;
  }

 private:
  Map map_;
};

// The option "goal_cluster".
struct GoalSetting {
  bool learned = false;
  // An observation, or empty.
  std::vector<float> place;
};

absl::StatusOr<GoalSetting> ParseGoalSetting(const Space& space, absl::string_view text) {
  if (absl::EqualsIgnoreCase(text, "learned")) return GoalSetting{.learned = true};
  if (absl::EqualsIgnoreCase(text, "none")) return GoalSetting{};
  const absl::Status refusal =
      InvalidArgument("it is ", Quoted(text), "; choose learned, none, or NAME=NUMBER for each of ",
                      absl::StrJoin(Names(space), ", "));
  if (!absl::StrContains(text, '=')) return refusal;
  QUARRY_ASSIGN_OR_RETURN(const auto settings, ParseDimensionSettings(space, text));
  if (settings.size() != space.size()) return refusal;
  std::vector<float> place(space.size());
  for (const auto& [i, number] : settings) {
    if (!absl::SimpleAtof(number, &place[i]) || !std::isfinite(place[i])) return refusal;
  }
  return GoalSetting{.place = std::move(place)};
}

class PaperLearner final : public Learner {
 public:
  PaperLearner(const RangedSetup& setup, const GoalSetting& goal)
      : menu_(setup.menu),
        gamma_(static_cast<float>(setup.options.Real("gamma"))),
        alpha_(setup.options.Real("alpha")),
        alpha_decay_(setup.options.Real("alpha_decay")),
        rate_(static_cast<float>(alpha_)),
        learns_goal_(goal.learned),
        exploration_(setup.options, /*draw_among_equals=*/false),
        map_{UnitCube(setup.seat.observation), Membership(setup.options.Real("fuzziness")),
             menu_.size(), Centres(static_cast<int>(setup.seat.observation.size())),
             UnitTable(Columns(menu_.size()))},
        seen_(setup.seat.observation.size()),
        values_(menu_.size()) {
    const auto clusters = static_cast<int>(setup.options.Integer("clusters"));
    map_.centres.Grow(clusters);
    map_.values.Grow(clusters);
    map_.wins.resize(clusters);
    PlaceCentres(setup);
    if (goal.place.empty()) return;
    map_.has_goal = true;
    map_.cube.Scale(goal.place, map_.goal);
    map_.goal_value = static_cast<float>(setup.options.Real("goal_value"));
  }

  void SetCopies(int copies) override {}
  void Abandon(int copy) override {}

  void Act(int copy, const Situation& situation, Random& random, std::span<float> action) override {
    See(situation.observation);
    map_.ActionValues(view_, values_);
    menu_.Write(exploration_.Choose(values_, situation.mask, random), action);
    exploration_.CountStep();
  }

  // The view of the next state is taken without the winner, which is then added twice: as it was,
  // for the target, and as it has become, for the next step. So a step takes one pass, not two.
  void Observe(int copy, const Transition& transition) override {
    See(transition.before.observation);
    const int column = 1 + menu_.Nearest(transition.action);
    const auto [winner, distance] = view_.totals.nearest;
    const float value = view_.sums[column] / view_.totals.weight;
    const float step = rate_ * map_.membership.Weight(distance) / view_.totals.weight;

    Coordinates before;
    for (size_t i = 0; i < seen_.size(); ++i) {
      before[i] = view_.point[i];
      seen_[i] = transition.after.observation[i];
    }
    map_.LookWithout(winner, seen_, view_);
    const float next_value = transition.terminated ? 0 : BestValueWith(winner);

    // Equations 23 to 25.
    map_.values.at(winner, column) += step * (transition.reward + gamma_ * next_value - value);
    map_.centres.MoveToward(winner, before, step);
    RefreshBest(winner);
    map_.wins[winner] += 1;
    map_.Include(winner, view_);
    if (transition.ended()) EndEpisode(transition);
  }

  std::shared_ptr<const Policy> Freeze() const override {
    return std::make_shared<MapPolicy>(map_, menu_);
  }

  void Archive(StateArchive archive) override {
    const int clusters = map_.centres.size();
    exploration_.Archive(archive.Part("exploration"));
    map_.centres.Archive(archive, "centres", clusters, clusters);
    const auto near_cube = [](float place) { return std::abs(place) <= 2; };
    archive.Require(std::ranges::all_of(map_.centres.Rows(), near_cube), "centres");
    map_.values.Archive(archive, "values", clusters, clusters);
    archive.Fixed("wins", map_.wins);
    archive.Value("has_goal", map_.has_goal);
    archive.Fixed("goal", std::span(map_.goal).first(seen_.size()));
    archive.Value("goal_value", map_.goal_value);
    archive.Value("goals_reached", goals_reached_);
    archive.Value("episodes", episodes_);
    archive.Value("rate", rate_);
    archive.Require(rate_ >= 0 && rate_ <= 1 && episodes_ >= 0 && goals_reached_ >= 0, "rate");
    ArchiveView(archive.Part("view"));
  }

 private:
  void PlaceCentres(const RangedSetup& setup) {
    Random random = setup.random;
    const int dimensions = map_.centres.width();
    if (setup.options.Text("start") == "c-means" && !setup.sample.empty()) {
      std::vector<float> points(setup.sample.size());
      for (size_t at = 0; at < points.size(); at += dimensions) {
        map_.cube.Scale(setup.sample.subspan(at), std::span(points).subspan(at));
      }
      return FitFuzzyCMeans(points, setup.options.Real("fuzziness"), random, map_.centres);
    }
    for (int cluster = 0; cluster < map_.centres.size(); ++cluster) {
      for (int i = 0; i < dimensions; ++i) {
        map_.centres.at(cluster, i) = static_cast<float>(random.Uniform());
      }
    }
  }

  void See(std::span<const float> observation) {
    if (view_is_current_ && std::ranges::equal(observation, seen_)) return;
    std::ranges::copy(observation, seen_.begin());
    map_.Look(observation, view_);
    view_is_current_ = true;
  }

  // Equation 22, for a view that lacks this cluster.
  float BestValueWith(int cluster) const {
    const float weight = map_.membership.Weight(map_.SquaredDistanceTo(cluster, view_.point));
    return (view_.sums[0] + weight * map_.values.at(cluster, 0)) / (view_.totals.weight + weight);
  }

  void RefreshBest(int cluster) {
    float best = map_.values.at(cluster, 1);
    for (int column = 2; column <= map_.actions; ++column) {
      best = std::max(best, map_.values.at(cluster, column));
    }
    map_.values.at(cluster, 0) = best;
  }

  void EndEpisode(const Transition& last) {
    // Equation 26.
    rate_ = static_cast<float>(alpha_ * std::pow(alpha_decay_, ++episodes_ / 1000));
    if (!learns_goal_ || !last.terminated || last.verdict == Verdict::kFailure) return;
    const auto share = static_cast<float>(1 / ++goals_reached_);
    for (size_t i = 0; i < seen_.size(); ++i)
      map_.goal[i] += share * (view_.point[i] - map_.goal[i]);
    // The paper leaves this value open. A prize counts as if the goal went on paying it.
    const float worth = std::max(last.reward, last.reward / std::max(1 - gamma_, 1e-3F));
    map_.goal_value += share * (worth - map_.goal_value);
    map_.has_goal = true;
    view_is_current_ = false;
  }

  // A view that was added up in another order would differ in its last bits.
  void ArchiveView(StateArchive archive) {
    archive.Value("current", view_is_current_);
    archive.Fixed("observation", seen_);
    archive.Fixed("sums", std::span(view_.sums).first(1 + map_.actions));
    archive.Value("weight", view_.totals.weight);
    auto& [winner, distance] = view_.totals.nearest;
    archive.Value("winner", winner);
    archive.Value("distance", distance);
    archive.Require(winner >= 0 && winner < map_.centres.size(), "winner");
    map_.cube.Scale(seen_, view_.point);
  }

  ActionMenu menu_;
  float gamma_;
  double alpha_;
  double alpha_decay_;
  float rate_;
  bool learns_goal_;
  double episodes_ = 0;
  double goals_reached_ = 0;
  Exploration exploration_;
  Map map_;
  // The latest view, of the observation `seen_`.
  View view_{};
  std::vector<float> seen_;
  bool view_is_current_ = false;
  std::vector<float> values_;
};

size_t EstimateMemory(const LearnerSetup& setup) {
  const size_t width = setup.seat.observation.size() + Columns(static_cast<int>(MenuSize(setup)));
  return (setup.options.Integer("clusters") + UnitTable::kBlock) * (2 * width + 2) * sizeof(float) +
         sizeof(PaperLearner) + WarmUpMemory(setup);
}

absl::StatusOr<std::unique_ptr<Learner>> Create(const LearnerSetup& setup) {
  QUARRY_RETURN_IF_ERROR(CheckDimensions(setup.seat.observation, kMaxDimensions));
  const auto goal = ParseGoalSetting(setup.seat.observation, setup.options.Text("goal_cluster"));
  if (!goal.ok()) return WithContext(goal.status(), "goal_cluster");
  return CreateRanged(
      setup,
      [goal = *goal](const RangedSetup& ranged) {
        return std::make_unique<PaperLearner>(ranged, goal);
      },
      /*wants_sample=*/setup.options.Text("start") == "c-means");
}

const bool kRegistered = Learners::Add({
    .name = "fuzzy-qmap-paper",
    .help = "The Fuzzy Q-Map as published: only the nearest cluster learns from each step",
    .options = JoinOptions(
        {{IntegerOption("clusters", 100, 1, 65536, "Clusters, besides the goal's"),
          RealOption("fuzziness", 2, Membership::kLeastFuzziness, Membership::kMostFuzziness,
                     "How widely memberships spread"),
          ChoiceOption("start", {"uniform", "c-means"},
                       "Centres start at random, or from fuzzy c-means on the warm-up's states"),
          TextOption("goal_cluster", "learned",
                     "\"learned\": at the mean of the terminal states that were not failures; "
                     "\"none\"; or a place such as \"position=0.5, velocity=0\""),
          RealOption("goal_value", 99999, -1e9, 1e9, "The value of a goal cluster given a place"),
          AlphaOption(0.5),
          RealOption("alpha_decay", 0.9, 0, 1, "The factor on alpha for each 1,000 episodes"),
          GammaOption(0.9)},
         Exploration::Declare(),
         RangedOptions()}),
    .estimate_memory = EstimateMemory,
    .create = Create,
});

}  // namespace
}  // namespace quarry::fuzzy_qmap_paper
