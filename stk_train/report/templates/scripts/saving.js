// Files that the reader saves from the page.

import { data, make } from "#page";
import { tree } from "#tree";

export function save(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// As in clusters.csv, a cell that a spreadsheet would run as a formula gets a leading quote.
const quote = (cell) => `"${`${cell}`.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;

export function saveDocuments(documents) {
  const describeLevel = (name, depth) => [
    [name, (index) => tree.labels[depth][index]],
    [`${name}_name`, (index) => tree.topics[depth][tree.labels[depth][index]].name],
  ];
  const columns = [
    ["row", (index) => data.rows[index]],
    ...describeLevel("cluster", data.main),
    ...tree.labels.flatMap((_, depth) => describeLevel(`topic_${depth + 1}`, depth)),
    ...[["id", "ids"], ["title", "titles"], ["abstract", "abstracts"], ["year", "years"], ["family_number", "families"]]
      .map(([name, key]) => [name, (index) => data[key][index] || ""]),
    ...data.breakdowns.map(({ key, values, documents }) => [
      `by_${key.replaceAll(" ", "_")}`,
      (index) => documents[index].map((value) => values[value]).join("; "),
    ]),
  ];
  const rows = [columns.map(([name]) => name), ...documents.map((index) => columns.map(([, read]) => read(index)))];
  // The byte-order mark is how Excel recognises UTF-8.
  save("selection.csv", `\ufeff${rows.map((row) => `${row.map(quote).join(",")}\r\n`).join("")}`);
}
