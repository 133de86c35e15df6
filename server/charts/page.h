// Plots as Vega specifications, and as a page that needs no network.
#pragma once

#include <string>
#include <vector>

#include "quarry/v1/plot.pb.h"

namespace quarry {

// The plot's chart with its blanks filled and its data inside, as JSON that is safe in a <script>.
std::string VegaSpec(const v1::Plot& plot);

// Vega, and drawPlot(figure, spec).
std::string PlotScript();

// All of its parts are optional, and are shown in this order.
struct PageSection {
  std::string heading;
  std::string text;
  // The first row holds the headings.
  std::vector<std::vector<std::string>> table;
  std::vector<v1::Plot> plots;
};

// Every string is shown as text, whatever it holds.
std::string HtmlPage(const std::string& title, const std::vector<PageSection>& sections);

}  // namespace quarry
