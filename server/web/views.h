// What the page shows, as JSON. Figures are already text, as the command line would print them.
#pragma once

#include <string>
#include <vector>

#include "session/stored/session_manager.h"

namespace quarry {

std::string SessionListView(const Page<std::shared_ptr<KeptSession>>& page);

// The first copy of a session between two steps. Taking it copies a few numbers.
struct Moment {
  struct Seat {
    std::string observation;
    std::string action;
    bool learns = false;
  };

  static Moment Take(const Training& training);

  // Unset for the client's own environment.
  std::optional<Scene> scene;
  std::vector<Seat> seats;
  size_t curve_points = 0;
};

// `moment` is empty for a session that came back as failed.
std::string SessionView(const v1::Session& session, const Moment& moment);

std::string CurvesView(const v1::SessionRecord& record, const EnvironmentSpec& spec);

// A seat's policy in pictures, its most used rules, and one greedy episode. This takes tens of
// milliseconds or more.
absl::StatusOr<std::string> MapView(const Snapshot& snapshot, const std::string& seat);

// Stands in for a MapView, and says why.
std::string NoMapView(absl::string_view reason);

}  // namespace quarry
