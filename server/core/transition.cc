#include "core/transition.h"

namespace quarry {

Frame::Frame(const EnvironmentSpec& spec, int copies) : info(copies, spec.info.size()) {
  for (const SeatSpec& seat : spec.seats) {
    seats.push_back(
        {Table<float>(copies, seat.observation.size()), Table<uint8_t>(copies, seat.mask_width())});
  }
}

void Frame::CopyRows(const Frame& source, int from, int to, int count) {
  const auto copy = [=](const auto& rows, auto& into) {
    if (rows.width() > 0)
      std::copy_n(rows[from].data(), rows[from].size() * count, into[to].data());
  };
  for (size_t seat = 0; seat < seats.size(); ++seat) {
    copy(source.seats[seat].observation, seats[seat].observation);
    copy(source.seats[seat].mask, seats[seat].mask);
  }
  copy(source.info, info);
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
