// Runs the rules' form. Its edits outlast a reload, a visit to another screen, and a change of the spec's files.

// The token is in the key, so that another review on this port does not inherit them.
const RULES_KEY = `rules ${location.pathname.split("/")[1]}`;
// Each edit has its text and its field's label, by the field's name.
const ruleEdits = new Map(JSON.parse(sessionStorage.getItem(RULES_KEY)));
// These edits are for a field or a choice that the rules no longer have. They apply again if it comes back.
const lapsedEdits = new Set();
const ruleControls = () => all("[data-rule]");
const editRequest = () => ({
  fields: Object.fromEntries(ruleControls().filter(isEdited).map((control) => [control.dataset.rule, control.value])),
  version: Number(main().dataset.version),
});

// Puts the remembered edits back into the form, and notes those that no longer fit it.
function enterRules() {
  const controls = new Map(ruleControls().map((control) => [control.dataset.rule, control]));
  lapsedEdits.clear();
  for (const [name, { text }] of ruleEdits) {
    const control = controls.get(name);
    if (control && (!control.options || [...control.options].some((option) => option.value === text))) control.value = text;
    else lapsedEdits.add(name);
  }
  if (ruleEdits.size) rulesChanged();
}

// Remembers and highlights the edits, lists those that have lapsed, and previews the effect.
function rulesChanged() {
  for (const control of ruleControls()) {
    const { rule, label } = control.dataset;
    control.closest(".rule").classList.toggle("changed", isEdited(control));
    if (isEdited(control)) {
      ruleEdits.set(rule, { text: control.value, label });
      lapsedEdits.delete(rule);
    } else if (!lapsedEdits.has(rule)) ruleEdits.delete(rule);
  }
  sessionStorage.setItem(RULES_KEY, JSON.stringify([...ruleEdits]));
  const lapsed = [...lapsedEdits].map((name) => `${ruleEdits.get(name).label} → ${ruleEdits.get(name).text}`);
  byId("lapsed").querySelector("ul").replaceChildren(...lapsed.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  byId("lapsed").hidden = !lapsed.length;
  byId("effects").setAttribute("aria-busy", "true");
  previewRules();
}

function forgetLapsedEdits() {
  for (const name of lapsedEdits) ruleEdits.delete(name);
  lapsedEdits.clear();
  rulesChanged();
}

// Saves the config, and shows the screen again with the command for it and a new name for the next.
function saveConfig(form, { name }) {
  const then = async () => {
    form.reset();
    await catchUp();
    await previewRules();
    byId("config-saved")?.scrollIntoView({ block: "nearest" });
  };
  const onConflict = async ({ problem }) => {
    await catchUp();
    showProblem(byId("config-form"), problem);
  };
  send(form, "config", { name, ...editRequest() }, { then, onConflict });
}

// Shows the effect of the edits, or the fault at each invalid field. Fields that share a fault show it once.
const previewRules = coalesced(async (isOutdated) => {
  if (!isOn("rules")) return;
  const form = byId("rules");
  const reply = await post("trial", editRequest());
  if (isOutdated() || !form.isConnected) return;
  if (reply.isConflict) return void enqueue(catchUp);
  byId("effects").removeAttribute("aria-busy");
  if (reply.problem) return void ([byId("figures-pane").textContent, byId("effects").textContent] = [reply.problem, ""]);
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

let discardedRules = [];

function discardRules() {
  discardedRules = [...ruleEdits];
  byId("rules").reset();
  forgetLapsedEdits();
  toast("The edits are discarded. Shift+U brings them back.");
}

function bringBackRules() {
  for (const [name, edit] of discardedRules) if (!ruleEdits.has(name)) ruleEdits.set(name, edit);
  enterRules();
}
