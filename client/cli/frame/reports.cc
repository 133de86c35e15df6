#include "cli/frame/reports.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "cli/frame/settings.h"

namespace quarry::cli {
namespace {

std::string FormatTarget(const v1::Target& target) {
  std::vector<std::string> ends;
  if (target.steps() > 0) ends.push_back(FormatCount(target.steps()) + " steps");
  if (target.episodes() > 0) ends.push_back(FormatCount(target.episodes()) + " episodes");
  if (target.solved()) ends.emplace_back("solved");
  if (target.sustained()) ends.emplace_back("solved three checks in a row");
  return ends.empty() ? "none" : absl::StrJoin(ends, " or ");
}

std::string FormatSeat(const v1::SeatStatus& seat) {
  if (seat.player() != "remote") return seat.player();
  const char* link = seat.connected() ? "connected" : seat.taken() ? "link down" : "free";
  return absl::StrCat("remote, ", link, ", ", FormatCount(seat.missed_deadlines()),
                      " missed deadlines");
}

std::string ScoreCells(const v1::Score& score) {
  if (score.episodes() == 0) return "0,,,";
  return absl::StrFormat("%d,%.9g,%.9g,%.9g", score.episodes(), score.mean_return(),
                         score.mean_length(), score.success_rate());
}

std::string FormatDimension(const v1::Dimension& dimension) {
  if (!dimension.labels().empty()) {
    return absl::StrCat(dimension.name(), ": ", absl::StrJoin(dimension.labels(), ", "));
  }
  return absl::StrCat(dimension.name(), ": ", dimension.whole() ? "whole, " : "",
                      FormatNumber(dimension.low()), " to ", FormatNumber(dimension.high()),
                      dimension.unit().empty() ? "" : " ", dimension.unit());
}

}  // namespace

std::string StateWord(const v1::Progress& progress) {
  return absl::AsciiStrToLower(
      absl::StripPrefix(v1::Progress::State_Name(progress.state()), "STATE_"));
}

std::string EnvName(const v1::SessionConfig& config) {
  return config.env().empty() ? "the client's own" : config.env();
}

std::vector<std::pair<std::string, std::vector<std::string>>> DescribeEnvironment(
    const v1::EnvironmentSpec& spec) {
  const auto each = [](const auto& dimensions) {
    std::vector<std::string> lines;
    for (const v1::Dimension& dimension : dimensions) lines.push_back(FormatDimension(dimension));
    return lines;
  };
  std::vector<std::string> seats;
  for (const v1::SeatSpec& seat : spec.seats()) {
    seats.push_back(seat.name() +
                    (seat.default_player().empty() ? "" : " (" + seat.default_player() + ")"));
  }
  std::vector<std::string> solved;
  if (spec.has_solved_return()) solved.push_back("at return " + FormatNumber(spec.solved_return()));
  if (spec.has_solved_success_rate())
    solved.push_back("at success " + FormatShare(spec.solved_success_rate()));

  std::vector<std::pair<std::string, std::vector<std::string>>> parts = {
      {"seats", {seats.size() > 1 ? absl::StrJoin(seats, ", ") : ""}},
      {"observation", each(spec.seats(0).observation())},
      {"action", each(spec.seats(0).action())},
      {"info", each(spec.info())},
      {"goal", {spec.default_goal()}},
      {"solved", solved}};
  std::erase_if(parts,
                [](const auto& part) { return part.second.empty() || part.second[0].empty(); });
  return parts;
}

std::string FormatScore(const v1::Score& score) {
  std::string text = absl::StrCat("mean return ", FormatNumber(score.mean_return()),
                                  ", mean length ", FormatNumber(score.mean_length()), ", success ",
                                  FormatShare(score.success_rate()));
  if (score.has_mean_degree()) {
    absl::StrAppend(&text, ", mean degree ", FormatNumber(score.mean_degree()));
  }
  if (score.missed_deadlines() > 0) {
    absl::StrAppend(&text, ", ", FormatCount(score.missed_deadlines()), " missed deadlines");
  }
  return absl::StrCat(text, " over ", FormatCount(score.episodes()), " episodes");
}

std::string FormatWork(const v1::Progress& progress) {
  return absl::StrCat(FormatCount(progress.steps()), " in ", FormatCount(progress.episodes()),
                      " episodes and ", FormatSeconds(progress.seconds()));
}

std::string FormatReturns(const v1::Progress& progress) {
  std::vector<std::string> parts;
  if (progress.recent().episodes() > 0) {
    parts.push_back("return " + FormatNumber(progress.recent().mean_return()));
  }
  if (progress.evaluation().episodes() > 0) {
    parts.push_back("greedy " + FormatNumber(progress.evaluation().mean_return()));
  }
  return absl::StrJoin(parts, "  ");
}

TextTable DescribeSession(const v1::SessionConfig& config, const v1::Progress& progress) {
  TextTable table;
  table.Add(
      {"environment", absl::StrCat(EnvName(config), " ", FormatOptions(config.env_options()))});
  if (config.copies() > 1) table.Add({"copies", FormatCount(config.copies())});
  if (!config.goal().text().empty()) table.Add({"goal", config.goal().text()});
  table.Add({"seed", absl::StrCat(config.seed())});
  table.Add({"steps", FormatWork(progress)});
  table.Add({"target", FormatTarget(progress.target())});
  if (progress.has_solved_at_step()) {
    table.Add({"solved", "at step " + FormatCount(progress.solved_at_step())});
  }
  if (progress.recent().episodes() > 0) table.Add({"training", FormatScore(progress.recent())});
  if (progress.evaluation().episodes() > 0) {
    table.Add({"last check", FormatScore(progress.evaluation())});
  }
  return table;
}

Json SessionJson(const v1::Session& session) {
  return Json::Object({{"name", session.name()}, {"env", session.config().env()}})
      .Merge(session.progress())
      .Set("config", session.config())
      .Set("spec", session.spec());
}

std::string SessionText(const v1::Session& session) {
  const v1::Progress& progress = session.progress();
  TextTable table = DescribeSession(session.config(), progress);
  for (const v1::SeatStatus& seat : progress.seats()) {
    table.Add({"seat " + seat.name(), FormatSeat(seat)});
  }
  return absl::StrCat(session.name(), ": ", StateWord(progress),
                      progress.error().empty() ? "" : ": ", progress.error(), "\n",
                      table.Render("  "));
}

std::string CurveCsv(const google::protobuf::RepeatedPtrField<v1::CurvePoint>& curve) {
  std::string csv =
      "steps,episodes,train_episodes,train_return,train_length,train_success_rate,"
      "eval_episodes,eval_return,eval_length,eval_success_rate,solved\n";
  for (const v1::CurvePoint& point : curve) {
    absl::StrAppend(&csv, point.steps(), ",", point.episodes(), ",", ScoreCells(point.training()),
                    ",", ScoreCells(point.evaluation()), point.passed() ? ",true\n" : ",false\n");
  }
  return csv;
}

}  // namespace quarry::cli
