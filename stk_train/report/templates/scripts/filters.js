// The controls for the years and the breakdowns, and the line that names every filter in force.

import { byId, data, make, number, tr } from "#page";
import { changeView } from "#address";
import { tree } from "#tree";

const LISTED_VALUES = 200;
const years = [...new Set(data.years)].filter(Boolean).sort();
const ends = years.length > 1 ? { from: tr("from year"), to: tr("to year") } : {};

function addSelect(key, title) {
  const select = make("select", { name: key, ariaLabel: title, onchange: () => changeView({ [key]: select.value, row: "" }) });
  return byId("filters").appendChild(select);
}

const yearSelects = Object.entries(ends).map(([key, title]) => {
  const select = addSelect(key, title);
  select.append(new Option(title, ""), ...years.map((year) => new Option(year, year)));
  return select;
});
const valueSelects = data.breakdowns.map(({ key, title }) => addSelect(`by ${key}`, title));

function listValues({ title, values, documents }, among, chosen) {
  const counts = new Uint32Array(values.length);
  for (const index of among) for (const value of documents[index]) counts[value]++;
  const ranked = [...counts.keys()].filter((value) => counts[value]).sort((one, other) => counts[other] - counts[one]);
  const listed = new Set([...ranked.slice(0, LISTED_VALUES), values.indexOf(chosen)].filter((value) => value >= 0));
  return [new Option(title, ""), ...[...listed].map((one) => new Option(`${values[one]} (${number(counts[one])})`, values[one]))];
}

export function showFilters(view, selection) {
  if ((view.get("search") ?? "") !== byId("search").value) byId("search").value = view.get("search") ?? "";
  valueSelects.forEach((select, at) => select.replaceChildren(...listValues(data.breakdowns[at], selection.withAnyValue(at), view.get(select.name))));
  const named = [["search", tr("Search"), view.get("search")]];
  if (selection.topic) named.push(["topic", tr("topic"), tree.topics[selection.topic.depth][selection.topic.id].name]);
  for (const select of [...yearSelects, ...valueSelects]) {
    select.value = view.get(select.name) ?? "";
    named.push([select.name, select.ariaLabel, view.get(select.name)]);
  }
  const chips = named.filter(([, , value]) => value).map(([key, title, value]) =>
    make("button", { title: tr("Remove this filter"), onclick: () => changeView({ [key]: "", row: "" }) }, `${title}: ${value}`)
  );
  byId("chips").replaceChildren(...chips);
}

byId("filters-toggle").hidden = !byId("filters").childElementCount;
byId("filters-toggle").onclick = ({ target }) => (target.ariaExpanded = target.ariaExpanded !== "true");
let typing;
byId("search").oninput = ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(() => changeView({ search: target.value, row: "" }, location.hash.includes("search=")), 150);
};
