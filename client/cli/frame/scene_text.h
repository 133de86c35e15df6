// The one painter of scenes in a terminal.
#pragma once

#include <string>

#include "quarry/v1/environment.pb.h"

namespace quarry::cli {

struct Screen {
  int columns = 80;
  int rows = 40;
  bool colour = false;
};

// Lines of text that fit the screen. A board has two columns for each cell, if there is room.
std::string PaintScene(const v1::Scene& scene, const Screen& screen);

}  // namespace quarry::cli
