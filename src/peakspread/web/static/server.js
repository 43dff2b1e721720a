// Requests to the server, and its latest state. The types in `Api` come from messages.py.

const BUSY_POLL_MS = 50;
const IDLE_POLL_MS = 1000;

/**
 * @typedef {Omit<Api.OpeningState, "phase" | "failure"> & Omit<Api.ReadyState, "phase">} Fields
 * @typedef {Fields & { phase: "loading" | "failed" | "ready", trouble?: string | null }} State
 * @typedef {Api.RowsStep | Api.ClassStep | Api.UndoStep} Step
 */

/**
 * The server's state, updated in place. `trouble` says why the server cannot be reached.
 * Most fields are missing until the phase is "ready", and no screen is shown before then.
 */
export const state = /** @type {State} */ ({ phase: "loading", task: "Starting" });

/** @type {Array<() => void>} */
const listeners = [];

/** @param {() => void} listener */
export const onChange = (listener) => listeners.push(listener);

export function announce() {
  for (const listener of listeners) listener();
}

/** A failure whose message is fit to show. */
export class Failure extends Error {
  /** @param {string} message @param {number} status The HTTP status, or 0 if there was no answer. */
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/**
 * GET `path`, or POST `body` to it. Throws a `Failure`.
 * @param {string} path @param {object} [body]
 */
async function request(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  let response;
  let text;
  try {
    response = await fetch(`api/${path}`, options);
    text = await response.text();
  } catch {
    throw new Failure("peakspread is not running. Start it again with the same command.");
  }
  if (!response.ok) throw new Failure(text, response.status);
  return text ? JSON.parse(text) : null;
}

/** @type {<Route extends keyof Api.Answers>(route: Route, query?: string) => Promise<Api.Answers[Route]>} */
export const get = (route, query) => request(query ? `${route}?${query}` : route);

/** @type {(step: Step & Api.Envelope) => Promise<unknown>} */
export const saveStep = (step) => request("steps", step);

/** @type {(body: Api.SelectionRequest) => Promise<Api.Selection>} */
export const listSelection = (body) => request("selection", body);

/** @type {(kind: string) => Promise<Api.Download>} */
export const writeDownload = (kind) => request(`downloads/${kind}`, {});

let timer = 0;
let latest = Promise.resolve();

/** Fetch the state. Calls take turns, so an older state never replaces a newer one. */
export function refresh() {
  latest = latest.then(poll).catch(reportError);
  return latest;
}

async function poll() {
  clearTimeout(timer);
  const changes = await get("state", `seen=${state.stamp}`).catch((error) => ({ trouble: error.message }));
  const changed = changes || state.trouble;
  Object.assign(state, { trouble: null }, changes);
  const busy = !state.trouble && (state.phase === "loading" || state.behind);
  timer = setTimeout(refresh, busy ? BUSY_POLL_MS : IDLE_POLL_MS);
  if (changed) announce();
}

/**
 * Make a function that waits for a request and shows its answer, unless a later call has overtaken it.
 * @template Answer
 * @param {(answer: Answer) => void} show
 * @param {(message: string) => void} showFailure
 * @returns {(pending: Promise<Answer>) => Promise<void>}
 */
export function latestOnly(show, showFailure) {
  let newest = 0;
  return async (pending) => {
    const turn = ++newest;
    try {
      const answer = await pending;
      if (turn === newest) show(answer);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (turn === newest) showFailure(error.message);
    }
  };
}
