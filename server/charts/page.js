// Follows `vegaModules`, which maps each module's name to a function that fills in its exports.
const vega = (() => {
  const loaded = {};
  const load = (name) => {
    if (!loaded[name]) {
      // Debian names one file in the singular.
      const define = vegaModules[name] ?? vegaModules[name.slice(0, -1)];
      define((loaded[name] = {}), {}, load);
    }
    return loaded[name];
  };
  const transforms = ["vega-transforms", "vega-view-transforms", "vega-encode"].map(load);
  Object.assign(load("vega-dataflow").transforms, ...transforms);
  return { parse: load("vega-parser").parse, View: load("vega-view").View };
})();

// Draws a specification in a figure that has a ".chart" and a download link.
async function drawPlot(figure, spec) {
  const container = figure.querySelector(".chart");
  const view = new vega.View(vega.parse(spec), { renderer: "svg", container });
  await view.runAsync();
  const svg = new Blob([await view.toSVG()], { type: "image/svg+xml" });
  figure.querySelector("a[download]").href = URL.createObjectURL(svg);
  return view;
}

for (const spec of document.querySelectorAll("figure > script")) {
  drawPlot(spec.parentElement, JSON.parse(spec.textContent));
}
