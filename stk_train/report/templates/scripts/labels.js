// The topics' names on the map. The closer the zoom, the finer the level that is named.

import { byId, data, make } from "#page";
import { findLine, tree } from "#tree";

const AREA_FOR_A_LABEL = 20_000, MOST_LABELS = 60, HEIGHT = 22, SMALL_REACH = 28;

const overlap = (one, other) =>
  one.left < other.left + other.width && other.left < one.left + one.width && one.top < other.top + other.height && other.top < one.top + one.height;

// `dots` are those that are drawn in colour and lie in the frame, each with its document and its place in pixels.
export function placeLabels(dots, width, height, avoided) {
  const sampled = dots.filter((_, at) => at % Math.ceil(dots.length / 8000) === 0);
  const levels = tree.labels.map((labels) => [...Map.groupBy(sampled, (dot) => labels[dot.index])]);
  const depth = Math.max(0, levels.findLastIndex((groups) => groups.length <= width * height / AREA_FOR_A_LABEL));
  const groups = levels[depth].sort(([, one], [, other]) => other.length - one.length).slice(0, MOST_LABELS);
  const labels = groups.map(([id]) => {
    const label = make("span", {}, tree.topics[depth][id].name);
    if (depth >= data.main) label.style.setProperty("--colour", data.colours[findLine(depth, id)[data.main]]);
    return label;
  });
  byId("labels").replaceChildren(...labels);
  const widths = labels.map((label) => label.offsetWidth);
  const boxes = avoided.map(({ x, y }) => ({ left: x - 10, top: y - 10, width: 20, height: 20 }));
  for (const buttons of document.querySelectorAll("#views, #zoom")) {
    boxes.push({ left: buttons.offsetLeft, top: buttons.offsetTop, width: buttons.offsetWidth, height: buttons.offsetHeight });
  }
  groups.forEach(([, own], at) => {
    const middle = { x: d3.median(own, (dot) => dot.x), y: d3.median(own, (dot) => dot.y) };
    const distances = own.map(({ x, y }) => Math.hypot(x - middle.x, y - middle.y));
    // The median itself can lie between two islands. A label would hide a small topic, so it stands beside it.
    const { x, y } = own[d3.scan(distances)];
    const reach = d3.quantile(distances.sort(d3.ascending), 0.8);
    const beside = Math.min(reach, SMALL_REACH) + HEIGHT * 0.7;
    const box = (reach < SMALL_REACH || own.length < 30 ? [-beside, beside] : [0, -HEIGHT, HEIGHT])
      .map((shift) => ({ left: Math.max(2, Math.min(x - widths[at] / 2, width - widths[at] - 2)), top: y + shift - HEIGHT / 2, width: widths[at], height: HEIGHT }))
      .filter(({ top }) => top >= 0 && top + HEIGHT <= height)
      .find((one) => !boxes.some((other) => overlap(one, other)));
    if (!box) return labels[at].remove();
    boxes.push(box);
    // In shares of the frame, so that a label stays on its dots when the map is scaled for print.
    Object.assign(labels[at].style, { left: `${100 * (box.left + box.width / 2) / width}%`, top: `${100 * (box.top + HEIGHT / 2) / height}%` });
  });
}
