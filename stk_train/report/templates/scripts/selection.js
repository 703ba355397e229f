// Which documents the view's filters leave. Each filter's own choices are counted under all the other filters.

import { data } from "#page";
import { hasAll, parseQuery } from "#search";
import { isKept, tree } from "#tree";

const SEARCH = 1, TOPIC = 2, YEARS = 4, FIRST_BREAKDOWN = 8;
let searched = { query: "", misses: new Uint8Array(data.rows.length) };

// In the address a topic is "level.id", as in the columns topic_1, topic_2 and so on.
function readTopic(view) {
  const [level, id] = (view.get("topic") ?? "").split(".").map(Number);
  return tree.labels[level - 1]?.includes(id) && id >= 0 ? { depth: level - 1, id } : null;
}

export function select(view) {
  const [query, topic] = [view.get("search") ?? "", readTopic(view)];
  const terms = parseQuery(query);
  if (query !== searched.query) searched = { query, misses: searched.misses.map((_, index) => !hasAll(index, terms)) };
  const [from, to] = [+view.get("from") || 0, +view.get("to") || Infinity];
  const chosen = data.breakdowns.map(({ key, values }) => view.has(`by ${key}`) ? values.indexOf(view.get(`by ${key}`)) : null);
  // A bit for each filter that a document fails, and all of them if it is excluded.
  const failed = new Int32Array(data.rows.length).map((_, index) => {
    const year = data.years[index];
    let bits = searched.misses[index] ? SEARCH : 0;
    if (topic && tree.labels[topic.depth][index] !== topic.id) bits |= TOPIC;
    if ((from || to < Infinity) && !(year && from <= year && year <= to)) bits |= YEARS;
    chosen.forEach((value, at) => {
      if (value !== null && !data.breakdowns[at].documents[index].includes(value)) bits |= FIRST_BREAKDOWN << at;
    });
    return isKept(index) ? bits : -1;
  });
  const passing = (ignored) => {
    const found = [];
    failed.forEach((bits, index) => bits & ~ignored || found.push(index));
    return found;
  };
  return {
    terms,
    topic,
    total: failed.reduce((sum, bits) => sum + (bits !== -1), 0),
    documents: passing(0),
    inAnyTopic: passing(TOPIC),
    withAnyValue: (at) => passing(FIRST_BREAKDOWN << at),
  };
}

export const countFamilies = (documents) => new Set(documents.map((index) => data.families[index])).size;
