// Paints any environment's scene in an <svg>.

function element(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

function paintShape({ kind, points, size, colour, label, glyph }, onBoard) {
  const group = element("g", { "data-label": label });
  group.append(element("title", {}, label));
  if (kind === "polygon") {
    group.append(element("polygon", { points, fill: colour }));
  } else if (kind === "line") {
    const stroke = { stroke: colour, "stroke-width": size, "stroke-linejoin": "round" };
    group.append(element("polyline", { points, fill: "none", ...stroke }));
  } else {
    const [cx, cy] = points.split(",").map(Number);
    group.append(element("circle", { cx, cy, r: size, fill: colour }));
    // Browsers draw tiny fonts badly, so the letter is drawn large and scaled down.
    const transform = `translate(${cx} ${cy}) scale(${size / 12} ${-size / 12})`;
    if (onBoard) group.append(element("text", { transform, "font-size": 15 }, glyph));
  }
  return group;
}

function paintGrid(left, bottom, right, top) {
  let d = "";
  for (let x = left; x <= right; ++x) d += `M${x} ${bottom}V${top}`;
  for (let y = bottom; y <= top; ++y) d += `M${left} ${y}H${right}`;
  return element("path", { d, stroke: "#d8d8d8", "vector-effect": "non-scaling-stroke" });
}

export function paintScene(svg, { box, cells, shapes }) {
  const [left, bottom, right, top] = box;
  const upright = element("g", { transform: "scale(1 -1)" });
  if (cells) upright.append(paintGrid(...box));
  upright.append(...shapes.map((shape) => paintShape(shape, cells)));
  svg.setAttribute("viewBox", `${left} ${-top} ${right - left} ${top - bottom}`);
  svg.replaceChildren(upright);
}

// The server sends null for a shape that is as it was in the frame before.
export function fillFilm(frames) {
  frames.forEach((frame, index) => {
    frame.shapes = frame.shapes.map((shape, place) => shape ?? frames[index - 1].shapes[place]);
  });
  return frames;
}
