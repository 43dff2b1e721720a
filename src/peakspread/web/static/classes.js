// The table of classes, and the dialog that adds, renames, merges or deletes one.

import { className, colorOf } from "./cards.js";
import { bar, button, count, counted, h, note, percent } from "./dom.js";
import { isBlocked, send } from "./outbox.js";
import { plain } from "./picker.js";
import { state } from "./server.js";

/** @import { Child } from "./dom.js" */
/** @typedef {{ words: string, step: Api.ClassStep }} Action A button of the dialog. */

/** @param {Record<string, string>} query @param {Child[]} words */
export const rowsLink = (query, ...words) => h("a", { href: `#bulk?${new URLSearchParams(query)}` }, words);

/** @param {Api.ClassFindings[]} classes */
export function classTable(classes) {
  const largest = Math.max(...classes.map(({ share }) => share?.estimate ?? 0)) || 1;
  const titles = ["Labels", "Share of the table", "", "Precision", "Recall", ""];
  /** @param {Api.ClassFindings} found */
  const line = ({ name, labels, share, precision, recall }) =>
    h(
      "tr",
      {},
      h("td", {}, rowsLink({ class: name }, className(name))),
      h("td.number", {}, count(labels)),
      interval(share, 1),
      h("td", {}, bar((share?.estimate ?? 0) / largest, colorOf(name))),
      interval(precision),
      interval(recall),
      h(
        "td.number",
        {},
        button("Edit", () => edit(name, labels), { id: `edit ${name}`, ariaLabel: `Edit ${name}` }),
      ),
    );
  const head = h(
    "tr",
    {},
    h("th", {}, "Class"),
    titles.map((title) => h("th.number", {}, title)),
  );
  return h("table.classes", {}, h("thead", {}, head), h("tbody", {}, classes.map(line)));
}

/** @param {Api.Estimate | null | undefined} value */
function interval(value, digits = 0) {
  if (!value) return h("td.number", {}, "–", h("span.range"));
  const range = `${(100 * value.low).toFixed(digits)}–${percent(value.high, digits)}`;
  return h("td.number", {}, percent(value.estimate, digits), h("span.range", {}, range));
}

/** @param {string} typed @param {string} [except] */
const existing = (typed, except) =>
  state.classes.find(({ name }) => name !== except && plain(name) === plain(typed))?.name;

export function addClass() {
  ask("Add a class", "", "It can be chosen at once, before any row has it.", (typed) => ({
    words: "Add",
    step: { action: "add", label: existing(typed) ?? typed },
  }));
}

/** @param {string} former @param {number} labels */
function edit(former, labels) {
  const about =
    "Give it another class's name to merge the two. Undo, on the Label screen, takes any of this back.";
  /** @type {(typed: string) => Action} */
  const change = (typed) => {
    const other = existing(typed, former);
    return { words: other ? "Merge" : "Rename", step: { action: "rename", former, label: other ?? typed } };
  };
  ask("Edit the class", former, about, change, {
    words: `Delete it and its ${counted(labels, "label")}`,
    step: { action: "delete", former },
  });
}

/**
 * Ask for a name. `change` turns it into the main action, and `other` is a second one.
 * @param {string} title @param {string} value @param {string} about
 * @param {(typed: string) => Action} change @param {Action} [other]
 */
function ask(title, value, about, change, other) {
  const names = h(
    "datalist",
    { id: "class-names" },
    state.classes.map(({ name }) => h("option", { value: name })),
  );
  const input = h("input", { value, ariaLabel: "Name", required: true, autocomplete: "off" });
  const main = h("button.primary", {}, change(value).words);
  input.setAttribute("list", names.id);
  input.oninput = () => main.replaceChildren(change(input.value.trim()).words);
  /** @type {(step: Api.ClassStep | null) => (event: Event) => void} */
  const finish = (step) => (event) => {
    event.preventDefault();
    dialog.close();
    if (step && !isBlocked()) send(step);
  };
  const buttons = h(
    "div.actions",
    {},
    main,
    button("Cancel", finish(null)),
    other && button(other.words, finish(other.step), { className: "danger" }),
  );
  /** @param {Event} event */
  const onsubmit = (event) => finish(change(input.value.trim()).step)(event);
  const form = h("form.stack", { onsubmit }, h("h2", {}, title), input, names, note(about), buttons);
  const dialog = h("dialog.panel", { ariaLabel: title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
  input.select();
}
