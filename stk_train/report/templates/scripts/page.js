// The page's data and words, and the making of elements. Users' text enters the page as text nodes only.

export const byId = (id) => document.getElementById(id);
export const data = JSON.parse(byId("data").textContent);
// toLocaleString would first load the locale's data, which delays the first frame.
export const number = (count) => `${count}`.replace(/\B(?=(\d{3})+$)/g, ",");

export function tr(words, ...values) {
  let next = 0;
  return (data.words[words] ?? words).replace(/\{(\d*)\}/g, (_, place) => values[place || next++]);
}

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function titleOf(index) {
  const abstract = data.abstracts[index];
  const opening = abstract.length > 120 ? `${abstract.slice(0, 119)}…` : abstract;
  return data.titles[index] || opening || tr("row {}", data.rows[index]);
}
