// Runs the rules' form. Its edits outlast a reload, a visit to another screen, and a change of the spec's files.

// The token is in the key, so that another review on this port does not inherit them.
const RULES_KEY = `rules ${location.pathname.split("/")[1]}`;
const ruleEdits = new Map(JSON.parse(sessionStorage.getItem(RULES_KEY)));
const ruleControls = () => all("[data-rule]");

// Puts the remembered edits back into the form, and drops those that the rules have no field for.
function enterRules() {
  const names = new Set(ruleControls().map((control) => control.dataset.rule));
  for (const name of ruleEdits.keys()) if (!names.has(name)) ruleEdits.delete(name);
  for (const control of ruleControls()) {
    const edit = ruleEdits.get(control.dataset.rule);
    if (edit !== undefined && (!control.options || [...control.options].some((option) => option.value === edit))) control.value = edit;
  }
  if (ruleEdits.size) rulesChanged();
}

// Remembers and highlights the edits, and previews their effect.
function rulesChanged() {
  ruleEdits.clear();
  for (const control of ruleControls()) {
    control.closest(".rule").classList.toggle("changed", isEdited(control));
    if (isEdited(control)) ruleEdits.set(control.dataset.rule, control.value);
  }
  sessionStorage.setItem(RULES_KEY, JSON.stringify([...ruleEdits]));
  byId("effects").setAttribute("aria-busy", "true");
  previewRules();
}

// Shows the effect of the edits, or the fault at each invalid field. Fields that share a fault show it once.
const previewRules = coalesced(async (isOutdated) => {
  const reply = await post("trial", { fields: Object.fromEntries(ruleEdits) });
  if (isOutdated() || !isOn("rules")) return;
  byId("effects").removeAttribute("aria-busy");
  if (reply.problem) return void (byId("effects").textContent = reply.problem);
  fillParts(reply.parts);
  const shown = new Set();
  for (const control of ruleControls()) {
    const fault = reply.faults[control.dataset.rule] ?? "";
    const key = `${control.closest("fieldset").firstChild.textContent} ${fault}`;
    control.setAttribute("aria-invalid", Boolean(fault));
    byId(`${control.id}-fault`).textContent = shown.has(key) && !control.closest("table") ? "" : fault;
    shown.add(key);
  }
});

function resetRules() {
  byId("rules").reset();
  rulesChanged();
}
