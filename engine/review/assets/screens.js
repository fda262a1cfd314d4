// Puts a screen that the server has rendered in place without a reload, and keeps it current.

const PULSE_MILLISECONDS = 1000;
const MOST_MISSES = 30; // a server that is started again has another address
const TOAST_MILLISECONDS = 6000;
const BAR = ["rule-faults", "top"];
let toastTimer;
let caughtUpWith;
let shownAddress = location.href;

const main = () => byId("screen");
const isOn = (name) => main().classList.contains(name);

// Shows a message for a few seconds.
function toast(message) {
  byId("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), TOAST_MILLISECONDS);
}

// Colours the bands' badges, since the content policy allows no style attribute in the markup.
function colourBadges(within) {
  for (const badge of all("[data-heat]", within)) badge.style.setProperty("--heat", badge.dataset.heat);
}

// Puts each piece of markup into the element with that id.
function fillParts(parts = {}) {
  for (const [id, markup] of Object.entries(parts)) {
    if (!byId(id)) continue;
    byId(id).innerHTML = markup;
    colourBadges(byId(id));
  }
}

// Returns a screen as a parsed document. Throws ReportedError if the server failed, or the screen is another person's.
async function fetchScreen(address) {
  const page = new DOMParser().parseFromString((await request(address)).text, "text/html");
  if (!page.getElementById("screen")) toast("The server failed to show that. Its terminal says why.");
  else if (hasOtherAuthor(page)) askName({ because: authorOf(page) ? `Another tab has changed this browser’s name to ${authorOf(page)}.` : "Give your name again." });
  else return page;
  throw new ReportedError();
}

// Replaces the elements with these ids by those of a fetched page.
function replaceFrom(page, ...ids) {
  for (const id of ids) {
    byId(id).replaceWith(page.getElementById(id));
    colourBadges(byId(id));
  }
}

// Replaces the title, the bar and the screen by those of a fetched page.
function show(page) {
  caughtUpWith = null;
  document.title = page.title;
  document.body.className = page.body.className;
  replaceFrom(page, ...BAR, "screen");
}

// Sets up the screen that has just been shown, and asks for a name if it needs one.
function enterScreen() {
  colourBadges(document);
  main().focus({ preventScroll: true });
  if (isOn("item")) enterItem();
  if (isOn("rules")) enterRules();
  if (isOn("edition")) document.querySelector("#edition-form button")?.focus();
  if (!author() && (isOn("item") || byId("blind"))) askName({ onlyOnce: true });
}

// Puts the address into the browser's history.
function recordAddress(address, { replace = false } = {}) {
  const wanted = new URL(address, location.href).href;
  history[replace || wanted === location.href ? "replaceState" : "pushState"](null, "", wanted);
  shownAddress = wanted;
}

// Fetches a screen and shows it.
async function visit(address) {
  const page = await fetchScreen(address);
  const own = page.getElementById("screen").dataset.address;
  if (own && own === main().dataset.address) return showKeepingPlace(page);
  show(page);
  recordAddress(own ?? address);
  scrollTo(0, 0);
  enterScreen();
}

// Shows new contents for the same screen, and keeps the focus, the scroll positions and a file name that was typed.
function showKeepingPlace(page) {
  const [focused, top] = [document.activeElement, scrollY];
  const place = focused.closest(".question")?.id ?? focused.id;
  const panes = all("#evidence, #effects-pane").map((pane) => [pane.id, pane.scrollTop]);
  const current = currentQuestion()?.id;
  const names = all(".naming input").filter(isEdited);
  show(page);
  for (const { id, value } of names) if (byId(id)) byId(id).value = value;
  enterScreen();
  if (current && byId(current)) goToQuestion(byId(current));
  if (place && place !== "reason" && !place.startsWith("text-")) byId(place)?.focus({ preventScroll: true });
  for (const [id, scrolled] of panes) byId(id)?.scrollTo(0, scrolled);
  scrollTo(0, top);
}

// Visits an address, unless there are unsaved changes.
function go(address) {
  if (!isBlockedByUnsaved()) enqueue(() => visit(address));
}

// Refreshes the screen after someone has acted elsewhere, or the rules' files have changed. Whatever is being typed is kept.
async function catchUp() {
  const page = await fetchScreen(shownAddress);
  const isSameItem = page.getElementById("screen").dataset.version === main().dataset.version;
  if (isOn("item") && (hasUnsaved() || document.querySelector("dialog[open]"))) return replaceFrom(page, ...BAR);
  if (isOn("item") && isSameItem) {
    replaceFrom(page, ...BAR);
    return void preview();
  }
  if (isOn("queue") && byId("list") && document.activeElement.closest("#controls")) return replaceFrom(page, ...BAR, "list", "start");
  if (isOn("item")) toast("This has just been changed, by another person, in another tab or by the rules’ files.");
  showKeepingPlace(page);
}

// Asks for the review's version each second, and catches up when it has changed.
async function pulse(misses = 0) {
  try {
    const { text } = await request("pulse");
    misses = 0;
    if (work.waiting || byId("name-dialog").open || [caughtUpWith, byId("top").dataset.version].includes(text)) return;
    caughtUpWith = text;
    await enqueue(catchUp);
  } catch (error) {
    if (!(error instanceof ReportedError)) throw error;
    misses += 1;
  } finally {
    if (misses < MOST_MISSES) setTimeout(pulse, PULSE_MILLISECONDS, misses);
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([target], [href^='#'])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.href);
});

addEventListener("popstate", () => {
  const address = location.href;
  if (address.split("#")[0] === shownAddress.split("#")[0]) return;
  if (isBlockedByUnsaved()) history.pushState(null, "", shownAddress);
  else enqueue(() => visit(address));
});

addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());

addEventListener("DOMContentLoaded", () => {
  recordAddress(main().dataset.address ?? location.href, { replace: true });
  enterScreen();
  // The alerts stay at the top of the window, and whatever else sticks goes under them.
  new ResizeObserver(() => document.documentElement.style.setProperty("--alerts", `${byId("alerts").offsetHeight}px`)).observe(byId("alerts"));
  setTimeout(pulse, PULSE_MILLISECONDS);
});
