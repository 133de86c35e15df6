// Buffers with one entry for each copy of an environment.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace quarry {

// Buffers have room for a multiple of this many copies, so a kernel may read and write whole
// vectors past the last copy and needs no tail loop. They are not aligned: use LoadU and StoreU.
inline constexpr int kCopyPadding = 16;

constexpr size_t PaddedCopies(size_t copies) {
  return (copies + kCopyPadding - 1) / kCopyPadding * kCopyPadding;
}

// `begin` is a multiple of kCopyPadding; so is `end`, unless it is the number of copies.
struct CopyRange {
  int begin;
  int end;
};

// One row of `width` values for each copy, row after row. Starts as zeros.
template <typename T>
class Table {
 public:
  Table() = default;
  Table(int copies, int width)
      : copies_(copies), width_(width), values_(PaddedCopies(copies) * width) {}

  int copies() const { return static_cast<int>(copies_); }
  int width() const { return static_cast<int>(width_); }
  T* data() { return values_.data(); }
  const T* data() const { return values_.data(); }
  std::span<T> operator[](int copy) { return {data() + copy * width_, width_}; }
  std::span<const T> operator[](int copy) const { return {data() + copy * width_, width_}; }
  // Every copy's row, without the padding.
  std::span<T> all() { return {data(), copies_ * width_}; }
  std::span<const T> all() const { return {data(), copies_ * width_}; }

 private:
  size_t copies_ = 0;
  size_t width_ = 0;
  std::vector<T> values_;
};

// One value for each copy.
template <typename T>
class Column : public Table<T> {
 public:
  Column() = default;
  explicit Column(int copies) : Table<T>(copies, 1) {}

  T& operator[](int copy) { return this->data()[copy]; }
  const T& operator[](int copy) const { return this->data()[copy]; }
  void Fill(T value) { std::ranges::fill(this->all(), value); }
};

}  // namespace quarry
