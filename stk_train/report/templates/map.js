// The map. Plotly draws the dots and gets numbers only, because it reads any text as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const colourOf = (cluster) => data.colours[cluster % data.colours.length];
const plot = byId("map");
const hasWebGL = Boolean(document.createElement("canvas").getContext("webgl"));
const MAX_SVG_DOTS = 5000;
const MAX_LABELS = 200;
const RING = { color: "#0000", size: 18, line: { color: "#1d2430", width: 2.5 } };
let labels = [];
let home;
let afterMoving;
let ringed = [];

function make(tag, text, cluster) {
  const element = document.createElement(tag);
  element.textContent = text;
  if (cluster !== undefined) element.style.setProperty("--colour", colourOf(cluster));
  return element;
}

// `matches` marks the documents in colour, and `picked` is the one with a ring.
async function drawMap(view, matches, picked) {
  home = [view.x, view.y].map((values) => values.reduce((most, one) => Math.max(most, one), 1));
  const isNewView = plot.layout?.uirevision !== view.title;
  const [xRange, yRange] = isNewView ? frameAll() : [plot.layout.xaxis.range, plot.layout.yaxis.range];
  const documentAt = (dot) => (view.documents ? view.documents[dot] : dot);
  const trace = (dots, marker, hoverinfo = "skip") => ({
    type: hasWebGL ? "scattergl" : "scatter",
    mode: "markers",
    x: dots.map((dot) => view.x[dot]),
    y: dots.map((dot) => view.y[dot]),
    customdata: dots.map(documentAt),
    marker,
    hoverinfo,
  });
  const isThinned = !hasWebGL && view.x.length > MAX_SVG_DOTS;
  const thin = (dots) => {
    if (!isThinned) return dots;
    const within = (value, [low, high]) => low <= value && value <= high;
    const visible = dots.filter((dot) => within(view.x[dot], xRange) && within(view.y[dot], yRange));
    return visible.filter((_, at) => at % Math.ceil(visible.length / MAX_SVG_DOTS) === 0);
  };
  afterMoving = isThinned ? () => drawMap(view, matches, picked) : placeLabels;
  byId("thinned-note").hidden = !isThinned;

  const dots = [...view.x.keys()];
  const found = dots.filter((dot) => matches[documentAt(dot)]);
  const size = Math.min(9, Math.max(2.5, 330 / Math.sqrt(dots.length)));
  // A trace for each colour draws far faster than a colour for each dot.
  const byColour = data.colours.map(() => []);
  for (const dot of thin(found)) byColour[data.clusters[documentAt(dot)] % byColour.length].push(dot);
  const ring = trace(dots.filter((dot) => documentAt(dot) === picked), RING);
  const traces = [
    trace(thin(dots.filter((dot) => !matches[documentAt(dot)])), { color: "#dde2e8", size }),
    ...data.colours.map((color, at) => trace(byColour[at], { color, size: found.length < 300 ? 9 : size, opacity: 0.8 }, "none")),
    ring,
  ];
  const shown = new Set(found.map((dot) => data.clusters[documentAt(dot)]));
  labels = view.labels.filter(([cluster]) => shown.has(cluster)).slice(0, MAX_LABELS);
  ringed = ring.x.map((x, at) => [x, ring.y[at]]);

  const layout = {
    margin: { l: 0, r: 0, t: 0, b: 0 },
    xaxis: { visible: false, range: xRange },
    yaxis: { visible: false, range: yRange, scaleanchor: "x" },
    showlegend: false,
    dragmode: "pan",
    hovermode: "closest",
    uirevision: view.title,
  };
  const config = { scrollZoom: true, displayModeBar: false, responsive: true, doubleClick: false, showTips: false };
  await Plotly.react(plot, traces.filter((one) => one.x.length), layout, config);
  placeLabels();
}

function frameAll() {
  // Given two ranges of unequal scale, Plotly would split the difference and crop the map.
  const pixels = [plot.clientWidth, plot.clientHeight];
  const halfSpan = 0.54 * Math.max(...home.map((most, axis) => most / pixels[axis]));
  return home.map((most, axis) => [-1, 1].map((side) => most / 2 + side * halfSpan * pixels[axis]));
}

function zoomMap(factor) {
  const scale = ([low, high]) => [-1, 1].map((side) => (low + high + side * factor * (high - low)) / 2);
  const [xRange, yRange] = factor ? [plot.layout.xaxis.range, plot.layout.yaxis.range].map(scale) : frameAll();
  return Plotly.relayout(plot, { "xaxis.range": xRange, "yaxis.range": yRange });
}

function toPixels(x, y) {
  const share = (value, [low, high]) => (value - low) / (high - low);
  return [share(x, plot.layout.xaxis.range) * plot.clientWidth, (1 - share(y, plot.layout.yaxis.range)) * plot.clientHeight];
}

// A cluster's first keyword that no larger cluster is labelled with.
const shortNames = data.names.reduce((taken, name) => {
  const terms = name.replace(/^Cluster \d+$/, "").split(/、|, /);
  return [...taken, terms.find((term) => !taken.includes(term)) ?? terms[0]];
}, []);

// Larger clusters come first. Each gets its short name, or else its number, if that covers no other label and no ring.
function placeLabels() {
  const layer = byId("labels");
  const boxes = ringed.map((dot) => toPixels(...dot)).map(([x, y]) => ({ x: x - 10, y: y - 10, width: 20 }));
  layer.replaceChildren();
  layer.hidden = false;
  for (const [cluster, x, y] of labels) {
    const [left, top] = toPixels(x, y);
    if (left < 0 || top < 0 || left > plot.clientWidth || top > plot.clientHeight) continue;
    for (const text of [`${cluster} ${shortNames[cluster]}`, cluster]) {
      const label = layer.appendChild(make("span", text, cluster));
      const [width, height] = [label.offsetWidth + 4, label.offsetHeight + 2];
      const box = { x: Math.max(2, Math.min(left - width / 2, plot.clientWidth - width)), y: top - height / 2, width };
      const covers = (one) => box.x < one.x + one.width && one.x < box.x + width && Math.abs(box.y - one.y) < height;
      if (!boxes.some(covers)) {
        boxes.push(box);
        Object.assign(label.style, { left: `${box.x}px`, top: `${box.y}px` });
        break;
      }
      label.remove();
    }
  }
}

function watchMap(describe, pick) {
  const tooltip = byId("tooltip");
  plot.on("plotly_relayouting", () => (byId("labels").hidden = tooltip.hidden = true));
  plot.on("plotly_relayout", () => afterMoving());
  plot.on("plotly_click", ({ points }) => pick(points[0].customdata));
  plot.on("plotly_unhover", () => (tooltip.hidden = true));
  plot.on("plotly_hover", ({ points: [point] }) => {
    tooltip.replaceChildren(...describe(point.customdata));
    tooltip.hidden = false;
    const [left, top] = toPixels(point.x, point.y);
    const above = top + tooltip.offsetHeight + 14 > plot.clientHeight;
    tooltip.style.left = `${Math.max(0, Math.min(left + 12, plot.clientWidth - tooltip.offsetWidth - 4))}px`;
    tooltip.style.top = `${above ? top - tooltip.offsetHeight - 12 : top + 12}px`;
  });
  byId("zoom-in").onclick = () => zoomMap(0.6);
  byId("zoom-out").onclick = () => zoomMap(1 / 0.6);
  byId("zoom-reset").onclick = () => zoomMap();
}
