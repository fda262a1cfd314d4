// Handles the keyboard. A key that is pressed while the page waits for the server is held, and replayed afterwards.

let heldKeys = [];

const followLink = (id) => byId(id) && go(byId(id).href);
const isTextField = (element) => element.matches("textarea, input:not([type=radio], [type=checkbox])");
const isInField = (element) => isTextField(element) || element.closest("dialog, select") !== null;

const anywhere = {
  q: () => followLink("to-queue"),
  t: () => followLink("to-rules"),
  w: () => followLink("to-edition"),
  n: () => go(`next${isOn("queue") || isOn("item") ? location.search : ""}`),
  u: discard,
  U: () => (isOn("rules") ? bringBackRules() : isOn("item") && bringBackDraft()),
  "/": searchQueue,
  "?": () => byId("keys-dialog").showModal(),
};
const inQueue = { j: () => moveInQueue(1), k: () => moveInQueue(-1) };
const onItem = {
  ...Object.fromEntries([..."0123456789-."].map((key) => [key, () => typeDigit(key)])),
  j: () => followLink("following"),
  k: () => followLink("previous"),
  s: () => byId("sign-off") && save("sign_off"),
  e: editProse,
  z: () => askToReverse("undo"),
  Z: () => askToReverse("redo"),
  v: () => byId("evidence").focus(),
  x: () => decide("exclude"),
  r: () => decide("retract"),
  m: () => decide("merge"),
  b: () => decide("restore"),
  d: () => decideOnSameEvent(document.querySelector("[data-same-as]")),
  a: () => decideOnSameEvent(byId("keep-both")),
};

// Discards what is unsaved on this screen, and never anything that has been saved.
function discard() {
  if (hasUnsaved()) discardDraft();
  else if (isOn("rules") && ruleEdits.size) discardRules();
  else toast(`Nothing is unsaved here.${byId("undo") ? " To undo the last saved act, press z." : ""}`);
}

// Returns what a key does on this screen outside any field, if anything.
function actionFor(key, focused) {
  if (isOn("item")) {
    const isOnAControl = focused.matches("a, button, summary");
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (key === "Enter" && !isOnAControl) return () => save();
    // In the evidence the arrows scroll. On a radio button only ← and → choose, since a click leaves the focus there.
    if (step && !focused.matches("#evidence, .excerpt, #faults")) return () => moveAmongQuestions(step);
    if (key === "Escape" && currentQuestion()) return () => goToQuestion(currentQuestion());
  }
  return { ...anywhere, ...(isOn("item") ? onItem : isOn("queue") ? inQueue : {}) }[key];
}

// Returns what a key does inside a field or a dialog, if anything but the browser's default.
function actionInField(event, field) {
  if (field.id === "target-search" && ["Enter", "ArrowDown"].includes(event.key)) {
    return () => {
      field.blur();
      enqueue(() => findTargets().then(() => byId("targets").focus()));
    };
  }
  if (field.id === "targets" && event.key === "Enter") return () => field.form.elements.reason.focus();
  if (field.closest("dialog")) return undefined;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && isOn("item")) return () => save();
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && field.matches("input[data-typed]")) return () => moveAmongQuestions(step);
  if (event.key === "Escape") return () => (currentQuestion() ?? main()).focus({ preventScroll: true });
  return undefined;
}

function forgetHeldKeys() {
  heldKeys = [];
}

// Acts on the held keys in order, until one of them makes the page wait again.
function replayHeldKeys() {
  while (heldKeys.length && !work.waiting) {
    const [key, focused] = [heldKeys.shift(), document.activeElement];
    const action = isInField(focused) ? actionInField({ key }, focused) : actionFor(key, focused);
    if (action) action();
    else if (isTextField(focused)) typeInto(focused, key);
    else if (key === "Enter" && focused.matches("a, button, summary")) focused.click();
  }
}

// Types a held key into a field, as the browser would have.
function typeInto(field, key) {
  if (key === "Enter" && field.matches("input")) return field.form.requestSubmit();
  if (key.length > 1 && key !== "Enter") return;
  field.setRangeText(key === "Enter" ? "\n" : key, field.selectionStart, field.selectionEnd, "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const focused = document.activeElement;
  if (!isInField(focused) && (event.ctrlKey || event.metaKey || event.altKey)) return;
  const action = isInField(focused) ? actionInField(event, focused) : actionFor(event.key, focused);
  if (!isInField(focused) && work.waiting && (action || event.key.length === 1 || event.key === "Enter")) {
    event.preventDefault();
    if (!event.repeat) heldKeys.push(event.key);
  } else if (action) {
    event.preventDefault();
    // A key that is kept down may move on and on, but must not sign off on and on.
    if (!event.repeat || ["j", "k", "ArrowDown", "ArrowUp"].includes(event.key)) action();
  }
});

// The browser's own scrolling would leave the control under the bar or the dock.
document.addEventListener("keyup", ({ key, target }) => {
  if (key === "Tab" && target.closest("main") && !target.closest("#dock")) target.scrollIntoView({ block: "nearest" });
});
