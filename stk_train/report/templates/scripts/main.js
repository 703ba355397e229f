// Draws everything from the view in the address, whenever that changes.

import { byId, data, number, tr } from "#page";
import { changeView, readView, watchView } from "#address";
import { showEditor } from "#editor";
import { showFilters } from "#filters";
import { showMap } from "#map";
import { showPanel } from "#panel";
import { saveDocuments } from "#saving";
import { prepareSearch } from "#search";
import { countFamilies, select } from "#selection";
import { isKept } from "#tree";

function describeCount({ documents, total }, map) {
  const words = [documents.length < total ? tr("{} of {} documents", number(documents.length), number(total)) : tr("{} documents", number(total))];
  const families = countFamilies(documents);
  if (families < documents.length) words.push(families === 1 ? tr("1 family") : tr("{} families", number(families)));
  if (map.documents) words.push(tr("{} on this map", number(new Set(documents).intersection(new Set(map.documents)).size)));
  return words.join(" · ");
}

function show() {
  const view = readView();
  const [selection, map] = [select(view), data.maps[+view.get("map")] ?? data.maps[0]];
  const reading = (view.get("row") ?? "").split(" ").map((row) => data.rows.indexOf(+row)).filter((index) => index >= 0 && isKept(index));
  byId("count").textContent = describeCount(selection, map);
  byId("save-csv").onclick = () => saveDocuments(selection.documents);
  byId("sample-note").hidden = !map.documents;
  for (const button of document.querySelectorAll("[data-tab], [data-map]")) {
    const [[key, value]] = Object.entries(button.dataset);
    button.ariaPressed = value === (view.get(key) ?? "");
  }
  showFilters(view, selection);
  showEditor();
  showPanel(view, selection, reading);
  showMap(map, selection.documents, reading, `${[...view].filter(([key]) => key !== "row" && key !== "tab")}`);
}

document.body.onclick = ({ target }) => {
  const { section, tab, map, cluster, row } = target.closest("button")?.dataset ?? {};
  if (tab !== undefined) changeView({ tab, row: "" });
  if (map !== undefined) changeView({ map });
  if (cluster) changeView({ topic: `${data.main + 1}.${cluster}`, row: "" });
  if (row) changeView({ row });
  if (section || cluster || row) byId(section ?? "explore").scrollIntoView();
};
document.onkeydown = ({ key, target }) => {
  const open = ["row", "topic", "search"].find((one) => readView().has(one));
  if (key === "Escape" && open && !target.matches("input:not([type=checkbox]), select")) changeView({ [open]: "" });
};

watchView(show);
show();
document.body.dataset.ready = "";
setTimeout(prepareSearch);
