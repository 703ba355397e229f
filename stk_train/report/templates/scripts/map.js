// The map: a dot for each document on a canvas, which d3 pans and zooms.

import { byId, data, make, titleOf } from "#page";
import { changeView } from "#address";
import { paintRound, paintSquare } from "#dots";
import { placeLabels } from "#labels";
import { isKept, tree } from "#tree";

const MARGIN = 0.9, REACH = 7, MOST_ROUND_DOTS = 20_000, MOST_STACKED = 50;
const canvas = byId("map");
const surface = d3.select(canvas);
const zoom = d3.zoom().scaleExtent([0.5, 500]);
let map, matches, reading, drawing;
// The dots that are in colour and in the frame. Only those answer to the pointer.
export let shown = [];

const documentAt = (dot) => map.documents?.[dot] ?? dot;

// From the map's own units to pixels, before any zoom.
function fit() {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  // Buttons lie along the top and the bottom, and must cover no dot.
  const clear = height - 2 * byId("zoom").offsetHeight;
  const scale = MARGIN * Math.min(width / map.width, clear / map.height);
  return { width, height, scale, left: (width - scale * map.width) / 2, bottom: (height + scale * map.height) / 2 };
}

function draw() {
  const [{ width, height, scale, left, bottom }, view] = [fit(), d3.zoomTransform(canvas)];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const [context, grey] = [canvas.getContext("2d"), []];
  context.scale(devicePixelRatio, devicePixelRatio);
  shown = [];
  map.x.forEach((across, at) => {
    const dot = { index: documentAt(at), x: view.applyX(left + scale * across), y: view.applyY(bottom - scale * map.y[at]) };
    if (dot.x >= 0 && dot.x <= width && dot.y >= 0 && dot.y <= height && isKept(dot.index)) (matches[dot.index] ? shown : grey).push(dot);
  });
  const radius = Math.min(4.5, Math.max(0.9, Math.sqrt(width * height / (shown.length + grey.length + 1)) / 5));
  const groups = Map.groupBy(shown, ({ index }) => tree.labels[data.main][index]);
  const layers = [
    { dots: grey, colour: "#dde2e8", opacity: 1, radius },
    ...[...groups].map(([cluster, dots]) => ({ dots, colour: data.colours[cluster], opacity: 0.8, radius: shown.length < 300 ? 4 : radius })),
  ];
  const isDense = (layer) => map.x.length > MOST_ROUND_DOTS && layer.radius < 2.5;
  paintSquare(context, layers.filter(isDense));
  paintRound(context, layers.filter((layer) => !isDense(layer)));
  const ringed = reading.length ? [...shown, ...grey].filter(({ index }) => index === reading[0]) : [];
  Object.assign(context, { globalAlpha: 1, lineWidth: 2.5, strokeStyle: "#1d2430" });
  for (const { x, y } of ringed) context.stroke(new Path2D(`M${x + 9} ${y}a9 9 0 1 0 0 0.01`));
  placeLabels(shown, width, height, ringed);
  canvas.dataset.drawn = shown.length;
}

function drawSoon() {
  cancelAnimationFrame(drawing);
  drawing = requestAnimationFrame(draw);
}

// Brings the selection into the frame, and closer if it is small.
function follow() {
  const dots = [...map.x.keys()].filter((dot) => matches[documentAt(dot)]);
  const { width, height, scale, left, bottom } = fit();
  const [[x0, x1], [y0, y1]] = [map.x, map.y].map((axis) => d3.extent(dots, (dot) => axis[dot]));
  const factor = Math.min(6, 0.85 * width / (scale * (x1 - x0)), 0.85 * height / (scale * (y1 - y0)));
  const closer = d3.zoomIdentity.translate(width / 2, height / 2).scale(factor).translate(-left - scale * (x0 + x1) / 2, scale * (y0 + y1) / 2 - bottom);
  surface.call(zoom.transform, factor > 1.3 ? closer : d3.zoomIdentity);
}

// `framing` names all that the selection depends on. The map follows whenever it changes.
export function showMap(chosen, documents, opened, framing) {
  [map, matches, reading] = [chosen, new Uint8Array(data.rows.length), opened];
  map.width ??= d3.max(map.x) || 1;
  map.height ??= d3.max(map.y) || 1;
  for (const index of documents) matches[index] = 1;
  if (framing !== canvas.dataset.framing) follow();
  canvas.dataset.framing = framing;
  cancelAnimationFrame(drawing);
  draw();
}

function findUnder({ offsetX, offsetY }) {
  const near = shown.filter(({ x, y }) => Math.abs(x - offsetX) < REACH && Math.abs(y - offsetY) < REACH);
  const nearest = near[d3.scan(near.map(({ x, y }) => Math.hypot(x - offsetX, y - offsetY)))];
  return near.filter(({ x, y }) => Math.hypot(x - nearest.x, y - nearest.y) < 0.5);
}

canvas.onclick = (event) => {
  const rows = findUnder(event).slice(0, MOST_STACKED).map(({ index }) => data.rows[index]);
  if (rows.length) changeView({ row: rows.join(" ") });
};
canvas.onpointerleave = () => (byId("tooltip").hidden = true);
canvas.onpointermove = (event) => {
  const [tooltip, [dot]] = [byId("tooltip"), findUnder(event)];
  if ((tooltip.hidden = !dot || event.buttons > 0)) return;
  tooltip.replaceChildren(make("span", {}, titleOf(dot.index)), make("small", {}, tree.topics[data.main][tree.labels[data.main][dot.index]].name));
  tooltip.style.left = `${Math.max(0, Math.min(dot.x + 12, canvas.clientWidth - tooltip.offsetWidth - 4))}px`;
  tooltip.style.top = `${dot.y + (dot.y + tooltip.offsetHeight + 14 > canvas.clientHeight ? -tooltip.offsetHeight - 12 : 12)}px`;
};
canvas.onkeydown = (event) => {
  const step = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
  const factor = { "+": 1.6, "=": 1.6, "-": 1 / 1.6 }[event.key];
  if ((!step && !factor) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (step) surface.call(zoom.translateBy, ...step.map((sign) => sign * 60 / d3.zoomTransform(canvas).k));
  else surface.call(zoom.scaleBy, factor);
};
byId("zoom-in").onclick = () => surface.call(zoom.scaleBy, 1.6);
byId("zoom-out").onclick = () => surface.call(zoom.scaleBy, 1 / 1.6);
byId("zoom-reset").onclick = () => surface.call(zoom.transform, d3.zoomIdentity);

// One finger scrolls the page, and two move and zoom the map.
zoom.filter(() => (d3.event.touches ? d3.event.touches.length > 1 : !d3.event.button)).on("zoom", drawSoon);
surface.call(zoom).style("touch-action", "pan-y");
// d3 follows only the touches that have just begun, and would miss the first finger of a pinch.
canvas.addEventListener("touchstart", (event) => Object.defineProperty(event, "changedTouches", { value: event.touches }), true);
new ResizeObserver(drawSoon).observe(canvas);
matchMedia("print").onchange = draw;
