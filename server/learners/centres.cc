#include "learners/centres.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learners/centres.cc"
#include <hwy/foreach_target.h>

#include <algorithm>

#include "learners/centres-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quarry::HWY_NAMESPACE {
namespace {

// Calls visit(first unit, squared distances) for each vector of units.
template <typename Visit>
HWY_INLINE void VisitDistances(const Centres& centres, const float* point, const Visit& visit) {
  const ptrdiff_t dimensions = centres.width();
  const float* block = centres.data();
  for (int first = 0, size = centres.size(); first < size;
       first += kBlock, block += dimensions * kBlock) {
    for (int lane = 0; lane < kBlock; lane += kUnitLanes) {
      visit(first + lane, SquaredDistance(block + lane, point, dimensions));
    }
  }
}

Neighbour FindNearest(const Centres& centres, const float* point) {
  NearestSoFar nearest;
  VisitDistances(centres, point, [&](int, UnitVector squares) HWY_ATTR { nearest.Show(squares); });
  return nearest.Result();
}

void WriteDistances(const Centres& centres, const float* point, float* distances) {
  VisitDistances(centres, point, [&](int first, UnitVector squares) HWY_ATTR {
    hn::StoreU(squares, UnitLanes(), distances + first);
  });
}

void FindWithin(const Centres& centres, const float* point, float squared_radius,
                std::vector<Neighbour>& found) {
  const UnitLanes d;
  VisitDistances(centres, point, [&](int first, UnitVector squares) HWY_ATTR {
    if (hn::AllFalse(d, squares < hn::Set(d, squared_radius))) return;
    float lanes[kUnitLanes];
    hn::StoreU(squares, d, lanes);
    for (int lane = 0; lane < kUnitLanes; ++lane) {
      if (lanes[lane] < squared_radius) found.push_back({first + lane, lanes[lane]});
    }
  });
}

}  // namespace
}  // namespace quarry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quarry {

HWY_EXPORT(FindNearest);
HWY_EXPORT(WriteDistances);
HWY_EXPORT(FindWithin);

void UnitTable::Grow(int size) {
  size_ = size;
  BlockColumn unused;
  std::ranges::fill(unused.lanes, filler_);
  columns_.resize(static_cast<size_t>(blocks()) * width_, unused);
}

void UnitTable::Add(std::span<const float> row) {
  Grow(size_ + 1);
  Set(size_ - 1, row);
}

std::vector<float> UnitTable::Rows() const {
  const size_t width = width_;
  std::vector<float> rows(size_ * width);
  for (int unit = 0; unit < size_; ++unit) Get(unit, std::span(rows).subspan(unit * width));
  return rows;
}

void UnitTable::Archive(StateArchive archive, absl::string_view name, int min_size, int max_size) {
  const size_t width = width_;
  std::vector<float> rows = Rows();
  archive.Growing(name, rows, max_size * width);
  if (!archive.loading()) return;
  if (!archive.Require(rows.size() % width == 0 && rows.size() >= min_size * width, name)) return;
  *this = UnitTable(width_, filler_);
  for (size_t at = 0; at < rows.size(); at += width) Add(std::span(rows).subspan(at));
}

Neighbour Centres::Nearest(std::span<const float> point) const {
  Neighbour nearest = HWY_DYNAMIC_DISPATCH(FindNearest)(*this, point.data());
  // An unused place can win only against centres that were loaded from a damaged state.
  nearest.unit = std::min(nearest.unit, size() - 1);
  return nearest;
}

void Centres::SquaredDistances(std::span<const float> point, std::span<float> distances) const {
  HWY_DYNAMIC_DISPATCH(WriteDistances)(*this, point.data(), distances.data());
}

void Centres::Within(std::span<const float> point, float squared_radius,
                     std::vector<Neighbour>& found) const {
  found.clear();
  HWY_DYNAMIC_DISPATCH(FindWithin)(*this, point.data(), squared_radius, found);
}

}  // namespace quarry
#endif
