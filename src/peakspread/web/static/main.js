// The frame around the screens: which one is shown, and whether the labels are saved.

import * as bulk from "./bulk.js";
import { blur, button, count, counted, empty, fill, h, percent } from "./dom.js";
import * as finish from "./finish.js";
import * as label from "./label.js";
import * as map from "./map.js";
import { isBlocked, outbox, resume } from "./outbox.js";
import * as progress from "./progress.js";
import { announce, onChange, refresh, state } from "./server.js";

/**
 * @typedef {object} Screen
 * @property {HTMLElement} element
 * @property {(parameters: URLSearchParams) => void} [enter] Called when the screen comes up.
 * @property {() => void} [update] Called then too, and whenever the state changes.
 * @property {(event: KeyboardEvent) => void} [onKey]
 */

/** @type {Record<string, Screen>} */
const SCREENS = { label, bulk, map, progress, finish };
const SAVE_STATUSES = { saved: "Saved", unsaved: "Not saved", saving: "Saving" };
/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const main = part("main");
/** @type {Screen | null} */
let screen = null;

function route() {
  if (state.phase !== "ready") return;
  const [wanted, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(SCREENS, wanted) ? wanted : "label";
  for (const link of part("top").querySelectorAll("a"))
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  screen = SCREENS[name];
  blur(); // the keys now belong to the screen
  fill(main, screen.element).scrollTo(0, 0);
  screen.enter?.(new URLSearchParams(query));
  screen.update?.();
}

function showLoading() {
  if (state.phase === "failed") return fill(main, empty(`Cannot open ${state.name}`, state.failure));
  const meter = h("progress", {
    ariaLabel: state.task,
    ...(state.total ? { value: state.done, max: state.total } : {}),
  });
  const amount = state.done ? `: ${count(state.done)}${state.total ? ` of ${count(state.total)}` : ""}` : "…";
  fill(main, empty(`Opening ${state.name ?? "the table"}`, state.task, amount, meter));
}

function showStatus() {
  const { labeled, accuracy } = state;
  const unsaved = outbox.steps.length;
  fill(part("tally"), counted(labeled, "label"), accuracy && ` · about ${percent(accuracy.estimate)} right`);
  part("tally").title = accuracy ? `90% interval: ${percent(accuracy.low)} to ${percent(accuracy.high)}` : "";
  const status = !unsaved ? "saved" : isBlocked() ? "unsaved" : "saving";
  if (part("saved").className !== status) fill(part("saved"), SAVE_STATUSES[status]).className = status;
  part("top").dataset.behind = String(state.behind || unsaved > 0);
}

let alerted = "";
function showAlerts() {
  const trouble = state.phase !== "failed" && (outbox.trouble ?? state.trouble);
  const unsaved = outbox.steps.length;
  const fate = unsaved
    ? `Not saved yet: ${counted(unsaved, "answer")}. This browser keeps trying.`
    : "All your labels are saved.";
  const dismiss = () => {
    outbox.refusals.length = 0;
    announce();
  };
  const alerts = [
    trouble && h("p", {}, `${trouble} ${fate}`),
    state.phase === "ready" &&
      state.failure &&
      h("p", {}, `The model could not be updated. ${state.failure}`),
    state.lost > 0 &&
      h("p", {}, `Not in use, since the table no longer has the row: ${counted(state.lost, "saved label")}.`),
    outbox.refusals.length > 0 &&
      h("p", {}, `Not saved: ${outbox.refusals.join(" ")}`, button("Dismiss", dismiss)),
  ];
  const words = alerts.map((alert) => (alert ? alert.textContent : "")).join();
  if (words !== alerted) fill(part("alerts"), alerts);
  alerted = words;
  main.classList.toggle("blocked", Boolean(trouble));
}

onChange(() => {
  document.title = state.name ? `${state.name} – peakspread` : "peakspread";
  fill(part("file"), state.name);
  showAlerts();
  if (state.phase !== "ready") return showLoading();
  if (screen) screen.update?.();
  else {
    resume();
    route();
  }
  showStatus();
});
addEventListener("hashchange", route);
addEventListener("keydown", (event) => !event.defaultPrevented && !event.altKey && screen?.onKey?.(event));
refresh();
