// What is drawn on the photograph, and which segments a point means.
const AIM = 10; // pixels of the screen by which a click may miss a vessel's edge
// In the shape that makes the field round, which has `factors` pixels to one of the file's.
const restoredDistance = ([x, y], [u, v], [across, down]) => Math.hypot((x - u) * across, (y - v) * down);
const polyline = (points) => `M${points.join(" ")}`;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS(byId("drawing").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function landmarksOf(cells) {
  const [x, y, diameter, ...fovea] = ["disc_x", "disc_y", "disc_diameter", "fovea_x", "fovea_y"].map((name) => parseFloat(cells[`${name}_px`]));
  return { disc: diameter ? { x, y, diameter } : null, fovea: Number.isNaN(fovea[0]) ? null : { x: fovea[0], y: fovea[1] } };
}

function drawMasks(drawing) {
  for (const path of document.querySelectorAll("#masks path, #disc")) {
    const outline = drawing?.paths[path.id] ?? "";
    if (path.getAttribute("d") !== outline) path.setAttribute("d", outline);
  }
}

// While the disc is dragged, `outlined` is where its outline was drawn.
function drawLandmarks({ disc, fovea }, factors, outlined = disc) {
  const handles = { disc, size: disc && { x: disc.x + disc.diameter / 2 / factors[0], y: disc.y }, fovea };
  for (const [name, at] of Object.entries(handles)) {
    Object.assign(byId(`${name}-handle`).style, { display: at ? "" : "none", transform: at ? `translate(${at.x}px, ${at.y}px)` : "" });
  }
  const moved = disc && `translate(${disc.x} ${disc.y}) scale(${disc.diameter / outlined.diameter}) translate(${-outlined.x} ${-outlined.y})`;
  byId("disc-shape").setAttribute("transform", moved ?? "");
}

// The zones' circles are B's inner edge, B's outer edge and C's outer edge.
function drawTracing({ segments, zones } = { segments: [], zones: [] }, factors = [1, 1]) {
  const circles = zones.map(([cx, cy, r]) => shape("ellipse", { cx, cy, rx: r / factors[0], ry: r / factors[1] }));
  const names = zones.slice(1).map(([x, y, r], place) => shape("text", { x, y: y - (r + zones[place][2]) / 2 / factors[1] }, "BC"[place]));
  const fromDisc = (point) => restoredDistance(point, zones[0], factors);
  const isInB = (point) => fromDisc(point) >= zones[0][2] && fromDisc(point) < zones[1][2];
  const stretches = segments.filter((one) => one.entered).map((one) => one.points.filter(isInB));
  byId("zones").replaceChildren(...circles, ...names);
  byId("entered").replaceChildren(...stretches.filter((points) => points.length).map((points) => shape("path", { d: polyline(points) })));
}

function drawPointed(segments, scale) {
  byId("pointed").replaceChildren(...segments.map((one) => shape("path", { d: polyline(one.points), "stroke-width": one.width + 4 / scale })));
}

function distanceFromLine([x, y], points) {
  return Math.min(...points.slice(1).map(([u, v], place) => {
    const [dx, dy] = [points[place][0] - u, points[place][1] - v];
    const along = Math.min(Math.max(((x - u) * dx + (y - v) * dy) / (dx * dx + dy * dy || 1), 0), 1);
    return Math.hypot(u + along * dx - x, v + along * dy - y);
  }));
}

// The segment nearest to a point: alone, with the rest of its vessel, or with that and all that branches off it.
function pointedAt(point, segments, reach, scale) {
  const misses = segments.map((one) => distanceFromLine(point, one.points) - one.width / 2);
  const least = Math.min(...misses);
  if (least > AIM / scale) return [];
  const nearest = segments[misses.indexOf(least)];
  if (reach === "segment") return [nearest];
  const taken = new Set();
  for (const one of segments) {
    if (one.vessel === nearest.vessel || (reach === "branches" && taken.has(one.parent))) taken.add(one.number);
  }
  return segments.filter((one) => taken.has(one.number));
}
