// The user's steps on their way to the label file. Each stays here, and in the browser's storage, until
// the server has committed it. A step has an id, so sending it twice does no harm.

import { announce, Failure, refresh, saveStep, state } from "./server.js";

/** @import { Step } from "./server.js" */

const RETRY_MS = 1000;
const REFUSED = [400, 413]; // sending it again would not help

/**
 * `trouble` says why the first step is still waiting; `refusals` are the reasons of dropped steps.
 * @type {{ steps: Array<Step & Api.Envelope>, trouble: string | null, refusals: string[] }}
 */
export const outbox = { steps: [], trouble: null, refusals: [] };

/** @param {string} id */
const storageKey = (id) => `${state.file} ${id}`;
let sending = Promise.resolve();

/** While steps cannot be saved, the page takes no more. */
export const isBlocked = () => Boolean(state.trouble || outbox.trouble);

/** @param {Step} step */
export function send(step) {
  const whole = { ...step, id: crypto.randomUUID(), table: state.table, made: Date.now() };
  outbox.steps.push(whole);
  try {
    localStorage.setItem(storageKey(whole.id), JSON.stringify(whole));
  } catch {
    // Without storage the step lives in this tab, which warns before it is closed.
  }
  announce();
  return flush();
}

/** Take over the steps that an earlier tab could not save. */
export function resume() {
  const left = Object.entries(localStorage).filter(([name]) => name.startsWith(storageKey("")));
  outbox.steps.push(...left.map(([, step]) => JSON.parse(step)).sort((a, b) => a.made - b.made));
  return flush();
}

export function flush() {
  sending = sending.then(sendAll).catch(reportError);
  return sending;
}

async function sendAll() {
  while (outbox.steps.length) {
    const [step] = outbox.steps;
    try {
      await saveStep(step);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (!REFUSED.includes(error.status)) return retryLater(error.message);
      outbox.refusals.push(error.message);
    }
    await refresh();
    forget(storageKey(step.id));
    localStorage.removeItem(storageKey(step.id));
  }
}

/** @param {string} key */
function forget(key) {
  outbox.steps = outbox.steps.filter(({ id }) => storageKey(id) !== key);
  outbox.trouble = null;
  announce();
}

let retry = 0;
/** @param {string} trouble */
function retryLater(trouble) {
  clearTimeout(retry);
  retry = setTimeout(flush, RETRY_MS);
  if (trouble === outbox.trouble || !outbox.steps.length) return;
  outbox.trouble = trouble;
  announce();
}

/** Take back the latest step, and return it. */
export async function undo() {
  await flush();
  const [last] = state.history;
  if (!last || isBlocked()) return null;
  await send({ action: "undo", target: last.id });
  return last;
}

// After a restart, the new tab saves what this one could not.
addEventListener("storage", ({ key, newValue }) => key && newValue === null && forget(key));
addEventListener("beforeunload", (event) => outbox.steps.length && event.preventDefault());
