// The search, the choice of cluster and the side panel. Users' text enters the page through textContent only.

const PAGE_OF_RESULTS = 100;
const state = { view: 0, picked: null, listed: PAGE_OF_RESULTS };
const matches = new Uint8Array(data.rows.length);
const counted = (count) => `${count.toLocaleString("en")} document${count === 1 ? "" : "s"}`;
const fold = (text) => text.normalize("NFKC").toLowerCase();
let searchable;
let typing;

function titleOf(index) {
  const abstract = data.abstracts[index];
  return data.titles[index] || (abstract.length > 120 ? `${abstract.slice(0, 119)}…` : abstract) || `Row ${data.rows[index]}`;
}

function makeLine(cluster, text, note, act) {
  const [line, number] = [make("button", ""), make("span", cluster, cluster)];
  number.className = "number";
  line.append(number, make("span", text), make("small", note));
  line.onclick = act;
  return line;
}

function listClusters() {
  const sizes = data.names.map(() => 0);
  for (const cluster of data.clusters) sizes[cluster]++;
  const lines = data.names.map((name, cluster) => makeLine(cluster, name, sizes[cluster].toLocaleString("en"), () => show(cluster)));
  return lines.filter((_, cluster) => sizes[cluster]);
}

function listDocuments(found) {
  const firmest = found.sort((one, other) => data.firmness[other] - data.firmness[one]).slice(0, state.listed);
  const lines = firmest.map((index) => makeLine(data.clusters[index], titleOf(index), data.years[index], () => pick(index)));
  if (found.length > state.listed) {
    lines.push(make("button", `Show more (${(found.length - state.listed).toLocaleString("en")} left)`));
    lines.at(-1).onclick = () => update({ listed: state.listed + PAGE_OF_RESULTS }, byId("panel").scrollTop);
  }
  return found.length ? lines : [make("p", "No document matches.")];
}

function describeDocument(index) {
  const cluster = data.clusters[index];
  const facts = [data.ids[index], data.years[index], `row ${data.rows[index]}`, `firmness ${data.firmness[index]}%`];
  const note = make("p", facts.filter(Boolean).join(" · "));
  Object.assign(note, { className: "note", title: "Firmness is the share of the most similar documents that are in this cluster." });
  const keywords = data.keywords[index] && `Keywords: ${data.keywords[index]}`;
  return [
    make("h3", data.titles[index] || `Row ${data.rows[index]}`),
    note,
    makeLine(cluster, data.names[cluster], "", () => show(cluster)),
    ...[data.abstracts[index] || "No abstract.", keywords].filter(Boolean).map((text) => make("p", text)),
  ];
}

function update(changes, scrollTop = 0) {
  Object.assign(state, changes);
  const terms = fold(byId("search").value).split(/\s+/).filter(Boolean);
  const cluster = byId("cluster").value;
  if (terms.length) {
    searchable ??= data.titles.map((title, at) => fold([title, data.keywords[at], data.abstracts[at], data.ids[at]].join("\n")));
  }
  const found = [];
  data.clusters.forEach((own, index) => {
    matches[index] = (cluster === "" || own === +cluster) && terms.every((term) => searchable[index].includes(term));
    if (matches[index]) found.push(index);
  });
  const [isFiltered, isReading] = [terms.length > 0 || cluster !== "", state.picked !== null];
  byId("panel").replaceChildren(...(isReading ? describeDocument(state.picked) : isFiltered ? listDocuments(found) : listClusters()));
  byId("panel").scrollTop = scrollTop;
  byId("count").textContent = isFiltered ? `${found.length.toLocaleString("en")} of ${counted(matches.length)}` : counted(found.length);
  Object.assign(byId("back"), { hidden: !isFiltered && !isReading, textContent: isReading ? "Back" : "Show all" });
  byId("sample-note").hidden = state.view === 0;
  for (const button of document.querySelectorAll("[data-view]")) button.ariaPressed = +button.dataset.view === state.view;
  return drawMap(data.views[state.view], matches, state.picked);
}

function filter() {
  return update({ picked: null, listed: PAGE_OF_RESULTS });
}

function show(cluster) {
  byId("cluster").value = cluster;
  byId("search").value = "";
  return filter();
}

function pick(index) {
  if (state.picked === null) state.scrollTop = byId("panel").scrollTop;
  return update({ picked: index });
}

byId("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(filter, 200);
};
byId("cluster").onchange = filter;
byId("back").onclick = () => (state.picked === null ? show("") : update({ picked: null }, state.scrollTop));
for (const button of document.querySelectorAll("[data-view]")) button.onclick = () => update({ view: +button.dataset.view });
byId("clusters").onclick = ({ target }) => {
  const { cluster, row } = target.closest("button")?.dataset ?? {};
  if (cluster) show(cluster);
  if (row) pick(data.rows.indexOf(+row));
  if (cluster || row) byId("explore").scrollIntoView();
};

await update({});
watchMap((index) => [make("span", titleOf(index)), make("small", `${data.clusters[index]} · ${data.names[data.clusters[index]]}`)], pick);
document.body.dataset.ready = "";
