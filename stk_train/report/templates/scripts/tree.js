// The tree of topics as it stands after the reader's edits, which follow the rules of `stk edit`.

import { data, tr } from "#page";

const STORAGE_KEY = `stk-edits-${data.run}`;
const EXCLUDED = -1;
export const edits = [];
// For each level: its topics by id, and each document's topic.
export const tree = { topics: [], labels: [] };

function start() {
  tree.topics = structuredClone(data.levels);
  tree.labels = [Int32Array.from(data.leaves)];
  for (let depth = data.levels.length - 1; depth > 0; depth--) {
    tree.labels.unshift(tree.labels[0].map((topic) => data.levels[depth][topic].parent));
  }
}

function apply({ kind, depth, topics, name }) {
  const [first] = topics;
  const line = findLine(depth, first);
  tree.labels[depth].forEach((topic, index) => {
    if (kind === "rename" || !topics.includes(topic)) return;
    tree.labels.forEach((labels, level) => {
      if (kind === "exclude") labels[index] = EXCLUDED;
      else if (level <= depth) labels[index] = line[level];
    });
  });
  if (name) tree.topics[depth][first].name = name;
  if (kind !== "merge") return;
  Object.assign(tree.topics[depth][first], { tone: "plain", grade: tr("not tested"), summary: "" });
  for (const child of tree.topics[depth + 1] ?? []) if (topics.includes(child.parent)) child.parent = first;
}

function replay() {
  start();
  edits.forEach(apply);
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(edits));
  } catch {
    // Where the browser keeps nothing, the edits last until the page is closed.
  }
}

// A topic's ancestors and then itself, from the broadest level down.
export function findLine(depth, topic) {
  return depth ? [...findLine(depth - 1, tree.topics[depth][topic].parent), topic] : [topic];
}

export const isKept = (index) => tree.labels[0][index] !== EXCLUDED;

// Gives the reason if the edit cannot be made.
export function addEdit(edit) {
  const others = [...new Set(tree.labels[edit.depth])].filter((one) => one !== EXCLUDED && !edit.topics.includes(one));
  if (edit.kind === "exclude" && !others.length) return tr("Leave at least one topic.");
  if (others.some((one) => tree.topics[edit.depth][one].name === edit.name)) return tr("Another topic has that name.");
  edits.push(edit);
  replay();
}

export function undoEdit() {
  edits.pop();
  replay();
}

export function writeEdits() {
  return edits.map(({ kind, depth, topics, name }) => {
    const fields = [kind === "rename" ? `topic: ${topics[0]}` : `topics: [${topics.join(", ")}]`];
    if (name) fields.push(`name: ${JSON.stringify(name)}`);
    if (depth !== data.main) fields.push(`level: ${depth + 1}`);
    return `- ${kind}: {${fields.join(", ")}}\n`;
  }).join("");
}

try {
  edits.push(...JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "[]"));
  replay();
} catch {
  edits.length = 0;
  start();
}
