// The grid and the cards: a stretch of the items that match, in the chosen order.

const [search, band, sort, scroller] = ["search", "band", "sort", "scroller"].map(byId);
const filters = [...document.querySelectorAll("#filters select")];
const [earlierButtons, moreButtons] = [".earlier", ".more"].map((kind) => document.querySelectorAll(kind));
const collator = new Intl.Collator(undefined, { numeric: true });
const figure = new Intl.NumberFormat("en").format;
const fromFirstLetter = (text) => text.replace(/^\p{P}+/u, "");
const unscoredLast = (a, b) => (a.score === null) - (b.score === null);
const byDate = (a, b) => (a.date > b.date) - (a.date < b.date) || a.position - b.position;
const orders = {
  highest: (a, b) => unscoredLast(a, b) || b.score - a.score,
  lowest: (a, b) => unscoredLast(a, b) || a.score - b.score,
  movement: (a, b) => unscoredLast(a, b) || b.moved - a.moved,
  first: (a, b) => a.position - b.position,
  last: (a, b) => b.position - a.position,
  oldest: (a, b) => !a.date - !b.date || byDate(a, b),
  newest: (a, b) => !a.date - !b.date || byDate(b, a),
  title: (a, b) => collator.compare(fromFirstLetter(a.heading), fromFirstLetter(b.heading)),
};
const firstPage = { start: 0, end: pageSize };
let stretch = firstPage;

// What already stands in its place is left there, so that the browser need not lay it out again.
function fill(list, wanted) {
  const present = [...list.children];
  if (present.every((each, index) => each === wanted[index])) list.append(...wanted.slice(present.length));
  else list.replaceChildren(...wanted);
}

function matching() {
  const chosen = filters.filter((each) => each.value).map((each) => Number(each.selectedOptions[0].dataset.number));
  const hasAll = (item) => chosen.every((number) => item.values.includes(number));
  const tagged = items.filter((item) => (!band.value || item.tags.includes(band.value)) && hasAll(item));
  return searched(tagged, search.value).sort(orders[sort.value]);
}

function show(wanted, matches = matching()) {
  stretch = wanted.start < matches.length ? wanted : firstPage;
  const shown = matches.slice(stretch.start, stretch.end);
  build(shown);
  fill(rows, shown.map((item) => item.row));
  fill(cards, shown.map((item) => item.card));
  cards.classList.remove("laid-out");
  byId("count").textContent = countText(shown.length, matches.length);
  byId("missing").hidden = byId("unknown").hidden = true;
  byId("clear").hidden = matches.length === items.length;
  showButtons(matches.length);
  fitHeadings();
}

// While someone types, only the top of the grid is in view, and the rest of it can wait for a pause.
let pause;
function showTopFirst() {
  rows.classList.add("top-only");
  show(firstPage);
  clearTimeout(pause);
  pause = setTimeout(showWholeGrid, 100);
}

function showWholeGrid() {
  rows.classList.remove("top-only");
  fitHeadings();
}

function countText(shown, found) {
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
function layOutAll() {
  fillFolds();
  cards.classList.add("laid-out");
  showWholeGrid();
}

function extend(button, wanted, firstToRead) {
  show(wanted);
  if (button.closest("#grid")) return rows.children[firstToRead].querySelector("a").focus();
  layOutAll();
  cards.children[firstToRead].focus();
}

earlierButtons.forEach((button) =>
  button.addEventListener("click", () => extend(button, { ...stretch, start: stretch.start - pageSize }, pageSize - 1)),
);
moreButtons.forEach((button) =>
  button.addEventListener("click", () => extend(button, { ...stretch, end: stretch.end + pageSize }, rows.children.length)),
);
addEventListener("resize", fitHeadings);

byId("controls").hidden = false;
showButtons(items.length);
fitHeadings();
prepareSearch(items);
