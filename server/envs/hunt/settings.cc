#include "envs/hunt/settings.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "envs/step_limit.h"

namespace quarry::hunt {
namespace {

// Past this, float32 no longer tells one compressed offset from the next.
constexpr int kMaxSize = 500;
constexpr int kStepsBySize = -1;

OptionSpec HuntStepLimitOption() {
  OptionSpec option = StepLimitOption(kStepsBySize);
  option.low = kStepsBySize;
  option.help += ", -1 for ten times the size";
  return option;
}

absl::StatusOr<int> PlaceOfName(absl::string_view kind, absl::string_view name,
                                const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, absl::StripAsciiWhitespace(name));
  if (found == names.end()) return UnknownName(kind, absl::StripAsciiWhitespace(name), names);
  return static_cast<int>(found - names.begin());
}

// Each seat's place in View::Names().
absl::StatusOr<std::vector<int>> ChooseViews(const Options& options,
                                             const std::vector<std::string>& seats) {
  QUARRY_ASSIGN_OR_RETURN(const int usual,
                          PlaceOfName("view", options.Text("view"), View::Names()));
  std::vector<int> views(seats.size(), usual);
  std::vector<bool> named(seats.size());
  const std::string typed = absl::AsciiStrToLower(options.Text("seat_views"));
  for (const absl::string_view entry :
       absl::StrSplit(typed, absl::ByAnyChar(",;"), absl::SkipWhitespace())) {
    const std::vector<absl::string_view> parts = absl::StrSplit(entry, absl::ByAnyChar("=:"));
    if (parts.size() != 2) {
      return InvalidArgument(Quoted(entry), " is not SEAT=VIEW, as in hunter_0=absolute");
    }
    QUARRY_ASSIGN_OR_RETURN(const int seat, PlaceOfName("seat", parts[0], seats));
    if (named[seat]) return InvalidArgument(seats[seat], " is given two views");
    named[seat] = true;
    QUARRY_ASSIGN_OR_RETURN(views[seat], PlaceOfName("view", parts[1], View::Names()));
  }
  return views;
}

absl::Status CheckTeam(const Board& board, int hunters) {
  if (!board.walls && hunters < kSides) {
    return InvalidArgument("hunters is ", hunters, ", but it takes 4 to surround the prey on a ",
                           "torus; choose 4 or more, or edges=walls");
  }
  const int most = board.size * board.size - 2;
  if (hunters > most) {
    return InvalidArgument("hunters is ", hunters, ", but a board of size ", board.size,
                           " has room for at most ", most, " beside the prey and one empty cell");
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<OptionSpec> Settings::Declare() {
  return {
      IntegerOption("size", 30, 3, kMaxSize, "Cells along each side of the board"),
      IntegerOption("hunters", 4, 2, kMaxHunters,
                    "How many hunters; each sees its three nearest partners"),
      ChoiceOption("edges", {"torus", "walls"}, "Whether the board wraps round or ends in walls"),
      ChoiceOption("prey", {"fleeing", "hard", "random", "still"},
                   "How the prey behaves unless its seat is given another player"),
      ChoiceOption("view", View::Names(),
                   "What a seat observes: offsets from the prey that are folded by symmetry and "
                   "compressed, only folded, or plain; or absolute positions"),
      TextOption("seat_views", "", "Other views for some seats: hunter_0=absolute,prey=offsets"),
      IntegerOption("sight", 0, 0, 2 * kMaxSize, "How many steps away a hunter sees; 0 for all"),
      RealOption("shaping", 0.3, 0, 100,
                 "A hunter's reward for halving its distance to the prey; a capture pays 1"),
      FlagOption("mask", true, "Whether hunters are told which moves are blocked"),
      FlagOption("groups", true, "Whether a seat's partners are declared interchangeable"),
      HuntStepLimitOption(),
  };
}

absl::StatusOr<Settings> Settings::From(const Options& options) {
  Settings settings = {
      .board = {static_cast<int>(options.Integer("size")), options.Text("edges") == "walls"},
      .hunters = static_cast<int>(options.Integer("hunters")),
      .prey_script = options.Text("prey") == "random" ? "wander" : options.Text("prey"),
      .sight = static_cast<int>(options.Integer("sight")),
      .shaping = static_cast<float>(options.Real("shaping")),
      .mask = options.Flag("mask"),
      .groups = options.Flag("groups"),
      .step_limit = StepLimit(options),
  };
  QUARRY_RETURN_IF_ERROR(CheckTeam(settings.board, settings.hunters));
  if (settings.sight == 0) settings.sight = 2 * kMaxSize;
  if (settings.step_limit == kStepsBySize) settings.step_limit = 10 * settings.board.size;

  std::vector<std::string> seats;
  for (int seat = 0; seat <= settings.hunters; ++seat) seats.push_back(settings.SeatName(seat));
  const absl::StatusOr<std::vector<int>> views = ChooseViews(options, seats);
  QUARRY_RETURN_IF_ERROR(WithContext(views.status(), "seat_views"));
  for (int seat = 0; seat <= settings.hunters; ++seat) {
    const int most_seen = seat == settings.hunters ? kMaxHunters : 1 + kMaxPartners;
    settings.views.emplace_back(static_cast<View::Kind>((*views)[seat]), settings.board,
                                std::min(settings.hunters, most_seen));
  }
  return settings;
}

std::string Settings::SeatName(int seat) const {
  return seat == hunters ? "prey" : absl::StrCat("hunter_", seat);
}

EnvironmentSpec Settings::Describe() const {
  EnvironmentSpec spec = {
      .info = {{.name = "captured", .low = 0, .high = 1, .whole = true},
               {.name = "open_sides", .low = 0, .high = kSides, .whole = true}},
      .step_limit = step_limit,
      .evaluation_step_limit = 10 * board.size,
      .verdict_at_step_limit = Verdict::kFailure,
      .solved_success_rate = 0.95,
  };
  for (int seat = 0; seat <= hunters; ++seat) {
    const View& view = views[seat];
    const bool is_prey = seat == hunters;
    spec.seats.push_back({
        .name = SeatName(seat),
        .observation =
            is_prey ? view.Describe("nearest", "other") : view.Describe("own", "partner"),
        .action = {Dimension::Choice("move", {"east", "west", "north", "south", "stay"})},
        // The prey's scripts have no other way to know of walls.
        .masked = mask || is_prey,
        .default_player = is_prey ? prey_script : "",
        .default_action = {kStay},
    });
    if (groups && view.hunters() > 2) {
      spec.seats.back().groups = {{view.first_follower(), 2, view.hunters() - 1}};
    }
  }
  return spec;
}

}  // namespace quarry::hunt
