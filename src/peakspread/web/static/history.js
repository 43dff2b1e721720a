// The latest steps, each a way back to its rows.

import { className, rowName } from "./cards.js";
import { button, counted, h, note } from "./dom.js";
import { state } from "./server.js";

/** @import { Child } from "./dom.js" */
/** @typedef {(step: Api.PastStep) => void} Open Shows the row of a step. */

/** @type {Record<string, (step: Api.PastStep) => Child>} */
const CLASS_STEPS = {
  add: ({ label }) => ["Added ", className(label)],
  rename: ({ former, label }) => [h("bdi", {}, former), " became ", className(label)],
  delete: ({ former }) => ["Deleted ", h("bdi", {}, former)],
};

/** @param {Open} open */
export function history(open) {
  if (!state.history.length) return note("Your labels will be listed here. Choose one to correct it.");
  return h(
    "ol.history",
    {},
    state.history.map((step) => h("li", {}, CLASS_STEPS[step.action]?.(step) ?? rowsStep(step, open))),
  );
}

/** @param {Api.PastStep} step @param {Open} open */
function rowsStep(step, open) {
  const outcome = { skip: "Skipped", clear: "Label removed" }[step.action] ?? className(step.label);
  if (step.count > 1) {
    return h("a", { href: `#bulk?step=${step.id}`, id: step.id }, outcome, note(counted(step.count, "row")));
  }
  return button([outcome, note(step.preview || rowName(Number(step.row)))], () => open(step), {
    id: step.id,
  });
}
