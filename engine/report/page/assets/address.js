// The address holds the search, the filters, the order and the item. Each step of the history also holds the reader's
// place, which the browser cannot restore in a list that it did not build.

const controls = [search, band, sort, ...filters];
const FILTER_NAME = /^(by\..*|year|quarter|month|week)$/;
const defaults = new Map(controls.map((control) => [control, control.value]));
const decoded = (text) => new URLSearchParams(`text=${text.replace(/[+&]/g, encodeURIComponent)}`).get("text");
const itemAt = (anchor) => items.find((item) => item.anchor === anchor);

// As it was written or, failing that, as someone typed it or a mail program passed it on.
function linkedItem(anchor) {
  const wanted = decoded(anchor);
  if (!wanted.startsWith("item-")) return undefined;
  return itemAt(anchor) ?? items.find((item) => decoded(item.anchor) === wanted);
}

function record(method, state, address) {
  try {
    history[method](state, "", address);
  } catch {
    // A sandboxed frame has no address to write to. The page works without one.
  }
}

function withControls(address) {
  const url = new URL(address);
  [...url.searchParams.keys()].filter((name) => FILTER_NAME.test(name)).forEach((name) => url.searchParams.delete(name));
  for (const control of controls) {
    if (control.value === defaults.get(control)) url.searchParams.delete(control.name);
    else url.searchParams.set(control.name, control.value);
  }
  return url;
}

// Tells whether any of them changed.
function setControls(url) {
  const before = controls.map((control) => control.value);
  for (const control of controls) {
    control.value = url.searchParams.get(control.name) ?? defaults.get(control);
    if (control.selectedIndex < 0) control.value = defaults.get(control);
  }
  return controls.some((control, index) => control.value !== before[index]);
}

// Each fold by a name that outlasts a change of the list.
function folds() {
  return Array.from(document.querySelectorAll("details"), (details) => {
    const holder = details.closest("[id]");
    return [`${holder.id} ${[...holder.querySelectorAll("details")].indexOf(details)}`, details];
  });
}

// The last card or section that starts above the window's top quarter line, with how far down it stands.
function currentPlace() {
  const marks = [...document.querySelectorAll("header, section[id], article")];
  const mark = marks.findLast((each) => each.getBoundingClientRect().top < innerHeight / 4) ?? marks[0];
  const open = folds().flatMap(([name, details]) => (details.open ? [name] : []));
  const { top, height } = mark.getBoundingClientRect();
  return { stretch, mark: mark.id, top, height, width: innerWidth, gridTop: scroller.scrollTop, open, focus: focusPlace() };
}

const focusablesIn = (holder) => [holder, ...holder.querySelectorAll("a, button, input, select, summary, [tabindex]")];

// The focused element, as the id of what holds it and its number in that.
function focusPlace() {
  const holder = document.activeElement.closest("[id]");
  return holder && [holder.id, focusablesIn(holder).indexOf(document.activeElement)];
}

// After Back or Forward the keys must go on from what is in view, and not from the card that the reader has left.
function restoreFocus(place) {
  const [id, index] = place.focus ?? [];
  const element = id && byId(id) && focusablesIn(byId(id))[index];
  const box = element ? element.getBoundingClientRect() : null;
  const target = box && box.bottom > 0 && box.top < innerHeight ? element : byId(place.mark);
  if (!target) return;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

const isPrinting = () => stretch.end === Infinity;
let keeping, lastPlace;
function keepPlace() {
  clearTimeout(keeping);
  if (!isPrinting()) record("replaceState", (lastPlace = currentPlace()));
}

function keepPlaceSoon() {
  clearTimeout(keeping);
  keeping = setTimeout(keepPlace, 150); // browsers limit how often the history may be written
}

function restore(place) {
  if (!showStretchWith(itemAt(place.mark), place.stretch) || !byId(place.mark)) return false;
  folds().forEach(([name, details]) => (details.open = place.open.includes(name)));
  scrollToPlace(place);
  requestAnimationFrame(() => scrollToPlace(place)); // after a reload, Firefox goes to the fragment once more
  return true;
}

// At another width the same share of the mark is above the window.
function scrollToPlace(place) {
  if (!byId(place.mark)) return;
  if (place.mark !== "masthead") layOutAll();
  scroller.scrollTop = place.gridTop;
  const { top, height } = byId(place.mark).getBoundingClientRect();
  const isRewrapped = place.width !== innerWidth && place.top < 0;
  scrollBy(0, top - (isRewrapped ? (place.top * height) / place.height : place.top));
}

// Fails if the filters leave the item out.
function showStretchWith(item, wanted) {
  const matches = matching();
  const index = item ? matches.indexOf(item) : wanted.start;
  if (index < 0) return false;
  const start = index - (index % pageSize);
  show(wanted.start <= index && index < wanted.end ? wanted : { start, end: start + pageSize }, matches);
  return true;
}

function follow(url, wanted) {
  const anchor = url.hash.slice(1);
  const item = linkedItem(anchor);
  if (!showStretchWith(item, wanted)) {
    [search, band, ...filters].forEach((control) => (control.value = ""));
    record("replaceState", null, withControls(url));
    showStretchWith(item, firstPage);
  }
  const isMissing = !item && anchor.startsWith("item-");
  if (isMissing) {
    byId("missing").querySelector("bdi").textContent = decoded(anchor.slice("item-".length));
    byId("missing").hidden = false;
  }
  const target = isMissing ? byId("controls") : byId(item?.anchor ?? anchor);
  if (!target) return;
  layOutAll();
  target.scrollIntoView();
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

function arrive(url, place) {
  const wanted = setControls(url) ? firstPage : stretch;
  if (!(place && restore(place))) follow(url, wanted);
  explainFilters(url);
  keepPlace();
}

// A filter that is on must be in view, and one that the link asks for in vain must not pass for being on.
function explainFilters(url) {
  if (filters.some((control) => control.value)) byId("filters").open = true;
  const offers = (control, value) => [...control.options].some((option) => option.value === value);
  const isOffered = ([name, value]) => filters.some((control) => control.name === name && offers(control, value));
  const unknown = [...url.searchParams].find((choice) => FILTER_NAME.test(choice[0]) && !isOffered(choice));
  if (!unknown) return;
  byId("unknown").querySelector("bdi").textContent = unknown.join(" = ").replace(/^by\./, "");
  byId("unknown").hidden = false;
}

byId("controls").addEventListener("input", () => {
  const url = withControls(location.href);
  url.hash = "";
  record("replaceState", null, url);
  showTopFirst();
  keepPlaceSoon();
});

addEventListener("click", (event) => {
  const href = event.target.closest?.("a")?.getAttribute("href");
  if (href) keepPlace();
  if (!/^[#?]/.test(href) || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const [query, anchor] = href.split("#");
  const url = withControls(location.href);
  url.hash = anchor;
  if (query) {
    controls.forEach((control) => url.searchParams.delete(control.name));
    new URLSearchParams(query).forEach((value, name) => url.searchParams.set(name, value));
  }
  record(url.href === location.href ? "replaceState" : "pushState", null, url);
  arrive(url, null);
});

addEventListener("resize", () => {
  if (!lastPlace || lastPlace.width === innerWidth || isPrinting()) return;
  scrollToPlace(lastPlace);
  keepPlaceSoon();
});

const arriveHere = () => arrive(new URL(location.href), history.state);
history.scrollRestoration = "manual";
addEventListener("popstate", ({ state }) => {
  arriveHere();
  if (state) restoreFocus(state);
});
addEventListener("pageshow", () => {
  if (location.search || location.hash || history.state) arriveHere();
  else keepPlaceSoon();
  for (const kind of ["scroll", "toggle", "click"]) addEventListener(kind, keepPlaceSoon, { capture: true });
  addEventListener("beforeunload", keepPlace);
});
