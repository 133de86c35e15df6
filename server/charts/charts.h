// The four kinds of chart. Each function starts a plot with the blanks and the tables that its
// specification, NAME.vg.json, needs; the caller then adds the rows.
#pragma once

#include <initializer_list>
#include <limits>
#include <string>
#include <variant>

#include "quarry/v1/plot.pb.h"

namespace quarry {

inline constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

struct PlotWords {
  std::string name;
  std::string title;
  std::string caption;
  std::string legend;
};

struct PlotAxis {
  std::string title;
  // For a field or trails.
  double low = 0;
  double high = 1;
  // For a field: how many cells it is cut into.
  int cells = 1;
  // For the x axis of lines or intervals.
  bool logarithmic = false;

  double cell_size() const { return (high - low) / cells; }
  double CellCentre(int cell) const { return low + (cell + 0.5) * cell_size(); }
};

// lines: series, x, y, low, high.  levels: y, label.
v1::Plot LinesChart(const PlotWords& words, const PlotAxis& x, const PlotAxis& y);

enum class Colouring : uint8_t { kByValue, kByLabel, kByOrderedLabel };

// cells: panel, x, y, value, label.  points: x, y.  keys: label, shape, fill.
v1::Plot FieldChart(const PlotWords& words, const PlotAxis& x, const PlotAxis& y,
                    Colouring colouring, bool in_panels = false);

// trails: trail, series, x, y.  points: series, moment, x, y.
v1::Plot TrailsChart(const PlotWords& words, const PlotAxis& x, const PlotAxis& y, bool crowded);

// estimates: series, iqm, low, high.  runs: series, run, value, kind.
v1::Plot IntervalsChart(const PlotWords& words, const PlotAxis& x);

using PlotCell = std::variant<double, std::string>;
void AddRow(v1::Plot& plot, const std::string& table, std::initializer_list<PlotCell> cells);

// The table and the column must be there.
const v1::PlotColumn& ColumnOf(const v1::Plot& plot, const std::string& table,
                               const std::string& column);

}  // namespace quarry
