// Renaming, merging and excluding the topics that are ticked in the tree.

import { byId, make, tr } from "#page";
import { changeView } from "#address";
import { save } from "#saving";
import { addEdit, edits, undoEdit, writeEdits } from "#tree";

// All of one level, in the order in which they were ticked, since a merged topic keeps the first one's id.
let ticked = { depth: 0, topics: [] };

export function makeTick(depth, id, name) {
  const onchange = ({ target }) => {
    const others = ticked.depth === depth ? ticked.topics.filter((one) => one !== id) : [];
    ticked = { depth, topics: target.checked ? [...others, id] : others };
    changeView({});
  };
  const checked = ticked.depth === depth && ticked.topics.includes(id);
  return make("input", { type: "checkbox", id: `tick-${depth + 1}.${id}`, ariaLabel: name, hidden: byId("editor").hidden, checked, onchange });
}

export function showEditor() {
  byId("rename").disabled = ticked.topics.length !== 1;
  byId("merge").disabled = ticked.topics.length < 2;
  byId("exclude").disabled = !ticked.topics.length;
  byId("pending").hidden = !edits.length;
  byId("pending-count").textContent = tr("Your edits: {}.", edits.length);
}

function finish(refusal) {
  byId("refusal").textContent = refusal ?? "";
  if (!refusal) [ticked.topics, byId("new-name").value] = [[], ""];
  changeView({});
}

function submit(event) {
  event.preventDefault();
  const [kind, name] = [ticked.topics.length > 1 ? "merge" : "rename", byId("new-name").value.trim().replace(/\s+/g, " ")];
  if (!ticked.topics.length || (kind === "rename" && !name)) finish(tr("Tick topics, then type a name"));
  else finish(addEdit({ kind, ...ticked, name }));
}

byId("editor").onsubmit = submit;
// A form whose first button is disabled ignores Enter. One that ends a Chinese word must do nothing.
byId("new-name").onkeydown = (event) => event.key === "Enter" && !event.isComposing ? submit(event) : undefined;
byId("exclude").onclick = () => finish(addEdit({ kind: "exclude", ...ticked }));
byId("undo").onclick = () => finish(undoEdit());
byId("save-edits").onclick = () => save("edits.yaml", writeEdits());
byId("edit").onclick = () => {
  byId("edit").ariaPressed = !byId("editor").toggleAttribute("hidden");
  changeView({ tab: "", row: "" });
};
