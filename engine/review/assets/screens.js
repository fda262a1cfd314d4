// The server renders every screen. This puts one in place without a reload, and keeps it current.

const PULSE_MILLISECONDS = 1000;
const MOST_MISSES = 30; // a server that is started again has another address
const TOAST_MILLISECONDS = 6000;
let toastTimer;
let caughtUpWith;
let shownAddress = location.href;

const main = () => byId("screen");
const isOn = (name) => main().classList.contains(name);

function toast(message) {
  byId("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), TOAST_MILLISECONDS);
}

function colour(within) {
  for (const badge of all("[data-heat]", within)) badge.style.setProperty("--heat", badge.dataset.heat);
}

function fill(parts = {}) {
  for (const [id, markup] of Object.entries(parts)) {
    if (!byId(id)) continue;
    byId(id).innerHTML = markup;
    colour(byId(id));
  }
}

async function fetchScreen(address) {
  const page = new DOMParser().parseFromString((await request(address)).text, "text/html");
  if (!page.getElementById("screen")) toast("The server failed to show that. Its terminal says why.");
  else if (isAnothers(page)) askName({ because: `Another tab now reviews as ${authorOf(page)}. One person reviews at a time.` });
  else return page;
  throw new ToldError();
}

function takeFrom(page, ...ids) {
  for (const id of ids) {
    byId(id).replaceWith(page.getElementById(id));
    colour(byId(id));
  }
}

function show(page) {
  caughtUpWith = null;
  document.title = page.title;
  document.body.className = page.body.className;
  takeFrom(page, "top", "screen");
}

function enter() {
  colour(document);
  main().focus({ preventScroll: true });
  if (isOn("item")) enterItem();
  if (isOn("rules")) enterRules();
  if (isOn("edition")) document.querySelector("#edition-form button")?.focus();
  if (!author() && (isOn("item") || byId("blind"))) askName({ onlyOnce: true });
}

function remember(address, { replace = false } = {}) {
  const wanted = new URL(address, location.href).href;
  history[replace || wanted === location.href ? "replaceState" : "pushState"](null, "", wanted);
  shownAddress = wanted;
}

async function visit(address) {
  const page = await fetchScreen(address);
  const own = page.getElementById("screen").dataset.address;
  if (own && own === main().dataset.address) return showAgain(page);
  show(page);
  remember(own ?? address);
  scrollTo(0, 0);
  enter();
}

// The same screen with new contents, and the reader's place kept.
function showAgain(page) {
  const [focused, top] = [document.activeElement, scrollY];
  const place = focused.closest(".question")?.id ?? focused.id;
  const panes = all("#evidence, #trial").map((pane) => [pane.id, pane.scrollTop]);
  const current = currentQuestion()?.id;
  show(page);
  enter();
  if (current && byId(current)) goToQuestion(byId(current));
  if (place && place !== "reason" && !place.startsWith("text-")) byId(place)?.focus({ preventScroll: true });
  for (const [id, scrolled] of panes) byId(id)?.scrollTo(0, scrolled);
  scrollTo(0, top);
}

function go(address) {
  if (!holdsForUnsaved()) inTurn(() => visit(address));
}

// Another tab has acted, or the rules' files have changed.
async function catchUp() {
  const page = await fetchScreen(shownAddress);
  const isSameItem = page.getElementById("screen").dataset.version === main().dataset.version;
  if (isOn("item") && (hasUnsaved() || document.querySelector("dialog[open]"))) return takeFrom(page, "top");
  if (isOn("item") && isSameItem) {
    takeFrom(page, "top");
    return void preview();
  }
  if (isOn("queue") && byId("list") && document.activeElement.closest("#controls")) return takeFrom(page, "top", "list", "start");
  if (isOn("item")) toast("This has just changed, in another tab or by the rules’ files.");
  showAgain(page);
}

async function pulse(misses = 0) {
  try {
    const { text } = await request("pulse");
    misses = 0;
    if (work.waiting || byId("name-dialog").open || [caughtUpWith, byId("top").dataset.version].includes(text)) return;
    caughtUpWith = text;
    await inTurn(catchUp);
  } catch (error) {
    if (!(error instanceof ToldError)) throw error;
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
  if (holdsForUnsaved()) history.pushState(null, "", shownAddress);
  else inTurn(() => visit(address));
});

addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());

addEventListener("DOMContentLoaded", () => {
  remember(main().dataset.address ?? location.href, { replace: true });
  enter();
  setTimeout(pulse, PULSE_MILLISECONDS);
});
