// The grid and the cards: a stretch of the items that match, in the chosen order.

const byId = (id) => document.getElementById(id);
const { pageSize, items } = JSON.parse(byId("data").textContent);
const [search, band, sort, rows, cards, scroller] = ["search", "band", "sort", "rows", "cards", "scroller"].map(byId);
const [earlierButtons, moreButtons] = [".earlier", ".more"].map((kind) => document.querySelectorAll(kind));
const collator = new Intl.Collator(undefined, { numeric: true });
const unscoredLast = (a, b) => (a.score === null) - (b.score === null);
const orders = {
  highest: (a, b) => unscoredLast(a, b) || b.score - a.score,
  lowest: (a, b) => unscoredLast(a, b) || a.score - b.score,
  movement: (a, b) => unscoredLast(a, b) || b.moved - a.moved,
  first: (a, b) => a.position - b.position,
  last: (a, b) => b.position - a.position,
  title: (a, b) => collator.compare(a.heading, b.heading),
};
const firstPage = { start: 0, end: pageSize };
let stretch = firstPage;

// Items after the first page arrive as markup that was escaped when the page was made.
const [shared, waiting] = ["shared", "waiting"].map((id) => byId(id).textContent.split("<next>"));
items.forEach((item, index) => {
  const at = 2 * (index - pageSize);
  [item.row, item.card] = at < 0 ? [rows.children[index], cards.children[index]] : waiting.slice(at, at + 2);
});

function element(item, part) {
  if (typeof item[part] === "string") {
    const template = document.createElement("template");
    template.innerHTML = item[part].replace(/<_(\d+)>/g, (_, number) => shared[number]);
    item[part] = template.content.firstElementChild;
  }
  return item[part];
}

function matching() {
  const tagged = items.filter((item) => !band.value || item.tags.includes(band.value));
  return searched(tagged, search.value).sort(orders[sort.value]);
}

function show(wanted, matches = matching()) {
  stretch = wanted.start < matches.length ? wanted : firstPage;
  const shown = matches.slice(stretch.start, stretch.end);
  rows.replaceChildren(...shown.map((item) => element(item, "row")));
  cards.replaceChildren(...shown.map((item) => element(item, "card")));
  cards.classList.remove("laid-out");
  byId("count").textContent = countText(shown.length, matches.length);
  byId("missing").hidden = true;
  showButtons(matches.length);
  fitHeadings();
}

function countText(shown, found) {
  const figure = (number) => number.toLocaleString("en");
  const some = stretch.start ? `${figure(stretch.start + 1)} to ${figure(stretch.start + shown)}` : figure(shown);
  if (found === items.length) return `Showing ${some} of ${figure(found)}.`;
  return `${figure(found)} of ${figure(items.length)} match${shown === found ? "" : `; showing ${some}`}.`;
}

function showButtons(found) {
  earlierButtons.forEach((button) => (button.hidden = !stretch.start));
  moreButtons.forEach((button) => (button.hidden = stretch.end >= found));
}

// Headings can stick to the window only where the grid need not scroll sideways. Focus must stay clear of what sticks.
function fitHeadings() {
  const heights = { "--banner": byId("banner"), "--headings": scroller.querySelector("thead") };
  const sizes = Object.entries(heights).map(([name, part]) => [name, `${part?.offsetHeight ?? 0}px`]);
  scroller.classList.toggle("wide", scroller.firstElementChild.offsetWidth > scroller.offsetWidth);
  sizes.forEach(([name, size]) => document.documentElement.style.setProperty(name, size));
}

// Until a card is laid out its height is a guess, and whatever stands below it would drift.
function layOutCards() {
  cards.classList.add("laid-out");
}

function extend(button, wanted, firstToRead) {
  show(wanted);
  if (button.closest("#grid")) return rows.children[firstToRead].querySelector("a").focus();
  layOutCards();
  cards.children[firstToRead].focus();
}

earlierButtons.forEach((button) =>
  button.addEventListener("click", () => extend(button, { ...stretch, start: stretch.start - pageSize }, pageSize - 1)),
);
moreButtons.forEach((button) =>
  button.addEventListener("click", () => extend(button, { ...stretch, end: stretch.end + pageSize }, rows.children.length)),
);
addEventListener("resize", fitHeadings);

// For a print, in which the controls do not appear.
function describeControls() {
  const filters = [
    search.value.trim() && `the search “${search.value.trim()}”`,
    band.value && `the filter “${band.selectedOptions[0].text.replace(/ \([\d,]+\)$/, "")}”`,
  ].filter(Boolean);
  const listed = filters.length ? `Only what matches ${filters.join(" and ")} is listed. The figures above cover all. ` : "";
  return `${listed}Sorted by: ${sort.selectedOptions[0].text}.`;
}

addEventListener("beforeprint", () => {
  const onScreen = stretch;
  show({ start: 0, end: Infinity });
  const closed = document.querySelectorAll("details:not([open])");
  closed.forEach((details) => (details.open = true));
  Object.assign(byId("applied"), { textContent: describeControls(), hidden: false });
  const putBack = () => {
    closed.forEach((details) => (details.open = false));
    byId("applied").hidden = true;
    show(onScreen);
  };
  addEventListener("afterprint", putBack, { once: true });
});

byId("controls").hidden = false;
showButtons(items.length);
fitHeadings();
prepareSearch(items);
