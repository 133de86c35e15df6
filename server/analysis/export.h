// A policy as a file that runs without Quarry.
#pragma once

#include <string>

#include "analysis/trained_seat.h"

namespace quarry {

struct ExportRequest {
  // "fll", "json" or "c".
  std::string format;
  // A list in words, to export instead of the map.
  std::string rules;
  // Names the engine, or starts every name in the C header. Empty means "policy".
  std::string name;
};

// Refuses a bad format or name, so that a caller can learn of it before any slow work.
absl::Status CheckExportRequest(const ExportRequest& request);

absl::StatusOr<std::string> Export(const TrainedSeat& seat, const ExportRequest& request);

}  // namespace quarry
