#pragma once

#include "core/policy.h"
#include "quarry/v1/play.pb.h"

namespace quarry {

// The greedy action for each row of the request. The same request always gets the same answer.
absl::StatusOr<v1::PredictResponse> Predict(const Policy& policy, const SeatSpec& seat,
                                            const v1::PredictRequest& request);

}  // namespace quarry
