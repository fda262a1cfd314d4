// Sends requests to the server in order, and tells the person when the server has gone.

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Ends a task whose failure the person has already been told of.
class ReportedError extends Error {}

// Fetches an address. If the server has gone, shows the banner that says so and throws ReportedError.
async function request(address, options) {
  const response = await fetch(address, options).catch(() => null);
  // A refusal means that another review, with another token, now has this port.
  const text = response && response.status !== 403 ? await response.text().catch(() => null) : null;
  byId("gone").hidden = text !== null;
  if (text === null) throw new ReportedError();
  return { status: response.status, text, isJson: response.headers.get("content-type") === "application/json" };
}

// Sends an action and returns the reply, which has a `problem` if the action was not confirmed.
async function post(address, body) {
  try {
    const headers = { "content-type": "application/json" };
    const { status, text, isJson } = await request(address, { method: "POST", headers, body: JSON.stringify(body) });
    if (isJson) return { ...JSON.parse(text), isConflict: status === 409 };
    return { problem: status === 413 ? "Not saved: that is more than 1 MB. Shorten it." : "Not saved: the server failed. Its terminal says why." };
  } catch (error) {
    if (error instanceof ReportedError) return { problem: "Not confirmed: the server has gone. Copy any text that you want to keep." };
    throw error;
  }
}

// The queue of tasks. Changes of screen and saves run one after another, and keys that are pressed meanwhile are held.
const work = { waiting: 0, last: Promise.resolve() };

// Runs a task after those already queued. Once the queue is empty, replays the held keys.
function enqueue(task) {
  work.waiting += 1;
  document.body.dataset.busy = "";
  work.last = work.last
    .then(task)
    .catch((error) => {
      forgetHeldKeys();
      if (!(error instanceof ReportedError)) reportError(error);
    })
    .then(() => {
      work.waiting -= 1;
      if (!work.waiting) replayHeldKeys();
      if (!work.waiting) delete document.body.dataset.busy;
    });
  return work.last;
}

// Returns a function that runs `task`, one run at a time. Calls during a run lead to a single further run.
// The task is given a function that tells whether such a call has made its result outdated.
function coalesced(task) {
  let running = null;
  let isWanted = false;
  async function run() {
    try {
      while (isWanted) {
        isWanted = false;
        await task(() => isWanted);
      }
    } catch (error) {
      if (!(error instanceof ReportedError)) throw error;
    } finally {
      running = null;
    }
  }
  return () => {
    isWanted = true;
    return (running ??= Promise.resolve().then(run));
  };
}
