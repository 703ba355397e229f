// The side panel: the tree of topics, the list of documents, or the documents that are open.

import { byId, data, make, number, titleOf, tr } from "#page";
import { changeView, readView } from "#address";
import { makeTick } from "#editor";
import { markMatches } from "#search";
import { findLine, tree } from "#tree";

const PAGE = 100, LEAF_PAGE = 10;
const opened = new Set();
// How many documents each list shows, by its key.
const lengths = new Map();
let redraw, lastTopic;

function makeBadge(depth, id) {
  const badge = make("span", { className: "number" }, id);
  if (depth >= data.main) badge.style.setProperty("--colour", data.colours[findLine(depth, id)[data.main]]);
  return badge;
}

function listDocuments(key, documents, terms, page) {
  const length = lengths.get(key) ?? page;
  const firmest = documents.toSorted((one, other) => data.firmness[other] - data.firmness[one]).slice(0, length + 1);
  const lines = firmest.slice(0, length).map((index) =>
    make(
      "button",
      { id: `row-${data.rows[index]}`, className: "document", onclick: () => changeView({ row: data.rows[index] }) },
      makeBadge(data.main, tree.labels[data.main][index]),
      make("span", { className: "title" }, ...markMatches(titleOf(index), terms)),
      make("small", {}, data.years[index] || ""),
    )
  );
  if (documents.length > length) {
    const onclick = () => {
      lengths.set(key, length + PAGE);
      redraw();
      byId(`row-${data.rows[firmest[length]]}`).focus();
    };
    lines.push(make("button", { className: "more", onclick }, tr("Show more ({} left)", number(documents.length - length))));
  }
  return lines;
}

function listTopics(depth, documents, selection) {
  const groups = [...Map.groupBy(documents, (index) => tree.labels[depth][index])];
  return groups.sort(([, one], [, other]) => other.length - one.length).map(([id, own]) => {
    const [topic, key] = [tree.topics[depth][id], `${depth + 1}.${id}`];
    const [isOpen, isChosen] = [opened.has(key), selection.topic?.depth === depth && selection.topic.id === id];
    const toggle = () => {
      opened[isOpen ? "delete" : "add"](key);
      redraw();
    };
    const line = make(
      "div",
      { className: "topic" },
      make("button", { id: `open-${key}`, className: "opener", ariaExpanded: isOpen, ariaLabel: tr("Open {}", topic.name), onclick: toggle }),
      makeTick(depth, id, topic.name),
      make(
        "button",
        { id: `topic-${key}`, className: "name", ariaPressed: isChosen, title: topic.summary || topic.keywords.join(", "), onclick: () => changeView({ topic: isChosen ? "" : key }) },
        makeBadge(depth, id),
        make("span", { className: "title" }, topic.name),
        make("span", { className: `grade ${topic.tone}` }, topic.grade),
        make("small", {}, number(own.length)),
      ),
    );
    if (!isOpen) return line;
    const below = depth + 1 < tree.labels.length ? listTopics(depth + 1, own, selection) : listDocuments(key, own, selection.terms, LEAF_PAGE);
    return make("div", {}, line, make("div", { className: "below" }, make("p", { className: "note" }, topic.summary || topic.keywords.join(" · ")), ...below));
  });
}

function describeDocument(index, terms) {
  const facts = [data.ids[index], data.years[index], tr("row {}", data.rows[index]), tr("firmness {}%", data.firmness[index])];
  const values = data.breakdowns.flatMap(({ values, documents }) => documents[index].map((value) => values[value]));
  const map = data.maps[+readView().get("map")];
  if (map?.documents && !map.documents.includes(index)) facts.push(tr("outside this map's sample, so it has no dot"));
  const line = tree.labels.map((labels, depth) => tree.topics[depth][labels[index]].name).join(" › ");
  const texts = [data.abstracts[index] || tr("No abstract."), data.keywords[index], ...data.further[index].split("\n")];
  return make(
    "div",
    { className: "reader" },
    make("h3", {}, ...markMatches(data.titles[index] || tr("row {}", data.rows[index]), terms)),
    make("p", { className: "note" }, ...markMatches([...facts, ...values].filter(Boolean).join(" · "), terms)),
    make("p", {}, makeBadge(data.main, tree.labels[data.main][index]), ` ${line}`),
    ...texts.filter(Boolean).map((text) => make("p", {}, ...markMatches(text, terms))),
  );
}

// `reading` has the documents that are open: one, or all that lie under one dot.
export function showPanel(view, selection, reading) {
  const panel = byId("panel");
  const [focused, wasReading] = [document.activeElement.id, panel.dataset.reading];
  redraw = () => showPanel(view, selection, reading);
  if (selection.topic && view.get("topic") !== lastTopic) {
    findLine(selection.topic.depth, selection.topic.id).forEach((id, depth) => opened.add(`${depth + 1}.${id}`));
  }
  lastTopic = view.get("topic");
  if (!wasReading) panel.dataset.scrolled = panel.scrollTop;
  let lines;
  if (reading.length) {
    const back = make("button", { id: "back", className: "more", onclick: () => changeView({ row: "" }) }, tr("Back"));
    lines = [back, ...reading.map((index) => describeDocument(index, selection.terms))];
  } else if (view.get("tab") === "documents") lines = listDocuments("", selection.documents, selection.terms, PAGE);
  else lines = listTopics(0, selection.inAnyTopic, selection);
  panel.replaceChildren(...(lines.length ? lines : [make("p", { className: "reader" }, tr("No document matches."))]));
  panel.dataset.reading = reading.length ? data.rows[reading[0]] : "";
  panel.scrollTop = reading.length ? 0 : +panel.dataset.scrolled;
  // The elements are new, so the focus is put back where it was, or on the document that has been closed.
  const next = focused === "back" && !reading.length ? `row-${wasReading}` : focused.startsWith("row-") && reading.length ? "back" : focused;
  if (next) byId(next)?.focus({ preventScroll: true });
}
