// Build elements. Strings become text nodes, so nothing from the table is ever read as markup.

/** @typedef {Node | string | false | null | undefined | Child[]} Child */

/**
 * The type of the element that a selector makes.
 * @template {string} Selector
 * @typedef {Selector extends `${infer Tag}.${string}` ? ElementOf<Tag>
 *   : Selector extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Selector] : never} ElementOf
 */

/**
 * @template Target
 * @typedef {Partial<Target> & { [variable: `--${string}`]: string }} Properties
 */

/**
 * An element from a selector such as "p.note". Properties that start with -- are CSS variables.
 * @template {string} Selector
 * @param {Selector} selector @param {Properties<ElementOf<Selector>>} [properties] @param {Child[]} children
 */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else Object.assign(element, { [name]: value });
  }
  return /** @type {ElementOf<Selector>} */ (fill(element, children));
}

/** @type {(child: Child) => Array<Node | string>} */
const flatten = (child) => (Array.isArray(child) ? child.flatMap(flatten) : child ? [child] : []);

/**
 * Replace the children, leaving out false and null. The focus stays on the control of the same id.
 * @param {HTMLElement} element @param {Child[]} children
 */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement?.id;
  element.replaceChildren(...flatten(children));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  return element;
}

/** Take the focus from whichever control has it. */
export function blur() {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

/** @param {Child[]} words */
export const note = (...words) => h("p.note", {}, words);
/** @param {string} name */
export const key = (name) => h("kbd", {}, name);
/**
 * @param {Child} words @param {(event: Event) => void} onclick
 * @param {Properties<HTMLButtonElement>} properties
 */
export const button = (words, onclick, properties = {}) => h("button", { onclick, ...properties }, words);
/** @param {string} title @param {Child[]} parts */
export const panel = (title, ...parts) => h("section.panel.stack", {}, h("h2", {}, title), parts);
/** @param {string} title @param {Child[]} words */
export const empty = (title, ...words) => h("div.empty", {}, h("h2", {}, title), note(words));

/** @param {number} number */
export const count = (number) => number.toLocaleString("en-US");
/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
/** @param {number} share */
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
/** @param {number} share */
export const bar = (share, color = "") => h("span.bar", { "--share": percent(share, 1), "--color": color });

/** @param {Event} event @param {string} selector */
export const isWithin = (event, selector) =>
  event.target instanceof Element && event.target.closest(selector) !== null;

/**
 * Whether a key press belongs to a text box or a dialog, and so is no shortcut.
 * @param {KeyboardEvent} event
 */
export const isTyping = (event) => isWithin(event, "input:not([type=checkbox]), select, dialog");
