#include "cli/frame/scene_text.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace quarry::cli {
namespace {

struct Spot {
  double x, y;
};

double DistanceToSegment(Spot spot, Spot from, Spot to) {
  const double dx = to.x - from.x;
  const double dy = to.y - from.y;
  const double reach = (spot.x - from.x) * dx + (spot.y - from.y) * dy;
  const double along = std::clamp(reach / std::max(dx * dx + dy * dy, 1e-30), 0.0, 1.0);
  return std::hypot(spot.x - from.x - along * dx, spot.y - from.y - along * dy);
}

// By counting the edges that a ray to the left crosses.
bool InPolygon(Spot spot, const std::vector<Spot>& corners) {
  bool inside = false;
  Spot a = corners.back();
  for (const Spot b : corners) {
    inside ^= (a.y > spot.y) != (b.y > spot.y) &&
              a.x + (spot.y - a.y) / (b.y - a.y) * (b.x - a.x) < spot.x;
    a = b;
  }
  return inside;
}

// Characters are about twice as tall as they are wide, so a square tile is two of them.
class Tiles {
 public:
  Tiles(const v1::Scene& scene, const Screen& screen) : scene_(scene) {
    const double width = std::max(1e-9F, scene.right() - scene.left());
    const double height = std::max(1e-9F, scene.top() - scene.bottom());
    scale_ = std::min(std::max(1, screen.columns / 2) / width, std::max(1, screen.rows) / height);
    if (scene.cells()) scale_ = std::min(scale_, 1.0);
    across_ = std::max(1, static_cast<int>(std::lround(width * scale_)));
    down_ = std::max(1, static_cast<int>(std::lround(height * scale_)));
    covers_.resize(static_cast<size_t>(across_) * down_);
  }

  void Paint(const v1::Shape& shape) {
    std::vector<Spot> spots;
    for (int i = 0; i + 1 < shape.points_size(); i += 2) {
      spots.push_back({(shape.points(i) - scene_.left()) * scale_,
                       (scene_.top() - shape.points(i + 1)) * scale_});
    }
    if (spots.empty()) return;
    const double size = shape.size() * scale_;
    const auto covers = [&](Spot spot) {
      if (shape.kind() == v1::Shape::KIND_POLYGON) return InPolygon(spot, spots);
      if (shape.kind() == v1::Shape::KIND_DISC) {
        return DistanceToSegment(spot, spots[0], spots[0]) <= size;
      }
      for (size_t i = 1; i < spots.size(); ++i) {
        if (DistanceToSegment(spot, spots[i - 1], spots[i]) <= std::max(0.5, size / 2)) return true;
      }
      return false;
    };
    const auto [left, right] = std::ranges::minmax(spots, {}, &Spot::x);
    const auto [top, bottom] = std::ranges::minmax(spots, {}, &Spot::y);
    bool seen = false;
    for (int row = Row(top.y - size - 1); row <= Row(bottom.y + size + 1); ++row) {
      for (int column = Column(left.x - size - 1); column <= Column(right.x + size + 1); ++column) {
        if (!covers({column + 0.5, row + 0.5})) continue;
        covers_[row * across_ + column] = &shape;
        seen = true;
      }
    }
    // A shape that is smaller than a tile still gets one.
    const Spot middle = {(left.x + right.x) / 2, (top.y + bottom.y) / 2};
    if (!seen) covers_[Row(middle.y) * across_ + Column(middle.x)] = &shape;
  }

  std::string Text(bool colour) const {
    std::string text;
    for (int tile = 0; tile < std::ssize(covers_); ++tile) {
      text += covers_[tile] != nullptr ? TileText(*covers_[tile], colour)
              : scene_.cells()         ? ". "
                                       : "  ";
      if ((tile + 1) % across_ != 0) continue;
      text.erase(text.find_last_not_of(' ') + 1);
      text += '\n';
    }
    return text;
  }

 private:
  // Written so that a NaN gives 0.
  static int Within(double place, int count) {
    return place > 0 ? static_cast<int>(std::min<double>(place, count - 1)) : 0;
  }
  int Column(double x) const { return Within(x, across_); }
  int Row(double y) const { return Within(y, down_); }

  std::string TileText(const v1::Shape& shape, bool colour) const {
    const char glyph = absl::ascii_isprint(shape.glyph()[0]) ? shape.glyph()[0] : '#';
    std::string text = {glyph, scene_.cells() ? ' ' : glyph};
    const uint32_t red = shape.colour() >> 16 & 255;
    const uint32_t green = shape.colour() >> 8 & 255;
    const uint32_t blue = shape.colour() & 255;
    // A grey was chosen to be seen on white, which the terminal may not be.
    if (!colour || (red == green && green == blue)) return text;
    return absl::StrFormat("\x1b[1;38;2;%d;%d;%dm%s\x1b[0m", red, green, blue, text);
  }

  const v1::Scene& scene_;
  // Tiles for each unit of the scene.
  double scale_;
  int across_, down_;
  std::vector<const v1::Shape*> covers_;
};

}  // namespace

std::string PaintScene(const v1::Scene& scene, const Screen& screen) {
  Tiles tiles(scene, screen);
  for (const v1::Shape& shape : scene.shapes()) tiles.Paint(shape);
  return tiles.Text(screen.colour);
}

}  // namespace quarry::cli
