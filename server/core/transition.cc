#include "core/transition.h"

namespace quarry {

Frame::Frame(const EnvironmentSpec& spec, int copies) : info(copies, spec.info.size()) {
  for (const SeatSpec& seat : spec.seats) {
    seats.push_back(
        {Table<float>(copies, seat.observation.size()), Table<uint8_t>(copies, seat.mask_width())});
  }
}

StepRecord::StepRecord(const EnvironmentSpec& spec, int copies)
    : before(spec, copies),
      after(spec, copies),
      live(copies),
      terminated(copies),
      truncated(copies) {
  for (const SeatSpec& seat : spec.seats) {
    seats.push_back({Table<float>(copies, seat.action.size()), Column<uint8_t>(copies),
                     Column<float>(copies), Column<float>(copies), Column<float>(copies),
                     Column<Verdict>(copies)});
  }
}

}  // namespace quarry
