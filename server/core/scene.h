// A picture of one copy as a few shapes, which each kind of output paints in its own way.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace quarry {

struct Point {
  float x = 0;
  float y = 0;
};

struct Shape {
  enum class Kind : uint8_t {
    kLine,     // Through `points`, `size` thick.
    kPolygon,  // Filled, with `points` as its corners.
    kDisc,     // Centred on its one point, with radius `size`.
  };

  Kind kind = Kind::kDisc;
  std::vector<Point> points;
  float size = 0;
  // 0xRRGGBB, to be seen on white.
  uint32_t colour = 0;
  // What the shape is, such as "hunter_2".
  std::string label;
  // The character that stands for it in a terminal.
  char glyph = '#';
};

// y points up. Later shapes cover earlier ones.
struct Scene {
  Point low;
  Point high;
  // Whether the scene is a board of unit cells, which a terminal shows one character each.
  bool cells = false;
  std::vector<Shape> shapes;
};

}  // namespace quarry
