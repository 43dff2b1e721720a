// A box that finds a class among hundreds as the user types, or makes a new one.

import { className } from "./cards.js";
import { fill, h } from "./dom.js";
import { outbox } from "./outbox.js";
import { state } from "./server.js";

/** @typedef {{ name: string, isNew?: boolean }} Match */

const MOST_MATCHES = 7;

/**
 * Names that differ only in case or spacing are one class.
 * @param {string} name
 */
export const plain = (name) => name.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();

/**
 * Classes that hold every typed word: the exact name, then those with words that start so, `likely` first.
 * @param {string} typed @param {string[]} likely @returns {Match[]}
 */
function matches(typed, likely) {
  const wanted = plain(typed);
  if (!wanted) return [];
  const words = wanted.split(" ");
  const unsaved = outbox.steps.flatMap((step) => ("label" in step && step.label) || []);
  const names = new Set([...likely, ...state.classes.map(({ name }) => name), ...unsaved]);
  const found = [...names].filter((name) => words.every((word) => plain(name).includes(word)));
  /** @param {string} name */
  const starts = (name) => words.every((word) => ` ${plain(name).replaceAll("_", " ")}`.includes(` ${word}`));
  /** @param {string} name */
  const rank = (name) => [plain(name) === wanted, starts(name), true].indexOf(true);
  const best = found.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_MATCHES);
  const options = best.map((name) => ({ name }));
  return best.length && rank(best[0]) === 0 ? options : [...options, { name: typed.trim(), isNew: true }];
}

/**
 * @param {object} options
 * @param {string} options.id
 * @param {string} options.placeholder
 * @param {(name: string) => void} options.onPick
 * @param {() => string[]} [options.likely] The classes to list first.
 */
export function picker({ id, placeholder, onPick, likely = () => [] }) {
  const list = h("ul.matches", { id: `${id}-matches`, role: "listbox" });
  const input = h("input", {
    id,
    placeholder,
    ariaLabel: placeholder,
    role: "combobox",
    autocomplete: "off",
    maxLength: 500,
  });
  input.setAttribute("aria-controls", list.id);
  /** @type {Match[]} */
  let options = [];
  let active = 0;

  /** @param {number} at */
  function show(at) {
    options = matches(input.value, likely());
    active = (at + options.length) % options.length;
    input.ariaExpanded = String(options.length > 0);
    input.setAttribute("aria-activedescendant", `${id}-${active}`);
    fill(list, options.map(option));
  }

  /** @param {Match} match @param {number} at */
  function option({ name, isNew }, at) {
    /** @param {Event} event */
    const onmousedown = (event) => {
      event.preventDefault();
      pick(name);
    };
    const properties = {
      id: `${id}-${at}`,
      role: "option",
      ariaSelected: String(at === active),
      onmousedown,
    };
    return h("li", properties, isNew ? ["New class: ", h("b", {}, name)] : className(name));
  }

  /** @param {string} name */
  function pick(name) {
    input.blur();
    onPick(name);
  }

  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowDown: () => show(active + 1),
    ArrowUp: () => show(active - 1),
    Enter: () => options.length && pick(options[active].name),
    Escape: () => input.blur(),
  };
  input.oninput = () => show(0);
  input.onblur = () => {
    input.value = "";
    show(0);
  };
  input.onkeydown = (event) => {
    if (!keys[event.key] || event.isComposing) return;
    event.preventDefault();
    keys[event.key]();
  };
  return { element: h("div.picker", {}, input, list), input };
}
