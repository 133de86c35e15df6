#include "session/prediction.h"

#include "session/blueprint.h"
#include "session/packed.h"

namespace quarry {
namespace {

constexpr int64_t kMaxValues = 1 << 23;

}  // namespace

absl::StatusOr<v1::PredictResponse> Predict(const Policy& policy, const SeatSpec& seat,
                                            const v1::PredictRequest& request) {
  const std::string& observations = request.view().observations();
  const size_t row_bytes = seat.observation.size() * sizeof(float);
  const size_t rows = observations.size() / row_bytes;
  if (rows < 1 || rows > kMaxCopies || observations.size() % row_bytes != 0) {
    return InvalidArgument("observations has ", observations.size(), " bytes; give 1 to ",
                           kMaxCopies, " rows of ", seat.observation.size(), " float32 values");
  }
  SeatFrame seen{Table<float>(rows, seat.observation.size()),
                 Table<uint8_t>(rows, seat.mask_width())};
  QUARRY_RETURN_IF_ERROR(
      UnpackNumbers("observation", seat.observation, observations, seen.observation));
  QUARRY_RETURN_IF_ERROR(UnpackMasks(request.view().masks(), seen.mask));

  v1::PredictResponse response;
  Table<float> actions(rows, seat.action.size());
  // A fresh stream for each row, so that ties fall the same way whatever else is asked.
  static const Random kTieBreaker;
  for (int row = 0; row < actions.copies(); ++row) {
    QUARRY_RETURN_IF_ERROR(CheckMaskAllowsSomething(seen.mask, row));
    Random random = kTieBreaker;
    policy.Act(seen[row], random, actions[row]);
  }
  AppendBytes(actions.all(), *response.mutable_actions());
  if (!request.values()) return response;

  const ActionMenu* menu = policy.menu();
  if (menu == nullptr) return FailedPrecondition("this player has no action values");
  if (rows * menu->size() > kMaxValues) {
    return InvalidArgument("that is more than ", kMaxValues,
                           " values; ask for fewer rows at a time");
  }
  Table<float> values(rows, menu->size());
  for (int row = 0; row < values.copies(); ++row) policy.Values(seen.observation[row], values[row]);
  AppendBytes(values.all(), *response.mutable_values());
  for (int entry = 0; entry < menu->size(); ++entry)
    AppendBytes((*menu)[entry], *response.mutable_menu());
  return response;
}

}  // namespace quarry
