// Requests to the server, and its latest state.

const BUSY_POLL_MS = 50;
const IDLE_POLL_MS = 1000;

/** The server's state, updated in place. `trouble` says why the server cannot be reached. */
export const state = { phase: "loading", task: "Starting", classes: [] };

const listeners = [];
export const onChange = (listener) => listeners.push(listener);
export function announce() {
  for (const listener of listeners) listener();
}

export class Failure extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** GET `path`, or POST `body` to it. Throws a `Failure` whose message is fit to show. */
export async function request(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  let response;
  let text;
  try {
    response = await fetch(`api/${path}`, options);
    text = await response.text();
  } catch {
    throw new Failure("peakspread is not running. Start it again with the same command.", 0);
  }
  if (!response.ok) throw new Failure(text, response.status);
  return text ? JSON.parse(text) : null;
}

let timer;
let latest = Promise.resolve();

/** Fetch the state. Calls take turns, so an older state never replaces a newer one. */
export function refresh() {
  latest = latest.then(poll).catch(reportError);
  return latest;
}

async function poll() {
  clearTimeout(timer);
  const changes = await request(`state?seen=${state.stamp}`).catch((error) => ({ trouble: error.message }));
  const changed = changes || state.trouble;
  Object.assign(state, { trouble: null }, changes);
  const busy = !state.trouble && (state.phase === "loading" || state.behind);
  timer = setTimeout(refresh, busy ? BUSY_POLL_MS : IDLE_POLL_MS);
  if (changed) announce();
}

/** Make a function that requests and shows something, and drops answers that a later call overtook. */
export function latestOnly(show, showFailure) {
  let newest = 0;
  return async (path, body) => {
    const turn = ++newest;
    try {
      const answer = await request(path, body);
      if (turn === newest) show(answer);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (turn === newest) showFailure(error.message);
    }
  };
}
