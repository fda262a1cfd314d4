// Runs an item's form: tracks the current criterion and the unsaved changes, and previews and saves them.

let discarded = null;

const questions = () => all(".question:enabled");
const currentQuestion = () => document.querySelector(".question.current");
const isEdited = (control) => (control.options ? !control.selectedOptions[0].defaultSelected : control.value !== control.defaultValue);
const labelOf = (question) => question.querySelector("bdi").textContent;
const typedIn = (question) => question.querySelector("[data-typed]");
const chosenIn = (question) => all("input:checked, [data-typed]", question).map((control) => control.value);
const isAnswered = (question) => (typedIn(question) ? typedIn(question).value !== "" : chosenIn(question).length > 0);
const isChanged = (control) => ("typed" in control.dataset ? isEdited(control) : control.checked !== control.defaultChecked);
const changedQuestions = () => questions().filter((question) => all("input, [data-typed]", question).some(isChanged));
const changedTexts = () => all("[data-stage]").filter(isEdited);
const hasChanges = () => isOn("item") && changedQuestions().length + changedTexts().length > 0;
const hasUnsaved = () => hasChanges() || Boolean(byId("reason")?.value.trim());
const ONLY_A_REASON = "A reason is saved only with a change or a decision. Make one, or discard the reason (Esc, then u).";

// Returns the unsaved changes, in the form that the server takes.
function draft() {
  const ratings = Object.fromEntries(changedQuestions().map((question) => [question.dataset.key, chosenIn(question)]));
  const texts = {};
  for (const { dataset, value } of changedTexts()) (texts[dataset.stage] ??= {})[dataset.field] = value;
  const address = main().dataset.address.split("?")[1];
  return { address, version: main().dataset.version, author: author(), ratings, texts, reason: byId("reason")?.value ?? "" };
}

// Puts a draft's changes back into the form.
function restoreDraft({ ratings, texts, reason }) {
  for (const question of all(".question").filter((each) => Object.hasOwn(ratings, each.dataset.key))) {
    if (typedIn(question)) [typedIn(question).value] = ratings[question.dataset.key];
    else for (const input of all("input", question)) input.checked = ratings[question.dataset.key].includes(input.value);
  }
  for (const control of all("[data-stage]")) control.value = texts[control.dataset.stage]?.[control.dataset.field] ?? control.value;
  if (byId("reason")) byId("reason").value = reason;
}

// Goes to the first unanswered criterion, or else the first on which the samples differ, or else the first of all.
function enterItem() {
  const open = questions();
  const first = open.find((each) => !isAnswered(each)) ?? open.find((each) => "split" in each.dataset) ?? open[0];
  // In a narrow window the evidence stands above the criteria, and is to be read first.
  if (first) goToQuestion(first, { scrolls: isBesideEvidence() && !byId("same-event") });
  markChanges();
}

const isBesideEvidence = () => getComputedStyle(byId("evidence")).position === "sticky";

function goToQuestion(question, { scrolls = true } = {}) {
  typedDigits = "";
  question.focus({ preventScroll: true });
  makeCurrent(question);
  if (scrolls) question.scrollIntoView({ block: "nearest" });
}

// Marks the criterion as current, highlights its quotes, and scrolls the first of them into view.
function makeCurrent(question) {
  if (question === currentQuestion()) return;
  typedDigits = "";
  currentQuestion()?.classList.remove("current");
  question.classList.add("current");
  for (const mark of all("mark")) mark.classList.toggle("now", mark.dataset.for.split(" ").includes(question.dataset.key));
  const [pane, mark] = [byId("evidence"), document.querySelector("mark.now")];
  for (const each of all("mark.now")) unfoldAround(each);
  if (!mark || !isBesideEvidence()) return;
  const { top, bottom } = mark.getBoundingClientRect();
  if (top < pane.getBoundingClientRect().top || bottom > innerHeight) pane.scrollBy(0, top - innerHeight / 3);
}

function unfoldAround(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

// With no current criterion, the keys have gone past the last one, and ↑ comes back to it.
function moveAmongQuestions(step) {
  const open = questions();
  const next = currentQuestion() ? (open[open.indexOf(currentQuestion()) + step] ?? currentQuestion()) : open.at(-1);
  if (next) goToQuestion(next);
}

// Adds a finding with the levels that are chosen beside the button, and the words that are selected in the evidence.
function addFinding(button) {
  const [question, selection] = [button.closest(".question"), getSelection()];
  const quote = byId("evidence").contains(selection.anchorNode) ? selection.toString().trim() : "";
  if (!quote) return toast("First select the words in the evidence that the finding is about.");
  const levels = all("[data-part]", question).map((select) => `${select.dataset.part}=${select.value}`);
  const field = typedIn(question);
  const earlier = field.value.trim().replace(/^\(?none\)?$/i, "");
  field.value = `${earlier}\n${levels.join(", ")}: ${JSON.stringify(quote)}`.trim();
  field.rows = 1 + field.value.split("\n").length;
  ratingChanged(field);
}

// Keeps "none of these" and each abstention of a multi-select apart from all other choices.
function enforceExclusiveChoices(input) {
  const inputs = all("input", input.closest(".question"));
  for (const other of inputs) {
    if (input.checked && other !== input && ("alone" in input.dataset || "alone" in other.dataset)) other.checked = false;
  }
  if (!inputs.some((each) => each.checked)) inputs.find((each) => each.value === "").checked = true;
}

// Highlights the changed fields and, in a rating that has been begun, the criteria that lack an answer.
function markChanges() {
  const changed = [...changedQuestions(), ...changedTexts()];
  for (const each of all(".question, [data-stage]")) each.classList.toggle("changed", changed.includes(each));
  const isBegun = questions().some(isAnswered);
  for (const each of all(".question")) each.classList.toggle("unanswered", isBegun && !each.disabled && !isAnswered(each));
  if (!byId("save")) return;
  byId("save").disabled = byId("discard").hidden = !hasUnsaved();
  showProblem(byId("dock"), "");
}

// Shows the outcome of the unsaved ratings, and disables the criteria that they rule out.
const preview = coalesced(async (isOutdated) => {
  if (!isOn("item")) return;
  const form = byId("rating");
  const reply = await post("preview", { ...draft(), texts: {} });
  if (isOutdated() || !form.isConnected) return;
  fillParts(reply.parts);
  if (reply.problem || !byId("save")) return;
  for (const question of all(".question")) {
    question.disabled = reply.inapplicable.includes(question.dataset.key);
    question.toggleAttribute("data-reopened", reply.reopened.includes(question.dataset.key));
  }
  if ("conditional" in main().dataset) markChanges();
});

// Responds to any edit of the form. The edit cancels a sign-off that was waiting for a reason.
function ratingChanged(control) {
  if (control.id !== "reason") delete byId("rating").dataset.then;
  if (control.type === "checkbox") enforceExclusiveChoices(control);
  markChanges();
  if (!control.closest(".question")) return;
  if ("conditional" in main().dataset) enqueue(preview);
  else preview();
}

function discardDraft() {
  discarded = draft();
  byId("rating").reset();
  delete byId("rating").dataset.then;
  byId("conflict").hidden = true;
  markChanges();
  enqueue(catchUp).then(preview);
  toast("The unsaved changes are discarded. Shift+U brings them back.");
}

function bringBackDraft() {
  const { address, version } = draft();
  if (discarded?.address !== address || discarded.version !== version) return;
  restoreDraft(discarded);
  markChanges();
  enqueue(preview);
}

// Returns whether something is unsaved and, if so, tells the person to save or discard it.
// A step that takes the reason with it, such as a decision, is not held up by a reason alone.
function isBlockedByUnsaved({ takesReason = false } = {}) {
  if (!(takesReason ? hasChanges() : hasUnsaved())) return false;
  forgetHeldKeys();
  showProblem(byId("dock"), hasChanges() ? "Your changes are not saved. Save them (Enter) or discard them (u) first." : ONLY_A_REASON);
  byId("dock").scrollIntoView({ block: "nearest" });
  return true;
}

// Saves the changes, with a decision if one is given. First it asks for any answer or reason that they call for.
function save(decision) {
  if (!decision && !hasChanges()) {
    forgetHeldKeys();
    return byId("save") && showProblem(byId("dock"), hasUnsaved() ? ONLY_A_REASON : "Nothing has changed, so there is nothing to save.");
  }
  const reopened = questions().find((question) => "reopened" in question.dataset && !isAnswered(question));
  if (reopened) {
    showProblem(byId("dock"), `“${labelOf(reopened)}” applies now. Answer it too.`);
    forgetHeldKeys();
    return goToQuestion(reopened);
  }
  if (changedQuestions().some((question) => "needsReason" in question.dataset) && !byId("reason").value.trim()) {
    showProblem(byId("dock"), "A correction needs a reason. Give one, and press Enter.");
    byId("rating").dataset.then = decision ?? "";
    return byId("reason").focus({ preventScroll: isBesideEvidence() });
  }
  submitAct({ ...draft(), decision: decision ?? (byId("rating").dataset.then || null) }, byId("dock"));
}

// Sends a change to the server, and goes to the screen that the reply names.
function submitAct(change, form) {
  if (!author()) return askName();
  const then = async (reply) => {
    const shown = main().dataset.address;
    markSaved();
    await visit(reply.go);
    const unanswered = main().dataset.address === shown && document.querySelector(".question.unanswered");
    if (unanswered) goToQuestion(unanswered);
  };
  send(form, "act", change, { then, onConflict: () => showConflict(change) });
}

// Takes the form's values as saved, so that they stay so even if the server goes before the next screen comes.
function markSaved() {
  for (const input of all(".question input")) input.defaultChecked = input.checked;
  for (const control of [...changedTexts(), ...all("[data-typed]")]) {
    if (control.options) for (const option of control.options) option.defaultSelected = option.selected;
    else control.defaultValue = control.value;
  }
  if (byId("reason")) byId("reason").value = "";
  document.querySelector("dialog[open]")?.close();
  markChanges();
}

// Opens the dialog that confirms a step, which is "undo" or "redo", on this item's last act.
function askToReverse(step) {
  if (!byId(`${step}-dialog`)) return toast((step === "undo" && byId("undo-fault")?.textContent) || `This review has no act to ${step} here.`);
  if (isBlockedByUnsaved()) return;
  if (!author()) return askName();
  byId(`${step}-dialog`).showModal();
}

function reverse(form, reason) {
  const body = { act: Number(form.dataset.act), author: author(), address: draft().address, reason };
  const then = (reply) => {
    form.closest("dialog").close();
    return visit(reply.go);
  };
  send(form, form.dataset.step, body, { then });
}

function editProse() {
  const field = document.querySelector("[data-stage]");
  field?.focus();
  field?.scrollIntoView({ block: "center" });
}

// Merges the item into the candidate that a button names, or keeps both, with no dialog.
function decideOnSameEvent(button) {
  if (!button || isBlockedByUnsaved({ takesReason: true })) return;
  const [into, change] = [button.dataset.sameAs, draft()];
  const decision = into ? { decision: "merge", into, reason: change.reason.trim() || "It reports the same event." } : { decision: "keep_both" };
  submitAct({ ...change, ...decision }, byId("same-event"));
}

// Opens the dialog for a decision, if the item allows that decision.
function decide(decision) {
  if (!document.querySelector(`[data-decision="${decision}"]`) || isBlockedByUnsaved({ takesReason: true })) return;
  if (!author()) return askName();
  const dialog = byId(`${decision}-dialog`);
  dialog.querySelector("[name=reason]").value ||= byId("reason")?.value ?? "";
  dialog.showModal();
  if (decision === "merge") findTargets();
}

// Lists the items that match the merge dialog's search.
const findTargets = coalesced(async (isOutdated) => {
  if (!byId("targets")) return;
  const query = new URLSearchParams({ id: new URLSearchParams(draft().address).get("id"), search: byId("target-search").value });
  const { text } = await request(`targets?${query}`);
  if (!isOutdated()) fillParts({ targets: text });
});
