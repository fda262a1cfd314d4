// Talking to the server, and saying so when it has gone.

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// It ends a task, and the person has been told why.
class ToldError extends Error {}

async function request(address, options) {
  const response = await fetch(address, options).catch(() => null);
  // A refusal means that another review, with another token, now has this port.
  const text = response && response.status !== 403 ? await response.text().catch(() => null) : null;
  byId("gone").hidden = text !== null;
  if (text === null) throw new ToldError();
  return { status: response.status, text, isJson: response.headers.get("content-type") === "application/json" };
}

// It always gives a reply, which has a `problem` if the action was not confirmed.
async function post(address, body) {
  try {
    const headers = { "content-type": "application/json" };
    const { status, text, isJson } = await request(address, { method: "POST", headers, body: JSON.stringify(body) });
    if (isJson) return { ...JSON.parse(text), isConflict: status === 409 };
    return { problem: status === 413 ? "Not saved: that is more than 1 MB. Shorten it." : "Not saved: the server failed. Its terminal says why." };
  } catch (error) {
    if (error instanceof ToldError) return { problem: "Not confirmed: the server has gone. Copy any text that you want to keep." };
    throw error;
  }
}

// Changes of screen and saves happen one after another. Keys that are pressed meanwhile wait their turn.
const work = { waiting: 0, last: Promise.resolve() };

function inTurn(task) {
  work.waiting += 1;
  document.body.dataset.busy = "";
  work.last = work.last
    .then(task)
    .catch((error) => {
      forgetHeldKeys();
      if (!(error instanceof ToldError)) reportError(error);
    })
    .then(() => {
      work.waiting -= 1;
      if (!work.waiting) pressHeldKeys();
      if (!work.waiting) delete document.body.dataset.busy;
    });
  return work.last;
}

// For what follows typing: one request at a time, and then one more if anything has changed meanwhile.
function following(task) {
  let running = null;
  let isWanted = false;
  async function run() {
    try {
      while (isWanted) {
        isWanted = false;
        await task(() => isWanted);
      }
    } catch (error) {
      if (!(error instanceof ToldError)) throw error;
    } finally {
      running = null;
    }
  }
  return () => {
    isWanted = true;
    return (running ??= Promise.resolve().then(run));
  };
}
