#include "charts/page.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "charts/charts.h"
#include "nlohmann/json.hpp"

namespace quarry {

const std::map<std::string, std::string_view>& ChartAssets();
const std::map<std::string, std::string_view>& VegaModules();

namespace {

using nlohmann::json;

std::string Asset(const std::string& name) { return std::string(ChartAssets().at(name)); }

std::string EscapeHtml(absl::string_view text) {
  return absl::StrReplaceAll(text,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

// A blank is a string that starts with "$". No chart has one where Vega would evaluate it.
void FillBlanks(const v1::Plot& plot, json& node) {
  if (node.is_structured()) {
    for (json& child : node) FillBlanks(plot, child);
  } else if (node.is_string() && absl::StartsWith(node.get_ref<std::string&>(), "$")) {
    const std::string name = node.get<std::string>().substr(1);
    node =
        plot.numbers().contains(name) ? json(plot.numbers().at(name)) : json(plot.words().at(name));
  }
}

// Vega cannot lay out an empty legend, so one that may be names the column of texts that it
// "needs".
json LegendsInUse(const v1::Plot& plot, const json& legends) {
  json used = json::array();
  for (json legend : legends) {
    if (legend.contains("needs")) {
      const auto& texts = ColumnOf(plot, legend["needs"][0], legend["needs"][1]).texts();
      if (std::ranges::all_of(texts, &std::string::empty)) continue;
      legend.erase("needs");
    }
    used.push_back(std::move(legend));
  }
  return used;
}

json TableRows(const v1::PlotTable& table) {
  json rows = json::array();
  for (const v1::PlotColumn& column : table.columns()) {
    for (int i = 0; i < column.numbers_size(); ++i) rows[i][column.name()] = column.numbers(i);
    for (int i = 0; i < column.texts_size(); ++i) rows[i][column.name()] = column.texts(i);
  }
  return rows;
}

void AppendTable(const std::vector<std::vector<std::string>>& rows, std::string& html) {
  html += "<div class=\"table\"><table>\n";
  for (const std::vector<std::string>& row : rows) {
    const char* tag = &row == &rows.front() ? "th" : "td";
    html += "<tr>";
    for (const std::string& cell : row)
      absl::StrAppend(&html, "<", tag, ">", EscapeHtml(cell), "</", tag, ">");
    html += "</tr>\n";
  }
  html += "</table></div>\n";
}

}  // namespace

std::string VegaSpec(const v1::Plot& plot) {
  json spec = json::parse(Asset(plot.chart() + ".vg.json"));
  FillBlanks(plot, spec);
  spec["legends"] = LegendsInUse(plot, spec["legends"]);
  spec["config"] = json::parse(Asset("style.json"));
  spec["title"] = {{"text", plot.title()}};
  spec["description"] = plot.caption();
  for (json& data : spec["data"]) {
    for (const v1::PlotTable& table : plot.tables()) {
      if (data["name"] == table.name()) data["values"] = TableRows(table);
    }
  }
  return absl::StrReplaceAll(spec.dump(-1, ' ', false, json::error_handler_t::replace),
                             {{"<", "\\u003c"}});
}

std::string PlotScript() {
  std::string script = "// Vega and D3 are under BSD and ISC licences.\nconst vegaModules = {\n";
  for (const auto& [file, source] : VegaModules()) {
    absl::StrAppend(&script, "\"", file.substr(0, file.find('.')),
                    "\": function (exports, module, require) {\n",
                    std::string(source.substr(0, source.rfind("//# sourceMappingURL"))), "\n},\n");
  }
  return absl::StrCat(script, "};\n", Asset("page.js"));
}

std::string HtmlPage(const std::string& title, const std::vector<PageSection>& sections) {
  std::string html = absl::StrCat(
      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n<title>",
      EscapeHtml(title), "</title>\n<style>\n", Asset("page.css"), "</style>\n<h1>",
      EscapeHtml(title), "</h1>\n");
  for (const PageSection& section : sections) {
    if (!section.heading.empty())
      absl::StrAppend(&html, "<h2>", EscapeHtml(section.heading), "</h2>\n");
    if (!section.text.empty()) absl::StrAppend(&html, "<p>", EscapeHtml(section.text), "</p>\n");
    if (!section.table.empty()) AppendTable(section.table, html);
    for (const v1::Plot& plot : section.plots) {
      absl::StrAppend(&html, "<figure><div class=\"chart\"></div><figcaption>",
                      EscapeHtml(plot.caption()), " <a download=\"", EscapeHtml(plot.name()),
                      ".svg\">Download SVG</a></figcaption>\n",
                      "<script type=\"application/json\">", VegaSpec(plot), "</script></figure>\n");
    }
  }
  return absl::StrCat(html, "<script>\n", PlotScript(), "</script>\n</html>\n");
}

}  // namespace quarry
