// A query is words and “phrases”, all of which a document must have.

import { data, make } from "#page";

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const LETTER = String.raw`[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Arabic}\p{sc=Hebrew}]`;
const fold = (text) => text.normalize("NFKC").toLowerCase();
const SLICE_MS = 8;
const folded = [];

// A word matches whole, or with a plural's ending. One that ends in * or a digit matches any ending.
export function parseQuery(query) {
  return [...fold(query).matchAll(/["“”]([^"“”]+)["“”]?|[^\s"“”,;、。]+/g)].flatMap(([word, phrase]) => {
    const typed = (phrase ?? word).trim();
    const parts = typed.replace(/\*$/, "").split(/[\s-]+/).filter(Boolean);
    if (!parts.length) return [];
    const before = UNSPACED.test(parts[0][0]) || /^\d/.test(typed) ? "" : `(?<!${LETTER})`;
    const after = UNSPACED.test(typed.at(-1)) || /[*\d]$/.test(typed) ? "" : `(?:e?s)?(?!${LETTER})`;
    const body = parts.map((part) => part.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("[\\s-]+");
    // Finding the plain text first is much quicker, and tells the pattern where to start.
    return [{ text: parts[0], pattern: new RegExp(before + body + after, "gu") }];
  });
}

function readFolded(index) {
  return folded[index] ??= fold(["titles", "keywords", "abstracts", "ids", "further"].map((name) => data[name][index]).join("\n"));
}

export function hasAll(index, terms) {
  return terms.every(({ text, pattern }) => (pattern.lastIndex = readFolded(index).indexOf(text)) >= 0 && pattern.test(readFolded(index)));
}

// Folding every text takes a while in a large corpus, so it is done in slices before the first search.
export function prepareSearch(index = 0) {
  const deadline = performance.now() + SLICE_MS;
  while (index < data.rows.length && performance.now() < deadline) readFolded(index++);
  if (index < data.rows.length) setTimeout(prepareSearch, 0, index);
}

export function markMatches(text, terms) {
  if (!terms.length) return [text];
  const pieces = text.split(new RegExp(`(${terms.map(({ pattern }) => pattern.source).join("|")})`, "iu"));
  return pieces.map((piece, at) => (at % 2 ? make("mark", {}, piece) : piece));
}
