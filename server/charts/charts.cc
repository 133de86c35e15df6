#include "charts/charts.h"

#include <algorithm>

namespace quarry {
namespace {

v1::Plot StartPlot(const char* chart, const PlotWords& words, const PlotAxis& x,
                   const PlotAxis& y) {
  v1::Plot plot;
  plot.set_chart(chart);
  plot.set_name(words.name);
  plot.set_title(words.title);
  plot.set_caption(words.caption);
  plot.mutable_words()->insert({{"legend", words.legend},
                                {"xTitle", x.title},
                                {"yTitle", y.title},
                                {"xScale", x.logarithmic ? "log" : "linear"}});
  return plot;
}

void SetPlane(v1::Plot& plot, const PlotAxis& x, const PlotAxis& y, double width, double height) {
  plot.mutable_numbers()->insert({{"left", x.low},
                                  {"right", x.high},
                                  {"bottom", y.low},
                                  {"top", y.high},
                                  {"panelWidth", width},
                                  {"panelHeight", height}});
}

void AddTable(v1::Plot& plot, const char* name, std::initializer_list<const char*> columns) {
  v1::PlotTable& table = *plot.add_tables();
  table.set_name(name);
  for (const char* column : columns) table.add_columns()->set_name(column);
}

}  // namespace

v1::Plot LinesChart(const PlotWords& words, const PlotAxis& x, const PlotAxis& y) {
  v1::Plot plot = StartPlot("lines", words, x, y);
  AddTable(plot, "lines", {"series", "x", "y", "low", "high"});
  AddTable(plot, "levels", {"y", "label"});
  return plot;
}

v1::Plot FieldChart(const PlotWords& words, const PlotAxis& x, const PlotAxis& y,
                    Colouring colouring, bool in_panels) {
  v1::Plot plot = StartPlot("field", words, x, y);
  const double side = in_panels ? 200 : 400;
  SetPlane(plot, x, y, side, y.cells == 1 ? 50 : side);
  plot.mutable_numbers()->insert({{"halfX", x.cell_size() / 2},
                                  {"halfY", y.cell_size() / 2},
                                  {"stepX", x.cell_size()},
                                  {"stepY", y.cell_size()}});
  const bool labelled = colouring != Colouring::kByValue;
  plot.mutable_words()->insert(
      {{"colourScale", labelled ? "ordinal" : "linear"},
       {"colourField", labelled ? "label" : "value"},
       {"colourRange", colouring == Colouring::kByLabel ? "category" : "ramp"}});
  AddTable(plot, "cells", {"panel", "x", "y", "value", "label"});
  AddTable(plot, "points", {"x", "y"});
  AddTable(plot, "keys", {"label", "shape", "fill"});
  return plot;
}

v1::Plot TrailsChart(const PlotWords& words, const PlotAxis& x, const PlotAxis& y, bool crowded) {
  v1::Plot plot = StartPlot("trails", words, x, y);
  SetPlane(plot, x, y, 400, 400);
  plot.mutable_numbers()->insert(
      {{"lineWidth", crowded ? 0.5 : 2.5}, {"pointSize", crowded ? 26.0 : 110.0}});
  AddTable(plot, "trails", {"trail", "series", "x", "y"});
  AddTable(plot, "points", {"series", "moment", "x", "y"});
  return plot;
}

v1::Plot IntervalsChart(const PlotWords& words, const PlotAxis& x) {
  v1::Plot plot = StartPlot("intervals", words, x, {});
  AddTable(plot, "estimates", {"series", "iqm", "low", "high"});
  AddTable(plot, "runs", {"series", "run", "value", "kind"});
  return plot;
}

void AddRow(v1::Plot& plot, const std::string& table, std::initializer_list<PlotCell> cells) {
  auto column = std::ranges::find(*plot.mutable_tables(), table, &v1::PlotTable::name)
                    ->mutable_columns()
                    ->begin();
  for (const PlotCell& cell : cells) {
    if (const double* number = std::get_if<double>(&cell)) {
      column->add_numbers(*number);
    } else {
      column->add_texts(std::get<std::string>(cell));
    }
    ++column;
  }
}

const v1::PlotColumn& ColumnOf(const v1::Plot& plot, const std::string& table,
                               const std::string& column) {
  const auto& columns = std::ranges::find(plot.tables(), table, &v1::PlotTable::name)->columns();
  return *std::ranges::find(columns, column, &v1::PlotColumn::name);
}

}  // namespace quarry
