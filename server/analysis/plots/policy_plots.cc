#include "analysis/plots/policy_plots.h"

#include <algorithm>
#include <cmath>

#include "session/evaluation.h"
#include "text/layout.h"

namespace quarry {
namespace {

constexpr int kLongestPlottedEpisode = 1000;
constexpr int kMostCentresShown = 1500;

// The units that can be drawn without hiding the picture. A table's cells are not worth it.
std::vector<Unit> CentresToShow(const TrainedSeat& seat, const Plane& plane) {
  std::vector<Unit> units = seat.policy().Units();
  std::erase_if(units, [&](const Unit& unit) { return !plane.Contains(unit.centre); });
  if (units.size() > kMostCentresShown || plane.whole.first) units.clear();
  return units;
}

struct Ending {
  double steps = kNoValue;
  bool success = false;
};

absl::Status PlayCells(const TrainedSeat& seat, const Plane& plane, int first,
                       std::span<Ending> endings) {
  v1::EvaluationConfig config;
  config.set_episodes(endings.size());
  QUARRY_ASSIGN_OR_RETURN(const auto evaluation,
                          Evaluation::Create(seat.session(), config, seat.session().limits()));
  Session& session = evaluation->session();
  for (int copy = 0; copy < session.copies(); ++copy) {
    if (!session.Place(copy, plane.Observation(first + copy))) session.SitOut(copy);
  }
  for (int step = 1; !evaluation->done() && step <= kLongestPlottedEpisode; ++step) {
    QUARRY_RETURN_IF_ERROR(session.Step());
    const StepRecord& record = session.record();
    for (const int copy : session.ended()) {
      endings[copy] = {
          static_cast<double>(step),
          record.terminated[copy] && record.seats[0].verdict[copy] == Verdict::kSuccess};
    }
  }
  return absl::OkStatus();
}

// Where each seat is drawn on a board, or nothing if the scene does not show them all.
std::vector<Point> SeatsOnBoard(const Session& session) {
  const Scene scene = session.environment()->Draw(0);
  std::vector<Point> points;
  for (const SeatSpec& seat : session.spec().seats) {
    const auto shape = std::ranges::find(scene.shapes, seat.name, &Shape::label);
    if (!scene.cells || shape == scene.shapes.end() || shape->points.size() != 1) return {};
    points.push_back(shape->points[0]);
  }
  return points;
}

}  // namespace

double BestValue(const Policy& policy, const Situation& situation) {
  if (policy.menu() == nullptr) return kNoValue;
  std::vector<float> values(policy.menu()->size());
  policy.Values(situation.observation, values);
  double best = -HUGE_VAL;
  for (size_t i = 0; i < values.size(); ++i) {
    if (situation.mask.empty() || situation.mask[i] != 0) best = std::max<double>(best, values[i]);
  }
  return best;
}

Colouring ActionColouring(const ActionMenu& menu) {
  constexpr int kDistinctColours = 7;
  const bool named =
      menu.size() <= kDistinctColours && std::ranges::all_of(menu.space(), &Dimension::whole);
  return named ? Colouring::kByLabel : Colouring::kByOrderedLabel;
}

void AddPolicyPlots(TrainedSeat& seat, const Plane& plane, std::vector<v1::Plot>& plots) {
  v1::Plot policy = FieldChart(
      {"policy", "Greedy action", "What the policy does in each state." + plane.note, "action"},
      plane.x_axis, plane.y_axis, ActionColouring(seat.menu()));
  v1::Plot value = FieldChart(
      {"value", "Value",
       "The discounted return that the learner expects from each state." + plane.note, "value"},
      plane.x_axis, plane.y_axis, Colouring::kByValue);
  for (int cell = 0; cell < plane.size(); ++cell) {
    const std::vector<float> observation = plane.Observation(cell);
    const std::vector<uint8_t> mask = seat.MaskAt(observation);
    const int choice = seat.Choice({observation, mask});
    const double x = plane.CellX(cell);
    const double y = plane.CellY(cell);
    AddRow(policy, "cells", {"", x, y, 1.0 * choice, seat.menu().Label(choice)});
    AddRow(value, "cells", {"", x, y, BestValue(seat.policy(), {observation, mask}), ""});
  }
  const std::vector<Unit> units = CentresToShow(seat, plane);
  for (v1::Plot* plot : {&policy, &value}) {
    for (const Unit& unit : units)
      AddRow(*plot, "points", {plane.X(unit.centre), plane.Y(unit.centre)});
    if (!units.empty()) AddRow(*plot, "keys", {"centre of a unit", "circle", "white"});
  }
  plots.push_back(std::move(policy));
  if (!seat.has_values()) return;
  plots.push_back(std::move(value));
  if (units.empty()) return;

  std::vector<double> values(units.size());
  for (size_t i = 0; i < units.size(); ++i) values[i] = BestValue(seat.policy(), {units[i].centre});
  const auto [least, most] = std::ranges::minmax(values);
  const double margin = most > least ? (most - least) / 20 : 1;
  v1::Plot& centres = plots.emplace_back(
      TrailsChart({"centre-values", "Value at the centres",
                   "Each unit of the map, by its place and its value."},
                  plane.x_axis, {"value", least - margin, most + margin}, /*crowded=*/true));
  for (size_t i = 0; i < units.size(); ++i) {
    AddRow(centres, "points", {"centre of a unit", "", plane.X(units[i].centre), values[i]});
  }
}

absl::Status AddStartsPlot(const TrainedSeat& seat, const Plane& plane,
                           std::vector<v1::Plot>& plots) {
  // As many as an evaluation plays at once.
  constexpr int kWave = 100;
  if (!seat.playable() || seat.index() != 0) return absl::OkStatus();
  std::vector<Ending> endings(plane.size());
  for (int first = 0; first < plane.size(); first += kWave) {
    const auto wave = std::span(endings).subspan(first, std::min(kWave, plane.size() - first));
    QUARRY_RETURN_IF_ERROR(PlayCells(seat, plane, first, wave));
  }
  // Where no episode ran, or all ran to the step limit, there is nothing to see.
  const auto like_first = [&](const Ending& ending) {
    return std::isnan(ending.steps) || ending.steps == endings[0].steps;
  };
  if (std::ranges::all_of(endings, like_first)) return absl::OkStatus();

  const bool has_goal = std::ranges::any_of(endings, &Ending::success);
  v1::Plot& plot = plots.emplace_back(FieldChart(
      {"starts", has_goal ? "Steps to the goal, by start" : "Length of the episode, by start",
       "One greedy episode from each state." + plane.note, "steps"},
      plane.x_axis, plane.y_axis, Colouring::kByValue));
  bool gaps = false;
  for (int cell = 0; cell < plane.size(); ++cell) {
    const double steps = has_goal && !endings[cell].success ? kNoValue : endings[cell].steps;
    gaps |= std::isnan(steps);
    AddRow(plot, "cells", {"", plane.CellX(cell), plane.CellY(cell), steps, ""});
  }
  if (gaps)
    AddRow(plot, "keys",
           {has_goal ? "not reached, or no such start" : "no end, or no such start", "square",
            "#dddddd"});
  return absl::OkStatus();
}

absl::Status AddPathPlot(const TrainedSeat& seat, const Plane& plane,
                         std::vector<v1::Plot>& plots) {
  if (!seat.playable()) return absl::OkStatus();
  v1::EvaluationConfig config;
  config.set_episodes(1);
  QUARRY_ASSIGN_OR_RETURN(const auto evaluation,
                          Evaluation::Create(seat.session(), config, seat.session().limits()));
  const Session& session = evaluation->session();
  const bool on_board = !SeatsOnBoard(session).empty();
  if (!on_board && plane.y < 0) return absl::OkStatus();
  const auto places = [&](const Frame& frame) -> std::vector<Point> {
    if (on_board) return SeatsOnBoard(session);
    const std::span<const float> observation = frame.seats[seat.index()].observation[0];
    return {{observation[plane.x], observation[plane.y]}};
  };
  std::vector<std::vector<Point>> steps = {places(session.frame())};
  while (!evaluation->done() && steps.size() <= kLongestPlottedEpisode) {
    QUARRY_RETURN_IF_ERROR(evaluation->Step());
    steps.push_back(places(session.record().after));
  }

  const Scene scene = session.environment()->Draw(0);
  const PlotAxis x = on_board ? PlotAxis{"x (cells)", scene.low.x, scene.high.x} : plane.x_axis;
  const PlotAxis y = on_board ? PlotAxis{"y (cells)", scene.low.y, scene.high.y} : plane.y_axis;
  v1::Plot& plot = plots.emplace_back(
      TrailsChart({"path", "One greedy episode",
                   absl::StrCat("It took ", FormatCount(steps.size() - 1), " steps."), "seat"},
                  x, y, /*crowded=*/false));
  double trail = 0;
  for (size_t i = 0; i < steps[0].size(); ++i) {
    const std::string& name = on_board ? session.spec().seats[i].name : seat.spec().name;
    for (size_t step = 0; step < steps.size(); ++step) {
      const Point at = steps[step][i];
      const Point before = steps[step == 0 ? 0 : step - 1][i];
      // A torus or an angle wraps round, which no line should show.
      const bool wraps = std::abs(at.x - before.x) > 0.6 * (x.high - x.low) ||
                         std::abs(at.y - before.y) > 0.6 * (y.high - y.low);
      trail += step == 0 || wraps;
      AddRow(plot, "trails", {trail, name, at.x, at.y});
    }
    AddRow(plot, "points", {name, "end", steps.back()[i].x, steps.back()[i].y});
    AddRow(plot, "points", {name, "start", steps[0][i].x, steps[0][i].y});
  }
  return absl::OkStatus();
}

}  // namespace quarry
