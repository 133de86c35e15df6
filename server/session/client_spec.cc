#include "session/client_spec.h"

#include "core/action_menu.h"
#include "session/describe.h"

namespace quarry {
namespace {

constexpr size_t kLargestDescription = 1 << 20;

absl::Status CheckWidth(absl::string_view what, int width, int least) {
  if (width >= least && width <= kMaxDimensions) return absl::OkStatus();
  return InvalidArgument("the ", what, " has ", width, " dimensions; give ", least, " to ",
                         kMaxDimensions,
                         width < least ? "" : ". Learners take a few features, not an image");
}

absl::Status NameAndCheck(absl::string_view what, Space& space) {
  for (size_t i = 0; i < space.size(); ++i) {
    if (!space[i].name.empty()) continue;
    space[i].name = space.size() == 1 ? std::string(what) : absl::StrCat(what, "_", i);
  }
  return WithContext(CheckSpace(space), what);
}

absl::Status CheckClientSeat(const SeatSpec& seat) {
  if (seat.name.size() > 63 || seat.name.find('/') != std::string::npos) {
    return InvalidArgument("the seat is named ", Quoted(seat.name),
                           "; use at most 63 characters and no \"/\"");
  }
  const int64_t points = CountPoints(seat.action);
  if (seat.masked && (points == 0 || points > ActionMenu::kMaxSize)) {
    return InvalidArgument("only a discrete action space of at most ", ActionMenu::kMaxSize,
                           " choices can be masked");
  }
  int64_t free_from = 0;
  for (const InterchangeableGroup& group : seat.groups) {
    const int64_t end = group.first + int64_t{group.width} * group.count;
    if (group.first < free_from || group.width < 1 || group.count < 1 ||
        end > std::ssize(seat.observation)) {
      return InvalidArgument("the interchangeable group at dimension ", group.first,
                             " must lie inside the observation, after the group before it");
    }
    free_from = end;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<EnvironmentSpec> ReadClientSpec(const v1::EnvironmentSpec& message) {
  if (message.seats_size() != 1) {
    return InvalidArgument("client_env has ", message.seats_size(), " seats; give exactly one");
  }
  QUARRY_RETURN_IF_ERROR(CheckWidth("observation", message.seats(0).observation_size(), 1));
  QUARRY_RETURN_IF_ERROR(CheckWidth("action", message.seats(0).action_size(), 1));
  QUARRY_RETURN_IF_ERROR(CheckWidth("info", message.info_size(), 0));
  if (message.ByteSizeLong() > kLargestDescription) {
    return InvalidArgument("client_env takes more than 1 MiB; shorten its names and labels");
  }
  EnvironmentSpec spec = FromProto(message);
  SeatSpec& seat = spec.seats[0];
  if (seat.name.empty()) seat.name = SeatSpec().name;
  // Its learner always plays and never misses a deadline.
  seat.default_player.clear();
  seat.default_action.clear();
  QUARRY_RETURN_IF_ERROR(NameAndCheck("observation", seat.observation));
  QUARRY_RETURN_IF_ERROR(NameAndCheck("action", seat.action));
  QUARRY_RETURN_IF_ERROR(NameAndCheck("info", spec.info));
  QUARRY_RETURN_IF_ERROR(CheckClientSeat(seat));
  return spec;
}

}  // namespace quarry
