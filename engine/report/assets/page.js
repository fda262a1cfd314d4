"use strict";
const byId = (id) => document.getElementById(id);
const { pageSize, items } = JSON.parse(byId("data").textContent);
const [search, band, sort, rows, cards] = ["search", "band", "sort", "rows", "cards"].map(byId);
const moreButtons = document.querySelectorAll(".more");
const collator = new Intl.Collator(undefined, { numeric: true });
const unscoredLast = (a, b) => (a.score === null) - (b.score === null);
const orders = {
  highest: (a, b) => unscoredLast(a, b) || b.score - a.score,
  lowest: (a, b) => unscoredLast(a, b) || a.score - b.score,
  first: (a, b) => a.position - b.position,
  last: (a, b) => b.position - a.position,
  title: (a, b) => collator.compare(a.title, b.title),
};
let limit = pageSize;

// Items after the first page arrive as markup that was escaped when the page was made.
const waiting = byId("waiting").textContent.split("<next>");
items.forEach((item, index) => {
  const at = 2 * (index - pageSize);
  [item.row, item.card] = at < 0 ? [rows.children[index], cards.children[index]] : waiting.slice(at, at + 2);
});

function element(item, part) {
  if (typeof item[part] === "string") {
    const template = document.createElement("template");
    template.innerHTML = item[part];
    item[part] = template.content.firstElementChild;
  }
  return item[part];
}

const folded = (text) => text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "");
const entities = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&#34;": '"', "&#39;": "'", "&nbsp;": " " };

// An item's own words: its card without tags, and without the labels that every card has.
function searchable(item) {
  return (item.words ??= folded(
    (item.card.outerHTML ?? item.card)
      .replace(/<(dt|summary|b(?= class="lead"))\b.*?<\/\1>|<[^>]*>/g, " ")
      .replace(/&[#\w]+;/g, (entity) => entities[entity] ?? entity),
  ));
}

(function prepareSearch(start) {
  items.slice(start, start + 100).forEach(searchable);
  if (start < items.length) setTimeout(prepareSearch, 0, start + 100);
})(0);

function show(most = limit) {
  const words = folded(search.value).split(/\s+/).filter(Boolean);
  const matches = items
    .filter((item) => !band.value || item.tags.includes(band.value))
    .filter((item) => words.every((word) => searchable(item).includes(word)))
    .sort(orders[sort.value]);
  const shown = matches.slice(0, most);
  rows.replaceChildren(...shown.map((item) => element(item, "row")));
  cards.replaceChildren(...shown.map((item) => element(item, "card")));
  const [some, found, all] = [shown, matches, items].map((list) => list.length.toLocaleString("en"));
  byId("count").textContent =
    found === all ? `Showing ${some} of ${all}.` : `${found} of ${all} match${some === found ? "" : `; showing ${some}`}.`;
  moreButtons.forEach((button) => (button.hidden = shown.length === matches.length));
}

byId("controls").addEventListener("input", () => show((limit = pageSize)));
moreButtons.forEach((button, index) =>
  button.addEventListener("click", () => {
    const firstNew = limit;
    show((limit += pageSize));
    (index ? cards.children[firstNew] : rows.children[firstNew].querySelector("a")).focus();
  }),
);

let closed = [];
addEventListener("beforeprint", () => {
  show(Infinity);
  closed = [...cards.querySelectorAll("details:not([open])")];
  closed.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => {
  closed.forEach((details) => (details.open = false));
  show();
});

byId("controls").hidden = false;
moreButtons.forEach((button) => (button.hidden = items.length <= pageSize));
