#include "web/views.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "analysis/map_rules.h"
#include "analysis/plots/checkpoint_plots.h"
#include "analysis/plots/policy_plots.h"
#include "charts/page.h"
#include "nlohmann/json.hpp"
#include "session/evaluation.h"
#include "text/layout.h"

namespace quarry {
namespace {

using nlohmann::json;

constexpr size_t kMostDimensionsShown = 16;
constexpr int kRulesShown = 10;
constexpr size_t kMostFilmFrames = 300;
constexpr size_t kMostFilmShapes = 50'000;

std::string Dump(const json& view) {
  return view.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string ValuesInWords(const Space& space, std::span<const float> values) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < std::min(space.size(), kMostDimensionsShown); ++i) {
    const std::string value = space[i].whole ? space[i].Format(values[i]) : FormatNumber(values[i]);
    parts.push_back(absl::StrCat(space[i].name, " ", value));
  }
  if (space.size() > kMostDimensionsShown) parts.emplace_back("…");
  return absl::StrJoin(parts, ", ");
}

std::string ReturnInWords(const v1::Score& score) {
  return score.episodes() == 0 ? "" : FormatNumber(score.mean_return());
}

json Summary(const v1::Session& session) {
  const v1::Progress& progress = session.progress();
  const std::string state = absl::AsciiStrToLower(v1::Progress::State_Name(progress.state()));
  std::vector<std::string> players;
  for (const v1::SeatStatus& seat : progress.seats()) {
    if (std::ranges::count(players, seat.player()) == 0) players.push_back(seat.player());
  }
  return {{"name", session.name()},
          {"env", session.config().has_client_env() ? "client's own" : session.config().env()},
          {"players", absl::StrJoin(players, ", ")},
          {"state", std::string(absl::StripPrefix(state, "state_"))},
          {"steps", FormatCount(progress.steps())}};
}

// The pairs that have a value.
json Figures(const v1::Progress& progress) {
  const v1::Score& recent = progress.recent();
  const bool played = recent.episodes() > 0;
  const std::initializer_list<std::pair<const char*, std::string>> all = {
      {"steps", FormatCount(progress.steps())},
      {"episodes", FormatCount(progress.episodes())},
      {"training return", ReturnInWords(recent)},
      {"episode length", played ? FormatNumber(recent.mean_length()) : ""},
      {"greedy return", ReturnInWords(progress.evaluation())},
      {"solved at step",
       progress.has_solved_at_step() ? FormatCount(progress.solved_at_step()) : ""}};
  json figures = json::array();
  for (const auto& [name, value] : all) {
    if (!value.empty()) figures.push_back(json::array({name, value}));
  }
  return figures;
}

const char* LinkInWords(const v1::SeatStatus& seat) {
  if (seat.player() != "remote") return "hosted";
  if (seat.connected()) return "connected";
  return seat.taken() ? "link lost" : "empty";
}

json ShapeView(const Shape& shape) {
  constexpr std::array kKinds = {"line", "polygon", "disc"};
  std::string points;
  for (const Point& point : shape.points) absl::StrAppend(&points, point.x, ",", point.y, " ");
  return {{"kind", kKinds[static_cast<size_t>(shape.kind)]},
          {"points", points},
          {"size", shape.size},
          {"colour", absl::StrFormat("#%06x", shape.colour)},
          {"label", shape.label},
          {"glyph", std::string(1, shape.glyph)}};
}

bool LooksTheSame(const Shape& a, const Shape& b) {
  const auto same = [](Point p, Point q) { return p.x == q.x && p.y == q.y; };
  return a.kind == b.kind && a.size == b.size && a.colour == b.colour && a.label == b.label &&
         std::ranges::equal(a.points, b.points, same);
}

// A shape is null where it is as it was in the scene before.
json SceneView(const Scene& scene, const Scene& before = {}) {
  json shapes = json::array();
  for (size_t i = 0; i < scene.shapes.size(); ++i) {
    const bool kept = i < before.shapes.size() && LooksTheSame(scene.shapes[i], before.shapes[i]);
    shapes.push_back(kept ? json() : ShapeView(scene.shapes[i]));
  }
  return {{"box", {scene.low.x, scene.low.y, scene.high.x, scene.high.y}},
          {"cells", scene.cells},
          {"shapes", std::move(shapes)}};
}

absl::StatusOr<json> GreedyFilm(const TrainedSeat& seat) {
  json frames = json::array();
  if (!seat.playable()) return frames;
  v1::EvaluationConfig config;
  config.set_episodes(1);
  config.set_seed(seat.session().steps());
  QUARRY_ASSIGN_OR_RETURN(const auto evaluation,
                          Evaluation::Create(seat.session(), config, seat.session().limits()));
  Scene before;
  for (size_t shapes = 0; frames.size() < kMostFilmFrames && shapes < kMostFilmShapes;) {
    Scene scene = evaluation->session().environment()->Draw(0);
    shapes += scene.shapes.size();
    frames.push_back(SceneView(scene, before));
    before = std::move(scene);
    if (evaluation->done()) break;
    QUARRY_RETURN_IF_ERROR(evaluation->Step());
  }
  return frames;
}

json PlotViews(const std::vector<v1::Plot>& plots) {
  json views = json::array();
  for (const v1::Plot& plot : plots) {
    views.push_back({{"name", plot.name()}, {"caption", plot.caption()}, {"spec", VegaSpec(plot)}});
  }
  return views;
}

void AddRules(TrainedSeat& seat, json& view) {
  const absl::StatusOr<v1::MapRules> rules = ListMapRules(seat, kRulesShown);
  if (!rules.ok()) return;
  view["total_rules"] = FormatCount(rules->total());
  for (const v1::MapRule& rule : rules->rules()) {
    view["rules"].push_back(json::array({absl::StrFormat("%.1f%%", 100 * rule.share()),
                                         rule.words().empty() ? rule.condition() : rule.words(),
                                         rule.action_label(), FormatNumber(rule.value())}));
  }
}

}  // namespace

std::string SessionListView(const Page<std::shared_ptr<KeptSession>>& page) {
  json sessions = json::array();
  for (const auto& kept : page.items) sessions.push_back(Summary(kept->Describe()));
  return Dump({{"sessions", std::move(sessions)}, {"next", page.next_token}});
}

Moment Moment::Take(const Training& training) {
  const Session& session = training.session();
  Moment moment{.curve_points = training.settled_curve().size()};
  if (session.environment() != nullptr) moment.scene = session.environment()->Draw(0);
  for (int index = 0; index < session.seat_count(); ++index) {
    const SeatSpec& spec = session.spec().seats[index];
    Seat& seat = moment.seats.emplace_back(Seat{.learns = session.learns(index)});
    seat.observation = ValuesInWords(spec.observation, session.frame().seats[index].observation[0]);
    if (session.is_remote(index) && !session.awaits_actions_from(index)) {
      // Its row now holds a move that the other players must not see yet.
      seat.action = "waits for others";
    } else if (session.record().live[0]) {
      seat.action = ValuesInWords(spec.action, session.record().seats[index].action[0]);
    }
  }
  return moment;
}

std::string SessionView(const v1::Session& session, const Moment& moment) {
  const v1::Progress& progress = session.progress();
  json view = Summary(session);
  view["error"] = progress.error();
  view["figures"] = Figures(progress);
  view["curve_points"] = moment.curve_points;
  view["scene"] = moment.scene ? SceneView(*moment.scene) : json();
  view["seats"] = json::array();
  for (int i = 0; i < std::min<int>(progress.seats_size(), moment.seats.size()); ++i) {
    const v1::SeatStatus& status = progress.seats(i);
    view["seats"].push_back({{"name", status.name()},
                             {"player", status.player()},
                             {"link", LinkInWords(status)},
                             {"missed", FormatCount(status.missed_deadlines())},
                             {"learns", moment.seats[i].learns},
                             {"observation", moment.seats[i].observation},
                             {"action", moment.seats[i].action}});
  }
  return Dump(view);
}

std::string CurvesView(const v1::SessionRecord& record, const EnvironmentSpec& spec) {
  return Dump({{"plots", PlotViews(PlotCurves(record, spec))}});
}

absl::StatusOr<std::string> MapView(const Snapshot& snapshot, const std::string& seat_name) {
  QUARRY_ASSIGN_OR_RETURN(TrainedSeat seat, TrainedSeat::Load(snapshot, seat_name));
  QUARRY_ASSIGN_OR_RETURN(const Plane plane, Plane::Create(seat, {}));
  std::vector<v1::Plot> plots;
  AddPolicyPlots(seat, plane, plots);
  std::erase_if(plots, [](const v1::Plot& plot) { return plot.chart() != "field"; });
  json view = {
      {"note", absl::StrCat(seat.learner(), " at step ", FormatCount(seat.session().steps()))},
      {"plots", PlotViews(plots)}};
  AddRules(seat, view);
  QUARRY_ASSIGN_OR_RETURN(view["film"], GreedyFilm(seat));
  return Dump(view);
}

std::string NoMapView(absl::string_view reason) { return Dump({{"note", std::string(reason)}}); }

}  // namespace quarry
