// Things to choose among, each a row of numbers.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/space.h"

namespace quarry::catalog {

struct Catalog {
  static constexpr int kMaxColumns = 64;
  static constexpr int kMaxRows = 1'000'000;

  // Used cars: price, mileage, power and age.
  static Catalog Generate(int rows, uint64_t seed);

  // Takes the columns named in `wanted`, with commas between them, or else every column of numbers.
  // Drops the rows that lack a value in one of those.
  static absl::StatusOr<Catalog> FromCsv(absl::string_view bytes, absl::string_view wanted);
  // The same, but a file that is in use is not read again, as it would be for each evaluation.
  static absl::StatusOr<std::shared_ptr<const Catalog>> Shared(const std::string& bytes,
                                                               const std::string& wanted);

  int rows() const { return static_cast<int>(row_numbers.size()); }

  // The terms low, medium and high of each column, set by its percentiles, in the goal language.
  std::string declarations;
  // Bounded by the least and greatest values.
  Space columns;
  // [column][row]
  std::vector<std::vector<float>> values;
  // Each row's place among the file's rows, from 1.
  std::vector<int> row_numbers;
  int dropped_rows = 0;
};

}  // namespace quarry::catalog
