// Runs the queue's search and filters, and moves the focus through its rows.

const filterQueue = coalesced(async (isOutdated) => {
  if (!byId("controls")) return;
  const address = `./?${new URLSearchParams([...new FormData(byId("controls"))].filter(([, value]) => value))}`;
  const page = await fetchScreen(address);
  if (isOutdated() || !isOn("queue")) return;
  replaceFrom(page, "list", "start");
  recordAddress(address, { replace: true });
});

function moveInQueue(step) {
  const links = all(".places a");
  links[Math.max(links.indexOf(document.activeElement) + step, 0)]?.focus();
}

// Puts the focus in the search field, and goes to the queue first if need be.
function searchQueue() {
  if (isOn("queue")) return byId("search")?.focus();
  if (isBlockedByUnsaved()) return;
  enqueue(async () => {
    await visit(byId("to-queue").href);
    byId("search")?.focus();
  });
}
