#include "analysis/plots/history_plots.h"

#include <algorithm>
#include <cmath>

#include "analysis/plots/policy_plots.h"
#include "text/layout.h"

namespace quarry {
namespace {

constexpr int kMoments = 26;
constexpr int kLatticePanels = 6;
constexpr int kMostUnitsFollowed = 4096;
constexpr int kMostTrails = 150;
constexpr size_t kMostBends = 3;
constexpr int64_t kMostReplayedSteps = 2'000'000;
constexpr std::chrono::seconds kLongestReplay{15};

struct MapMoment {
  int64_t steps = 0;
  std::vector<Unit> units;
  // At each unit's centre.
  std::vector<double> values;
  std::vector<int> choices;
};

MapMoment NoteMoment(const Session& session, const TrainedSeat& seat) {
  const std::shared_ptr<const Policy> policy = session.Freeze(seat.index());
  MapMoment moment{session.steps(), policy->Units()};
  Random random;
  std::vector<float> action(seat.spec().action.size());
  for (const Unit& unit : moment.units) {
    policy->Act({unit.centre}, random, action);
    moment.choices.push_back(seat.menu().Nearest(action));
    moment.values.push_back(BestValue(*policy, {unit.centre}));
  }
  return moment;
}

bool SamePast(const Snapshot& original, Training& replay) {
  if (replay.session().steps() == original.record.progress().steps()) {
    const absl::StatusOr<Snapshot> again = replay.Save();
    return again.ok() && LearnerDigest(*again) == LearnerDigest(original);
  }
  const auto& curve = original.record.curve();
  const auto same = [](const v1::CurvePoint& a, const v1::CurvePoint& b) {
    return a.episodes() == b.episodes() && a.training().mean_return() == b.training().mean_return();
  };
  return std::ranges::mismatch(replay.curve(), curve, same).in1 == replay.curve().end();
}

// At the start, and then evenly in the logarithm of the steps. Empty if the past cannot be had.
absl::StatusOr<std::vector<MapMoment>> Replay(const Snapshot& snapshot, const TrainedSeat& seat,
                                              const std::function<bool()>& cancelled) {
  v1::SessionConfig config = snapshot.record.config();
  config.set_checks(v1::CHECKS_NONE);
  QUARRY_ASSIGN_OR_RETURN(const auto replay, Training::Create(config, seat.session().limits()));
  const double total = std::min(seat.session().steps(), kMostReplayedSteps);
  const double first = std::min(total, 100.0);
  const auto deadline = Training::Clock::now() + kLongestReplay;
  std::vector<MapMoment> moments = {NoteMoment(replay->session(), seat)};
  for (int i = 1; i < kMoments && Training::Clock::now() < deadline; ++i) {
    v1::Target target;
    target.set_steps(std::llround(first * std::pow(total / first, (i - 1.0) / (kMoments - 2))));
    if (target.steps() <= replay->session().steps()) continue;
    if (cancelled && cancelled()) return absl::CancelledError();
    QUARRY_RETURN_IF_ERROR(replay->SetTarget(target));
    QUARRY_RETURN_IF_ERROR(replay->Run(deadline));
    moments.push_back(NoteMoment(replay->session(), seat));
  }
  if (!SamePast(snapshot, *replay)) moments.clear();
  std::erase_if(moments, [](const MapMoment& moment) { return moment.units.empty(); });
  return moments;
}

v1::Plot CentresPlot(const std::vector<MapMoment>& moments, const Plane& plane) {
  const size_t count = moments.back().units.size();
  const size_t stride = 1 + (count - 1) / kMostTrails;
  v1::Plot plot =
      TrailsChart({"centres", "How the centres moved",
                   absl::StrCat(stride > 1 ? absl::StrCat("One unit in ", stride) : "Each unit",
                                ", from where it began to where it was after ",
                                FormatCount(moments.back().steps), " steps.")},
                  plane.x_axis, plane.y_axis, /*crowded=*/true);
  for (size_t unit = 0; unit < count; unit += stride) {
    std::vector<std::span<const float>> places;
    for (const MapMoment& moment : moments) {
      if (unit < moment.units.size()) places.emplace_back(moment.units[unit].centre);
    }
    const auto mark = [&](const char* series, std::span<const float> place) {
      if (plane.Contains(place))
        AddRow(plot, "points", {series, "", plane.X(place), plane.Y(place)});
    };
    mark("end", places.back());
    mark("start", places.front());
    const size_t bends = std::min(kMostBends, places.size() - 1);
    for (size_t bend = 0; bends > 0 && bend <= bends; ++bend) {
      const std::span<const float> place = places[bend * (places.size() - 1) / bends];
      AddRow(plot, "trails", {1.0 * unit, "start", plane.X(place), plane.Y(place)});
    }
  }
  return plot;
}

v1::Plot SettlingPlot(const std::vector<MapMoment>& moments, const std::string& learner) {
  v1::Plot plot =
      LinesChart({"settling", "How the values settled",
                  "The median value at the map's centres, with a band over the middle half."},
                 {.title = "steps", .logarithmic = true}, {"value"});
  for (const MapMoment& moment : moments) {
    std::vector<double> values = moment.values;
    std::ranges::sort(values);
    const size_t size = values.size();
    if (moment.steps == 0) continue;
    AddRow(plot, "lines",
           {learner, 1.0 * moment.steps, values[size / 2], values[size / 4], values[3 * size / 4]});
  }
  return plot;
}

void AddLatticePlots(const std::vector<MapMoment>& moments, const ActionMenu& menu,
                     std::vector<v1::Plot>& plots) {
  const auto axis = [&](const char* title, int index) {
    int cells = 1;
    for (const Unit& unit : moments.back().units)
      cells = std::max(cells, unit.lattice_position[index] + 1);
    return PlotAxis{title, -0.5, cells - 0.5, cells};
  };
  const PlotAxis x = axis("lattice column", 0);
  const PlotAxis y = axis("lattice row", 1);
  v1::Plot actions = FieldChart({"lattice-actions", "The lattice over time: actions",
                                 "The greedy action at each neuron's prototype.", "action"},
                                x, y, ActionColouring(menu), /*in_panels=*/true);
  v1::Plot values = FieldChart({"lattice-values", "The lattice over time: values",
                                "The value at each neuron's prototype.", "value"},
                               x, y, Colouring::kByValue, /*in_panels=*/true);
  const size_t panels = std::min<size_t>(kLatticePanels, moments.size());
  for (size_t panel = 0; panel < panels; ++panel) {
    const MapMoment& moment = moments[panel * (moments.size() - 1) / (panels - 1)];
    const std::string when = FormatCount(moment.steps) + " steps";
    for (size_t i = 0; i < moment.units.size(); ++i) {
      const double column = moment.units[i].lattice_position[0];
      const double row = moment.units[i].lattice_position[1];
      AddRow(actions, "cells",
             {when, column, row, 1.0 * moment.choices[i], menu.Label(moment.choices[i])});
      AddRow(values, "cells", {when, column, row, moment.values[i], ""});
    }
  }
  plots.push_back(std::move(actions));
  if (!std::isnan(moments[0].values[0])) plots.push_back(std::move(values));
}

}  // namespace

absl::Status AddHistoryPlots(const Snapshot& snapshot, const TrainedSeat& seat, const Plane& plane,
                             const std::function<bool()>& cancelled, std::vector<v1::Plot>& plots) {
  const size_t units = seat.policy().Units().size();
  if (!seat.playable() || seat.session().steps() == 0 || units == 0 || units > kMostUnitsFollowed) {
    return absl::OkStatus();
  }
  QUARRY_ASSIGN_OR_RETURN(const std::vector<MapMoment> moments, Replay(snapshot, seat, cancelled));
  if (moments.size() < 2) return absl::OkStatus();
  const auto stays = [](const Unit& a, const Unit& b) { return a.centre == b.centre; };
  const std::vector<Unit>& early = moments.front().units;
  const std::vector<Unit>& late = moments.back().units;
  const auto [from, to] = std::ranges::mismatch(early, late, stays);
  if (from != early.end() && to != late.end()) plots.push_back(CentresPlot(moments, plane));
  if (seat.has_values()) plots.push_back(SettlingPlot(moments, seat.learner()));
  if (late[0].lattice_position.size() == 2) AddLatticePlots(moments, seat.menu(), plots);
  return absl::OkStatus();
}

}  // namespace quarry
