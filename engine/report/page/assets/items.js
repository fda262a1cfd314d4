"use strict";
// The items, each with its row and its card. After the first page these wait as markup, which was escaped when the page
// was made, until they are first shown.

const byId = (id) => document.getElementById(id);
const { pageSize, items } = JSON.parse(byId("data").textContent);
const [rows, cards] = ["rows", "cards"].map(byId);
const [shared, waiting] = ["shared", "waiting"].map((id) => byId(id).textContent.split("<next>"));
const FOLD = /(<dl[^>]*>)([^]*?)<\/dl>/g;
const unfilled = [];

items.forEach((item, index) => {
  const at = 2 * (index - pageSize);
  if (at < 0) [item.row, item.card] = [rows.children[index], cards.children[index]];
  else [item.rowMarkup, item.cardMarkup] = waiting.slice(at, at + 2);
});

const expanded = (markup) => markup.replace(/<_(\d+)>/g, (_, number) => shared[number]);

function parsed(markups) {
  const template = document.createElement("template");
  template.innerHTML = expanded(markups.join(""));
  return [...template.content.children];
}

// Most of a card is folded away, so that part can follow once the list is on the screen.
function build(wanted) {
  const unbuilt = wanted.filter((item) => !item.card);
  const newRows = parsed(unbuilt.map((item) => item.rowMarkup));
  const newCards = parsed(unbuilt.map((item) => item.cardMarkup.replace(FOLD, "$1</dl>")));
  unbuilt.forEach((item, index) => ([item.row, item.card] = [newRows[index], newCards[index]]));
  if (!unfilled.length) setTimeout(fillFoldsInTurns, 100);
  unfilled.push(...unbuilt);
}

function fillFolds(most = Infinity) {
  for (const item of unfilled.splice(0, most)) {
    const contents = Array.from(item.cardMarkup.matchAll(FOLD), (found) => expanded(found[2]));
    item.card.querySelectorAll("dl").forEach((list, index) => (list.innerHTML = contents[index]));
  }
}

function fillFoldsInTurns() {
  fillFolds(10);
  if (unfilled.length) setTimeout(fillFoldsInTurns);
}
