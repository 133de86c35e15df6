// Shapes and colours for environments' scenes.
#pragma once

#include <string>
#include <vector>

#include "core/scene.h"

namespace quarry::drawing {

// Okabe and Ito's palette, which colour-blind people can tell apart, and two greys.
inline constexpr uint32_t kBlue = 0x0072B2, kSky = 0x56B4E9, kGreen = 0x009E73, kOrange = 0xE69F00,
                          kRed = 0xD55E00, kDark = 0x444444, kPale = 0xE4E4E4;

struct Look {
  std::string label;
  uint32_t colour;
  char glyph;
};

inline Point At(double x, double y) { return {static_cast<float>(x), static_cast<float>(y)}; }

inline Shape Line(std::vector<Point> points, float thickness, const Look& look) {
  return {Shape::Kind::kLine, std::move(points), thickness, look.colour, look.label, look.glyph};
}

inline Shape Polygon(std::vector<Point> corners, const Look& look) {
  return {Shape::Kind::kPolygon, std::move(corners), 0, look.colour, look.label, look.glyph};
}

inline Shape Box(Point low, Point high, const Look& look) {
  return Polygon({low, {high.x, low.y}, high, {low.x, high.y}}, look);
}

inline Shape Disc(Point centre, float radius, const Look& look) {
  return {Shape::Kind::kDisc, {centre}, radius, look.colour, look.label, look.glyph};
}

}  // namespace quarry::drawing
