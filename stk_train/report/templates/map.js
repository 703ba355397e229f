// The map. Plotly draws the dots and gets numbers only, because it reads any text as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const colourOf = (cluster) => data.colours[cluster % data.colours.length];
const plot = byId("map");
const hasWebGL = Boolean(document.createElement("canvas").getContext("webgl"));
const MAX_SVG_DOTS = 5000;
const MAX_LABELS = 200;
let labels = [];
let home;
let ringed = [];

function make(tag, text, cluster) {
  const element = document.createElement(tag);
  element.textContent = text;
  if (cluster !== undefined) element.style.setProperty("--colour", colourOf(cluster));
  return element;
}

// `matches` marks the documents in colour, and `picked` is the one with a ring.
async function drawMap(view, matches, picked) {
  const size = Math.min(9, Math.max(2.5, 330 / Math.sqrt(view.x.length)));
  const type = hasWebGL ? "scattergl" : "scatter";
  const trace = (marker, hoverinfo = "none") => ({ type, mode: "markers", x: [], y: [], customdata: [], marker, hoverinfo });
  const found = matches.reduce((sum, one) => sum + one, 0);
  const dimmed = trace({ color: "#dde2e8", size }, "skip");
  // A trace for each colour draws far faster than a colour for each dot.
  const coloured = data.colours.map((color) => trace({ color, size: found < 300 ? 9 : size, opacity: 0.8 }));
  const ring = trace({ color: "#0000", size: 18, line: { color: "#1d2430", width: 2.5 } }, "skip");
  const every = (count) => (hasWebGL ? 1 : Math.ceil(Math.min(count, view.x.length) / MAX_SVG_DOTS));
  const shown = new Set();
  const add = (target, dot, index) => {
    target.x.push(view.x[dot]);
    target.y.push(view.y[dot]);
    target.customdata.push(index);
  };
  view.x.forEach((_, dot) => {
    const index = view.documents ? view.documents[dot] : dot;
    const cluster = data.clusters[index];
    if (matches[index]) shown.add(cluster);
    if (index === picked) add(ring, dot, index);
    if (dot % every(matches[index] ? found : Infinity)) return;
    add(matches[index] ? coloured[cluster % coloured.length] : dimmed, dot, index);
  });
  byId("thinned-note").hidden = every(Infinity) === 1;
  labels = view.labels.filter(([cluster]) => shown.has(cluster)).slice(0, MAX_LABELS);
  ringed = ring.x.map((x, at) => [x, ring.y[at]]);

  const isNewView = plot.layout?.uirevision !== view.title;
  home = [view.x, view.y].map((values) => values.reduce((most, one) => Math.max(most, one), 1));
  const [xRange, yRange] = isNewView ? frameAll() : [plot.layout.xaxis.range, plot.layout.yaxis.range];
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
  await Plotly.react(plot, [dimmed, ...coloured, ring].filter((one) => one.x.length), layout, config);
  placeLabels();
}

function frameAll() {
  return home.map((most) => [-0.04 * most, 1.04 * most]);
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

// Larger clusters come first. Each gets its first keyword, or else its number, if that covers no other label and no ring.
function placeLabels() {
  const layer = byId("labels");
  const boxes = ringed.map((dot) => toPixels(...dot)).map(([x, y]) => ({ x: x - 10, y: y - 10, width: 20 }));
  layer.replaceChildren();
  layer.hidden = false;
  for (const [cluster, x, y] of labels) {
    const [left, top] = toPixels(x, y);
    if (left < 0 || top < 0 || left > plot.clientWidth || top > plot.clientHeight) continue;
    const name = data.names[cluster].replace(/^Cluster \d+$/, "").split(/、|, /)[0];
    for (const text of [`${cluster} ${name}`, cluster]) {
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
  plot.on("plotly_relayout", placeLabels);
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
