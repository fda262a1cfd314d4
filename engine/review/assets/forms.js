// Connects the forms and buttons to their actions. The handlers are on the document, since each screen replaces the last.

let hasAskedName = false;
let givenName = null;
let contestedName = null;

const authorOf = (page) => page.getElementById("top").dataset.author;
const author = () => givenName ?? authorOf(document);
// A browser's tabs share one name. If one of them changes it, the others must not show or do anything under the new one.
const hasOtherAuthor = (page) => author() !== "" && authorOf(page) !== author();

function showProblem(within, text) {
  within.querySelector("p.problem").textContent = text;
}

// Opens the dialog that asks for the person's name.
function askName({ onlyOnce = false, because = "" } = {}) {
  if (onlyOnce && hasAskedName) return;
  hasAskedName = true;
  forgetHeldKeys();
  byId("name-form").elements.name.value = author();
  showProblem(byId("name-form"), because);
  byId("name-dialog").showModal();
}

// Posts a form's action, and shows a refusal in that form.
// The form loses the focus meanwhile, or what is typed next would go into a field that is about to be replaced.
function send(form, address, body, { then, onConflict } = {}) {
  if (form.dataset.sending) return;
  const focused = document.activeElement;
  form.dataset.sending = "yes";
  focused.blur();
  showProblem(form, "");
  enqueue(async () => {
    const reply = await post(address, body);
    delete form.dataset.sending;
    if (reply.problem) forgetHeldKeys();
    if (reply.isConflict && onConflict) return onConflict(reply);
    if (reply.problem || !then) focused.focus({ preventScroll: true });
    if (reply.problem) return showProblem(form, reply.problem);
    if (reply.message) toast(reply.message);
    await then?.(reply);
  });
}

// Gives the server the name. If another browser has that name, the person must give it twice.
function signIn(form, { name }) {
  const onConflict = (reply) => {
    contestedName = name;
    showProblem(form, reply.problem);
    form.elements.name.select();
    form.elements.name.focus();
  };
  send(form, "name", { name, insists: name === contestedName }, { then: signedIn, onConflict });
}

// Shows the screen again under the new name, and keeps the unsaved changes.
async function signedIn(reply) {
  givenName = reply.author;
  const page = await fetchScreen(shownAddress);
  const unsaved = hasUnsaved() && draft();
  byId("name-dialog").close();
  if (unsaved && unsaved.version !== page.getElementById("screen").dataset.version) return showConflict(unsaved);
  showKeepingPlace(page);
  if (!unsaved) return;
  restoreDraft(unsaved);
  markChanges();
  await preview();
}

// What each form does when it is submitted, by its id.
const submitted = {
  "name-form": signIn,
  "edition-form": (form, { name }) => send(form, "save", { name }, { then: (reply) => visit(reply.go) }),
  "config-form": saveConfig,
  controls: () => enqueue(() => filterQueue().then(() => moveInQueue(0))),
  rating: () => save(),
};

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const fields = Object.fromEntries(new FormData(form));
  if (form.dataset.decides) submitAct({ ...draft(), ...fields, decision: form.dataset.decides }, form);
  else if (form.dataset.step) reverse(form, fields.reason);
  else submitted[form.getAttribute("id")]?.(form, fields);
});

document.addEventListener("input", ({ target }) => {
  if (target.closest("#controls")) filterQueue();
  else if (target.closest("#rules")) rulesChanged();
  else if (target.closest("#rating")) ratingChanged(target);
  else if (target.id === "target-search") findTargets();
});

document.addEventListener("focusin", ({ target }) => {
  if (target.closest(".question")) makeCurrent(target.closest(".question"));
});

// The second click of a double click would land on the next screen's button, and act on what nobody has seen.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if ("close" in button.dataset) button.closest("dialog").close();
  else if (button.dataset.dialog === "name-dialog") askName();
  else if (button.dataset.dialog) byId(button.dataset.dialog).showModal();
  else if (button.dataset.question) goToQuestion(byId(button.dataset.question));
  else if ("addFinding" in button.dataset) addFinding(button);
  else if (button.closest("#same-event .buttons")) decideOnSameEvent(button);
  else if (button.dataset.decision) decide(button.dataset.decision);
  else if (button.dataset.reverses) askToReverse(button.dataset.reverses);
  else if (["discard", "discard-edits"].includes(button.id)) discard();
  else if (button.id === "forget-lapsed") forgetLapsedEdits();
  else if (button.id === "sign-off") save("sign_off");
});
