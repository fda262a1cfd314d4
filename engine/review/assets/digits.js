// Chooses an item's answers as their numbers are typed.

const PAUSE_AFTER_A_SLIP_MILLISECONDS = 800;
let digitsResumeAt = 0;
// This is the start of a number that may go on, such as the 1 on a scale to 10.
let typedDigits = "";

// Adds a key to the current criterion's number, and chooses the level that has that number.
// It moves on, unless the criterion is a multi-select or a longer number begins in the same way.
function typeDigit(key) {
  const question = currentQuestion();
  if (!question) return questions().length && refuseDigit("That was the last criterion. Press Enter to save, or ↑ to go back.");
  if (typedIn(question)?.matches("input")) return startTyping(typedIn(question), key);
  const digits = typedDigits + key;
  const candidates = all("input[data-digits]:enabled", question).filter((input) => input.dataset.digits.startsWith(digits));
  if (!candidates.length) return refuseDigit(`No level of “${labelOf(question)}” has the key ${digits}.`);
  if (performance.now() < digitsResumeAt) return refuseDigit();
  const input = candidates.find((each) => each.dataset.digits === digits);
  if (typedDigits) toast("");
  input?.click();
  goToQuestion(question);
  if (!input || candidates.length > 1) {
    typedDigits = digits;
    toast(`Type the rest of the number${input ? ", or press ↓ to go on" : ""}.`);
  } else if (input.type === "radio") {
    if (work.waiting) enqueue(goPastQuestion); // once it is known which criteria apply
    else goPastQuestion();
  }
}

// After a slip, the rest of a quick run of digits would land on the wrong criteria, so those are refused too.
function refuseDigit(message) {
  if (message) toast(message);
  typedDigits = "";
  digitsResumeAt = performance.now() + PAUSE_AFTER_A_SLIP_MILLISECONDS;
  forgetHeldKeys();
}

// After the last criterion none is current, so that one digit too many changes no answer.
function goPastQuestion() {
  if (currentQuestion() !== questions().at(-1)) return moveAmongQuestions(1);
  currentQuestion().classList.remove("current");
  byId("dock").focus({ preventScroll: true });
}

// Begins a number with this key. The rest is typed into its field.
function startTyping(field, key) {
  field.focus();
  field.value = key;
  ratingChanged(field);
}
