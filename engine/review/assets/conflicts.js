// Handles a save that was refused because the item had changed.

const levelsByKey = () => new Map(all(".question").map((each) => [each.dataset.key, each.querySelector(".levels").textContent]));
const textControl = (name) => all("[data-stage]").find((control) => control.dataset.field === name);

// Shows the item as it is on the server with the refused change over it, and lists whatever no longer fits.
async function showConflict(change) {
  const page = await fetchScreen(shownAddress);
  const levelsBefore = levelsByKey();
  const textsBefore = new Map(all("[data-stage]").map((control) => [control.dataset.field, control.defaultValue]));
  showKeepingPlace(page);
  if (!isOn("item")) return;

  const notes = [];
  const ratings = { ...change.ratings };
  const levels = levelsByKey();
  for (const key of Object.keys(ratings).filter((each) => levels.get(each) !== levelsBefore.get(each))) {
    delete ratings[key];
    notes.push(`The levels of ${key} have changed, so choose again.`);
  }
  for (const [name, typed] of Object.values(change.texts).flatMap(Object.entries)) {
    const control = textControl(name);
    if (!control) notes.push(`Your ${name} has no field now: ${typed}`);
    else if (control.defaultValue !== textsBefore.get(name)) notes.push(`Saving would replace this ${name}: ${control.value}`);
  }
  if (change.reason && !byId("reason")) notes.push(`Your reason was: ${change.reason}`);

  restoreDraft({ ...change, ratings });
  markChanges();
  byId("conflict-notes").textContent = notes.map((note) => `\n\n${note}`).join("");
  byId("conflict").hidden = false;
  byId("conflict").focus();
  await preview();
}
