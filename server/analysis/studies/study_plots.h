#pragma once

#include <vector>

#include "analysis/studies/study_results.h"
#include "quarry/v1/plot.pb.h"

namespace quarry {

// "curve", "sustained" and "final", as far as they apply.
std::vector<v1::Plot> PlotStudy(const StudyResults& results);

}  // namespace quarry
