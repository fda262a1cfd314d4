// The queue's search and filters, and moving through its rows.

const filterQueue = following(async (isOutdated) => {
  if (!byId("controls")) return;
  const address = `./?${new URLSearchParams([...new FormData(byId("controls"))].filter(([, value]) => value))}`;
  const page = await fetchScreen(address);
  if (isOutdated() || !isOn("queue")) return;
  takeFrom(page, "list", "start");
  remember(address, { replace: true });
});

function moveInQueue(step) {
  const links = all(".places a");
  links[Math.max(links.indexOf(document.activeElement) + step, 0)]?.focus();
}

function searchQueue() {
  if (isOn("queue")) return byId("search")?.focus();
  if (holdsForUnsaved()) return;
  inTurn(async () => {
    await visit(byId("to-queue").href);
    byId("search")?.focus();
  });
}
